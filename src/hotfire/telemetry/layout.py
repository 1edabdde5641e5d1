"""All that is needed to read a stand's journal.

A run stores this, so these fields are part of the run format: a new one needs a default. They are not the
profile's own structs, so that those are free to change.
"""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import asdict

from hotfire.calibration.curve import Curve
from hotfire.profile.datasheets import ColdJunction, sources_of
from hotfire.profile.model import NO_BOARD, Profile
from hotfire.profile.names import fold
from hotfire.script.formula import Formula
from hotfire.telemetry.signals import UNITS
from hotfire.wire.packets import Encoding

STATE_ENTITY = "SEQUENCER.state"


class ClockLayout(Struct, frozen=True, kw_only=True):
    use_board_clock: bool
    window_s: float
    max_plausible_gap_s: float
    max_batch_age_s: float
    resync_threshold_ms: float


class BoardLayout(Struct, frozen=True, kw_only=True):
    id: int
    key: str
    type: str
    encoding: Encoding | None
    settle_ms: int
    backlog_rate: float = 0


class ChannelLayout(Struct, frozen=True, kw_only=True):
    name: str
    entity: str
    board: int
    connector: int
    unit: str
    curve: Curve  # at the start of the run
    role: str | None = None
    quantity: str = ""  # pressure, temperature, strain
    family: str = ""  # its entity's letters: PT, ENV, DERIVED
    formula: Formula | None = None  # of a derived channel
    junction: ColdJunction | None = None  # of a thermocouple

    @property
    def sources(self) -> tuple[str, ...]:
        return sources_of(self.formula, self.junction)

    def __post_init__(self) -> None:
        if not 2 <= len(self.curve.codes) == len(self.curve.values):
            raise ValueError(f"the curve of {self.name} lacks points")


class ValveLayout(Struct, frozen=True, kw_only=True):
    name: str
    entity: str
    channel: str  # the name of the channel of its commanded position


class StateLayout(Struct, frozen=True, kw_only=True):
    id: int
    name: str
    is_abort: bool
    is_safing: bool
    is_burn: bool


class SignalLayout(Struct, frozen=True):
    """A field of the thrust controller's rows."""

    name: str
    unit: str


class Layout(Struct, frozen=True, kw_only=True):
    clock: ClockLayout
    boards: tuple[BoardLayout, ...]
    channels: tuple[ChannelLayout, ...]
    valves: tuple[ValveLayout, ...]
    states: tuple[StateLayout, ...]
    boot_state_id: int
    state_channel: str
    signals: tuple[SignalLayout, ...] = ()

    def __post_init__(self) -> None:
        if unknown := {channel.board for channel in self.channels} - {board.id for board in self.boards}:
            raise ValueError(f"board {min(unknown)} has channels, and is not among the boards")
        names = {channel.name for channel in self.channels}
        if missing := {name for channel in self.channels for name in channel.sources} - names:
            raise ValueError(f"{min(missing)} is an input, and is not among the channels")


def _boards(profile: Profile) -> Iterator[BoardLayout]:
    for b in profile.boards.values():
        encoding = "f" if b.type == "ENVIRONMENTAL" else b.encoding
        yield BoardLayout(
            id=b.id, key=b.key, type=b.type_name, encoding=encoding, settle_ms=b.settle_ms,
            backlog_rate=b.backlog_rate,
        )  # fmt: skip
    if any(channel.formula for channel in profile.channels.values()):
        yield BoardLayout(id=NO_BOARD, key="derived", type="DERIVED", encoding="f", settle_ms=0)


def layout_of(profile: Profile, curves: dict[str, Curve]) -> Layout:
    taken = {fold(name) for name in profile.channels}

    def free(name: str, entity: str) -> str:
        return entity if fold(name) in taken else name

    return Layout(
        clock=ClockLayout(**asdict(profile.time_sync)),
        boards=tuple(_boards(profile)),
        channels=tuple(
            ChannelLayout(
                name=c.name, entity=c.entity, board=c.board, connector=c.connector, unit=c.unit,
                curve=curves[c.name], role=c.role, quantity=c.quantity, family=c.family, formula=c.formula,
                junction=c.junction,
            )
            for c in profile.channels.values()
        ),
        valves=tuple(
            ValveLayout(name=v.name, entity=v.entity, channel=free(f"{v.name} command", v.entity))
            for v in profile.valves.values()
        ),
        states=tuple(
            StateLayout(id=s.id, name=s.name, is_abort=s.is_abort, is_safing=s.is_safing, is_burn=s.is_burn)
            for s in profile.states.values()
        ),
        boot_state_id=profile.states[profile.boot_state].id,
        state_channel=free("State", STATE_ENTITY),
        signals=tuple(SignalLayout(*each) for each in UNITS.items()) if profile.pulsing else (),
    )  # fmt: skip
