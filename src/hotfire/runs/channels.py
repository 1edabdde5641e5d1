"""A run's channels, and the names by which people ask for them."""

import difflib
import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from hotfire.profile.names import fold
from hotfire.runs.store import RunError
from hotfire.telemetry.layout import STATE_ENTITY, Layout

# The Diablo stack's name for the converted value, by board type.
_FIELDS = {
    "PT": "pressure_psi",
    "TC": "temperature_c",
    "RTD": "temperature_c",
    "LC": "force_kg",
    "ENCODER": "position_deg",
    "ACTUATOR": "current_a",
    "BALL_VALVE": "position_pct",
}

_log = logging.getLogger(__name__)


class UnknownChannelError(RunError, KeyError):
    __str__ = RunError.__str__  # a KeyError would put the message in quotes


@dataclass(frozen=True, slots=True)
class RunChannel:
    name: str
    entity: str
    component: str  # its column in a Diablo CSV: PT1_Cal.CH5.pressure_psi
    kind: Literal["sensor", "valve", "state"]
    unit: str = ""
    calibrated: bool = True
    raw_is_float: bool = False


class Channels(Mapping[str, RunChannel]):
    """Lists each channel once, by its name, and finds it by any name that it has."""

    def __init__(self, layout: Layout) -> None:
        self._channels = {channel.name: channel for channel in _channels_of(layout)}
        self._exact = dict(self._channels)
        for channel in self._channels.values():
            for alias in (channel.entity, channel.component.rpartition(".")[0], channel.component):
                self._exact.setdefault(alias, channel)
        for valve in layout.valves:
            self._exact.setdefault(valve.name, self._channels[valve.channel])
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

    def _matches(self, name: str) -> list[RunChannel]:
        spellings = [name] if name in self._exact else self._spellings.get(fold(name), [])
        return list(dict.fromkeys(self._exact[spelling] for spelling in spellings))

    def _hint(self, name: str) -> str:
        if close := difflib.get_close_matches(fold(name), self._spellings):
            return f"did you mean {' or '.join(repr(self._spellings[key][0]) for key in close)}?"
        return f"it has {', '.join(map(repr, self))}"


def _channels_of(layout: Layout) -> Iterator[RunChannel]:
    boards = {board.id: board for board in layout.boards}
    for sensor in layout.channels:
        board = boards[sensor.board]
        yield RunChannel(
            name=sensor.name,
            entity=sensor.entity,
            component=f"{sensor.entity.replace('.', '_Cal.', 1)}.{_FIELDS.get(board.type, 'value')}",
            kind="sensor",
            unit=sensor.unit,
            calibrated=sensor.curve.calibrated,
            raw_is_float=board.encoding == "f",
        )
    for valve in layout.valves:
        yield RunChannel(valve.channel, valve.entity, f"{valve.entity}.actuator_state", "valve")
    yield RunChannel(layout.state_channel, STATE_ENTITY, f"{STATE_ENTITY}.current_state", "state")
