"""The core's parts, wired together."""

from collections.abc import Mapping

from hotfire.calibration.curve import Calibration, Curve
from hotfire.core.abort_broadcast import AbortBroadcast
from hotfire.core.alarms import Alarms
from hotfire.core.ball_drive import BallDrive
from hotfire.core.beacon import Beacon
from hotfire.core.board import BoardWatch
from hotfire.core.crew import Crew
from hotfire.core.derived import Derived
from hotfire.core.flashing import Flashing
from hotfire.core.interlocks import Interlocks
from hotfire.core.monitor import Monitor
from hotfire.core.outbox import NEVER, Outbox
from hotfire.core.pulser import Pulser
from hotfire.core.redlines import Redlines
from hotfire.core.sensor import Sensor
from hotfire.core.sequencer import Sequencer
from hotfire.core.stacklight import Stacklight
from hotfire.core.valves import Valves
from hotfire.journal.commands import Shutdown
from hotfire.profile.model import Profile


class Parts:
    def __init__(self, profile: Profile, curves: Mapping[str, Curve]) -> None:
        self.profile = profile
        self.out = out = Outbox()
        self.alarms = alarms = Alarms(out)
        self.boards = boards = {id_: BoardWatch(b, profile.time_sync) for id_, b in profile.boards.items()}
        self.sensors = sensors = {
            name: Sensor(name, c.unit, curves[name], c.smoothing_ms) for name, c in profile.channels.items()
        }
        derived = Derived(profile.channels.values(), sensors)
        self.beacon = beacon = Beacon(profile, curves, out)
        self.broadcast = broadcast = AbortBroadcast(boards.values(), out)
        self.valves = valves = Valves(profile, boards, out)
        self.redlines = redlines = Redlines(profile, sensors, alarms, out)
        self.crew = Crew(profile, out)
        self.pulser = Pulser(profile.pulsing, sensors, valves, alarms, out) if profile.pulsing else None
        self.flashing = Flashing(profile, boards, valves, beacon, self.crew, alarms, out)
        interlocks = Interlocks(
            profile, boards, sensors, redlines, self.crew, self.pulser, self.flashing, out
        )
        self.sequencer = Sequencer(profile, valves, sensors, redlines, interlocks, broadcast, alarms, out)
        self.monitor = Monitor(
            profile, boards, sensors, derived, self.sequencer, redlines, valves, beacon, alarms, out
        )
        self.drive = BallDrive(profile, self.sequencer, out)
        self.stacklight = Stacklight(profile, self.sequencer, out)
        self.calibrations: dict[str, Calibration] = {}  # those that have changed since the run began
        self.shutdown: Shutdown | None = None  # set once the server is stopping
        self.retired = False  # it stops only to make way for a new run
        self.succeeded_ns = -NEVER  # when it took over from a run that retired

    @property
    def is_sending(self) -> bool:
        """Whether a move, a copy of one or an abort's broadcast has still to go out."""
        return not self.valves.settled or self.broadcast.deadline_ns != NEVER
