"""A stand, as its profile describes it.

Everything here is checked and resolved: each name that refers to a state, valve or channel is spelled as
that thing spells itself, and disabled boards are gone, with their channels and valves.
"""

from typing import Literal

from msgspec import Struct

from hotfire.profile.datasheets import (
    AnalogInput,
    ColdJunction,
    CurrentLoop,
    Datasheet,
    LoadCell,
    Ratiometric,
    Rtd,
    SensorType,
    Thermocouple,
    sources_of,
    span_of,
)
from hotfire.script.formula import Formula
from hotfire.script.program import Program
from hotfire.wire.packets import Encoding, EngineState

NO_BOARD = 0  # in place of a board's id, for a derived channel

BoardType = Literal[
    "PT",
    "TC",
    "RTD",
    "LC",
    "ENCODER",
    "ACTUATOR",
    "BALL_VALVE",
    "ENVIRONMENTAL",
    "STACKLIGHT",
    "CUSTOM",
    "T7",
    "ELODIN",
]
SERVED_TYPES = ("T7", "ELODIN")
Light = Literal["red", "yellow", "green", "buzzer"]

Model = Literal["physics", "linear", "cubic", "robust", "blend"]

_ENCODINGS: dict[BoardType, Encoding] = {
    "PT": "i",
    "TC": "i",
    "RTD": "i",
    "LC": "i",
    "ENCODER": "I",
    "BALL_VALVE": "I",
    "ACTUATOR": "f",
}


class Network(Struct, frozen=True, kw_only=True):
    bind_ip: str = "0.0.0.0"
    sensor_port: int = 5006
    source_ip: str = "0.0.0.0"  # 0.0.0.0: the address of the interface on the boards' subnet
    valve_port: int = 5005
    broadcast_ip: str = "255.255.255.255"
    broadcast_port: int = 5005
    command_port: int = 9998
    elodin_port: int = 2240
    heartbeat_ms: int = 1000
    config_ms: int = 1000
    command_deadline_ms: int = 1500
    wedge_threshold_ms: int = 3000


class TimeSync(Struct, frozen=True, kw_only=True):
    use_board_clock: bool = True
    window_s: float = 10
    max_plausible_gap_s: float = 60
    max_batch_age_s: float = 5
    resync_threshold_ms: float = 1000


class Scanning(Struct, frozen=True, kw_only=True):
    """How a LabJack T7 streams."""

    inputs: tuple[AnalogInput, ...]  # in the order of its scan
    rate_hz: float
    port: int
    serial: int  # 0 stands for any unit
    resolution_index: int
    settling_us: float
    junction_offset_k: float


class Board(Struct, frozen=True, kw_only=True):
    id: int
    key: str
    type: BoardType
    ip: str
    listen_port: int = 5005
    connectors: tuple[int, ...] = ()
    reference: int = 0
    log_mode: int = 0
    necessary_for_abort: bool = False
    stale_ms: int | None = None
    sensor_type: SensorType | None = None
    scanning: Scanning | None = None
    # How long after a self-test its readings may be against the wrong reference, and by how much that grows
    # with each further moment before the test is noticed. See `rates.with_settling`.
    settle_ms: int = 0
    backlog_rate: float = 0
    batch_ms: int = 0  # for one that a service speaks for, the usual time between its batches
    scans_per_batch: int = 1

    @property
    def is_served(self) -> bool:
        """Whether a service speaks for it. The core sends it nothing, and hears it in batches."""
        return self.type in SERVED_TYPES

    @property
    def has_valves(self) -> bool:
        return self.type in ("ACTUATOR", "BALL_VALVE")

    @property
    def encoding(self) -> Encoding | None:
        """How the samples of its SENSOR_DATA are encoded; None for a board that sends none."""
        return self.sensor_type.encoding if self.sensor_type else _ENCODINGS.get(self.type)

    @property
    def type_name(self) -> str:
        """As the profile spells it."""
        return self.sensor_type.name if self.sensor_type else self.type


class Channel(Struct, frozen=True, kw_only=True):
    """One active connector of one board, or a derived channel."""

    # Unique. A sensor's role; "<valve> current" or "<valve> position"; with no role, the entity.
    name: str
    entity: str  # the Diablo name: PT1.CH5, ACT2.CH3, BV1.CH1
    board: int
    connector: int
    unit: str
    datasheet: Datasheet
    role: str | None = None  # what the profile calls it, and so what its calibration is filed under
    model: Model = "physics"  # under any other, the datasheet does not count as a calibration
    quantity: str = ""  # pressure, temperature, strain
    smoothing_ms: int = 0  # a time constant, for readouts and scripts

    @property
    def family(self) -> str:
        """Its entity's letters: PT, ENV, DERIVED."""
        if isinstance(self.datasheet, AnalogInput):
            return "T7"
        return self.entity.partition(".")[0].rstrip("0123456789")

    @property
    def formula(self) -> Formula | None:
        return self.datasheet if isinstance(self.datasheet, Formula) else None

    @property
    def junction(self) -> ColdJunction | None:
        return self.datasheet.junction if isinstance(self.datasheet, Thermocouple | AnalogInput) else None

    @property
    def sources(self) -> tuple[str, ...]:
        return sources_of(self.formula, self.junction)

    @property
    def can_be_fitted(self) -> bool:
        """Whether captured points can take the place of its datasheet."""
        if isinstance(self.datasheet, AnalogInput):
            return self.datasheet.kind in ("PT", "LC", "RTD")
        return isinstance(self.datasheet, Ratiometric | CurrentLoop | LoadCell | Rtd | SensorType)

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and highest value that it is made to measure."""
        return span_of(self.datasheet)


class Valve(Struct, frozen=True, kw_only=True):
    name: str
    entity: str  # the Diablo name of its commanded position: ACT_CMD.B2.CH3, BV_CMD.B1.CH1
    board: int
    channel: int
    normally_open: bool = False  # never set on a ball valve
    is_ball: bool = False
    feedback: str | None = None  # the channel that senses it
    travel_ms: int = 500  # by when that channel must agree with a command
    energised_amps: float = 0.1  # a coil that draws more is on

    def level(self, open: bool) -> int:
        """The wire level for a position. Polarity is applied here and nowhere else."""
        return int(open != self.normally_open)


class Move(Struct, frozen=True):
    valve: str
    open: bool
    delay_ms: int = 0  # always 0 in an abort state


class Script(Struct, frozen=True, kw_only=True):
    program: Program
    timeout_ms: int
    on_return: str
    on_timeout: str

    @property
    def targets(self) -> tuple[str, ...]:
        """Every state that it may lead to."""
        return (self.on_return, self.on_timeout, *self.program.targets)


class Hold(Struct, frozen=True, kw_only=True):
    """A state's timer. With a gate, the duration is how long that valve is open, else the time from entry."""

    kind: Literal["plain", "burn", "flow"] = "plain"
    duration_ms: int
    then: str
    max_ms: int  # a burn's cap, or the longest flow that may be asked for; never below the duration
    extendable: bool = False  # a burn, by an operator, to its cap
    gate: str | None = None  # opened by this state and closed by the next


