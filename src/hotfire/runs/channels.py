"""A run's channels, and the names by which people ask for them."""

import difflib
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hotfire.disk import replace_file
from hotfire.profile.names import fold
from hotfire.runs.location import AnyPath
from hotfire.runs.store import RunError, read_whole, reading
from hotfire.telemetry.signals import FAMILY

PUBLISHED = "PUBLISHED"  # the family of channels that no profile declares

_log = logging.getLogger(__name__)


class UnknownChannelError(RunError, KeyError):
    __str__ = RunError.__str__  # a KeyError would put the message in quotes


class Tare(NamedTuple):
    from_utc_ns: int
    offset: float  # in the channel's unit; 0 once it is cleared


class RunChannel(Struct, frozen=True, kw_only=True):
    name: str
    entity: str
    component: str  # its column in a Diablo CSV: PT1_Cal.CH5.pressure_psi
    kind: Literal["sensor", "valve", "state"]
    family: str = ""
    unit: str = ""
    role: str | None = None
    field: Literal["value", "tared", "raw", "status"] = "value"
    calibrated: bool = True  # all through the run
    ever_calibrated: bool = False  # at some time in it
    clock: Literal["sensor", "monotonic", "db"] = "sensor"
    raw_is_float: bool = False
    raw_component: str | None = None  # None if it has no codes
    key: str = ""  # what its samples are stored under
    of: str | None = None  # for a field that is worked out from another channel's samples, that one's name

    def __post_init__(self) -> None:
        if self.calibrated:
            msgspec.structs.force_setattr(self, "ever_calibrated", True)

    @property
    def discrete(self) -> bool:
        return self.kind != "sensor" or self.field == "status"


class Channels(Mapping[str, RunChannel]):
    """Lists each main channel once, by its name. It finds those and the `fields` by any of their names."""

    def __init__(
        self,
        stored: Iterable[RunChannel],
        tares: Mapping[str, list[Tare]],
        aliases: Mapping[str, str] | None = None,
        with_status: bool = False,
    ) -> None:
        self.stored, self._tares = list(stored), tares
        self._channels = {channel.name: channel for channel in self.stored if channel.field == "value"}
        self.fields = [channel for channel in self.stored if channel.field != "value"]
        self._exact = {channel.name: [channel] for channel in self.stored}
        for channel in self._channels.values():
            for field in _fields_of(channel, channel.key in tares, with_status):
                self.fields.append(
                    replace(field, name=field.component) if field.name in self._exact else field
                )
                self._exact.setdefault(self.fields[-1].name, self.fields[-1:])
        for channel in (*self._channels.values(), *self.fields):
            self._exact.setdefault(channel.component, [channel])
        entities: defaultdict[str, list[RunChannel]] = defaultdict(list)
        for channel in self._channels.values():
            # A publisher chooses its names, and must not make one of the stand's ambiguous.
            owners = (
                () if channel.family == PUBLISHED else (channel.entity, channel.component.rpartition(".")[0])
            )
            for entity in set(owners):
                entities[entity].append(channel)
        valves = {alias: [self._channels[name]] for alias, name in (aliases or {}).items()}
        self._exact = valves | entities | self._exact
        self._spellings: defaultdict[str, list[str]] = defaultdict(list)
        for spelling in self._exact:
            self._spellings[fold(spelling)].append(spelling)

    def __iter__(self) -> Iterator[str]:
        return iter(self._channels)

    def __len__(self) -> int:
        return len(self._channels)

    def __repr__(self) -> str:
        return f"Channels({list(self)})"

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and len(self._matches(name)) == 1

    def __getitem__(self, name: str) -> RunChannel:
        if not isinstance(name, str):
            raise UnknownChannelError(f"a channel is found by its name, not by {name!r}")
        match self._matches(name):
            case [channel]:
                if name not in self._exact:
                    _log.warning("warning: %r is taken to mean %r", name, channel.name)
                return channel
            case []:
                raise UnknownChannelError(f"this run has no channel {name!r}; {self._hint(name)}")
            case several:
                raise UnknownChannelError(f"{name!r} could mean {' or '.join(repr(c.name) for c in several)}")

    def rest_of(self, channel: RunChannel) -> RunChannel | None:
        """For a published 64-bit integer, the channel that has its last digits."""
        if channel.family != PUBLISHED:
            return None
        return next((other for other in self.stored if other.key == f"{channel.key}.rest"), None)

    @property
    def spellings(self) -> set[str]:
        """Every name that finds anything, folded."""
        return set(self._spellings)

    def tares(self, channel: RunChannel) -> list[Tare]:
        return self._tares.get(channel.key, [])

    def _matches(self, name: str) -> list[RunChannel]:
        spellings = [name] if name in self._exact else self._spellings.get(fold(name), [])
        return list(dict.fromkeys(channel for spelling in spellings for channel in self._exact[spelling]))

    def _hint(self, name: str) -> str:
        if close := difflib.get_close_matches(fold(name), self._spellings):
            return f"did you mean {' or '.join(repr(self._spellings[key][0]) for key in close)}?"
        return f"it has {', '.join(map(repr, self))}"


def _fields_of(channel: RunChannel, is_tared: bool, with_status: bool) -> Iterator[RunChannel]:
    def field(kind: str, component: str, **changes: object) -> RunChannel:
        name, role = f"{channel.name} {kind}", channel.role and f"{channel.role} {kind}"
        return replace(
            channel, name=name, role=role, component=component, field=kind, of=channel.name, **changes
        )

    if is_tared:
        yield field("tared", f"{channel.component}_tared")
    if channel.raw_component:
        yield field("raw", channel.raw_component, unit="", calibrated=True)
    if with_status and channel.kind == "sensor" and channel.family not in (FAMILY, PUBLISHED):
        yield field("status", f"{channel.entity}.has_value", unit="", calibrated=True)


class _Imported(Struct):
    """The content of an imported run's channels.json."""

    channels: list[RunChannel]
    tares: dict[str, list[Tare]]


def read_channels(run: AnyPath) -> Channels:
    with reading(run):
        text = read_whole(run / "channels.json")
    try:
        imported = msgspec.json.decode(text, type=_Imported)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RunError(f"{run / 'channels.json'} is damaged: {error}") from error
    commands = {
        c.name.removesuffix(" command"): c.name
        for c in imported.channels
        if (c.kind, c.field) == ("valve", "value")
    }
    return Channels(imported.channels, imported.tares, commands)


def write_channels(run: Path, channels: Sequence[RunChannel], tares: Mapping[str, list[Tare]]) -> None:
    plain = {
        key: [Tare(int(ns), float(offset)) for ns, offset in each] for key, each in tares.items() if each
    }
    replace_file(run / "channels.json", msgspec.json.encode(_Imported(list(channels), plain)))