class State(Struct, frozen=True, kw_only=True):
    id: int
    name: str
    is_abort: bool = False
    is_safing: bool = False
    engine_state: EngineState = EngineState.SAFE
    moves: tuple[Move, ...] = ()  # its column; a valve with a blank cell is absent
    exits: tuple[str, ...] = ()  # its row of the transition table
    hold: Hold | None = None
    script: Script | None = None  # never together with a hold
    script_file: str | None = None  # set also when the script failed to load
    lock: str | None = None  # why it cannot be entered
    panel: tuple[int, int] | None = None  # row and column
    lights: tuple[Light, ...] | None = None  # of the stacklight, if the profile chooses them

    @property
    def is_burn(self) -> bool:
        return self.hold is not None and self.hold.kind == "burn"

    def delay_ms(self, valve: str | None) -> int:
        return next((move.delay_ms for move in self.moves if move.valve == valve), 0)


class Redline(Struct, frozen=True, kw_only=True):
    name: str  # unique, and readable: "Fuel Tank above 650 psi"
    sensor: str
    above: float | None = None
    below: float | None = None
    for_ms: int = 0
    after_ms: int = 0
    states: tuple[str, ...]  # spelled out, also where the profile means every state
    action: Literal["abort", "alarm", "state"] = "abort"
    target: str | None = None  # for the action "state"


class Limits(Struct, frozen=True, kw_only=True):
    nop: float | None = None
    meop: float | None = None
    pop: float | None = None


class Bar(Struct, frozen=True, kw_only=True):
    label: str
    sensors: tuple[str, ...]  # more than one are averaged
    color: str | None = None


class Poll(Struct, frozen=True, kw_only=True):
    stations: tuple[str, ...] = ()
    required_for: tuple[str, ...] = ()  # the states that need a GO from every station
    valid_ms: int = 600_000  # after which a GO lapses


class Pad(Struct, frozen=True, kw_only=True):
    """What may be done with people at the pad, besides entering boot, safing and abort states."""

    states: tuple[str, ...] = ()
    valves: tuple[str, ...] = ()  # by hand, in Debug


class PressFeed(Struct, frozen=True, kw_only=True):
    valve: str  # a normally-closed solenoid
    tank: str  # the channel that reads the pressure which it raises
    meop_psi: float


class Pulsing(Struct, frozen=True, kw_only=True):
    """As much of the thrust controller as the core needs to know."""

    feeds: tuple[PressFeed, PressFeed]  # fuel, then oxidiser
    period_ms: int
    inputs: tuple[str, ...]  # every channel that it cannot do without, the tanks' included
    on_fault: Literal["abort", "blowdown"] = "abort"


class Profile(Struct, frozen=True, kw_only=True):
    name: str
    digest: str  # SHA-256 of its files, in hex
    stand: str = ""  # [stand] name
    network: Network = Network()
    time_sync: TimeSync = TimeSync()
    boards: dict[int, Board]
    channels: dict[str, Channel]
    valves: dict[str, Valve]
    states: dict[str, State]
    boot_state: str
    abort_state: str | None = None  # with valves and no abort state, every state is locked
    survivor: int | None = None  # the board that leads an abort of the boards' own
    vented_psi: dict[str, float] = {}  # [abort_pts], by channel
    redlines: tuple[Redline, ...] = ()
    limits: dict[str, Limits] = {}  # by channel
    bars: tuple[Bar, ...] = ()
    peers: dict[str, str] = {}  # address to name
    poll: Poll = Poll()
    pad: Pad = Pad()
    groups: dict[str, tuple[str, ...]] = {}  # [gui.groups]: the channels that are plotted together
    tabs: tuple[str, ...] = ()  # [gui] tabs, as written
    pulsing: Pulsing | None = None  # None where the state table drives the press valves

    def allows_people(self, state: State) -> bool:
        """At the pad."""
        return state.is_safing or state.is_abort or state.name in (self.boot_state, *self.pad.states)

    def chain(self, start: str) -> list[State]:
        """A state and those that its timers lead to, in order."""
        states = [self.states[start]]
        while hold := states[-1].hold:
            states.append(self.states[hold.then])
        return states
