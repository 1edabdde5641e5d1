"""The example's sensors, and the real calibrator against the real core in virtual time."""

from msgspec.structs import replace

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.calibration.desk import Desk
from hotfire.calibration.entry import Point, Sensor
from hotfire.calibration.store import Store
from hotfire.services.calibrator.main import Calibrator
from hotfire.services.calibrator.samples import RecentSamples
from hotfire.services.calibrator_link import Order
from hotfire.sim.virtual import VirtualStand
from hotfire.telemetry.events import EventLog
from hotfire.telemetry.layout import layout_of
from tests.sim.stands import example


def profile_with(changes):
    """The example, with some fields of some channels changed."""
    profile = example().profile
    changed = {name: replace(profile.channels[name], **fields) for name, fields in changes.items()}
    return replace(profile, channels=profile.channels | changed)


def sensor(name="Chamber", model="cubic", **fields):
    return Sensor.all_of(profile_with({name: {"model": model, **fields}}))[name]


def entry_of(sensor, *points):
    """Each point is what the datasheet reads, the reference and perhaps the time."""
    made = (Point(sensor.datasheet.code_at(read), reference, *(at or [0])) for read, reference, *at in points)
    return replace(sensor.blank, points=tuple(made))


class KilledError(Exception):
    pass


class Bench:
    def __init__(self, folder, **models):
        self.profile = profile_with(
            {name.replace("_", " "): {"model": model} for name, model in models.items()}
        )
        self.desk, self.store = Desk(self.profile, simulated=True), Store(folder)
        self.curves = datasheet_curves(self.profile)
        self.stand = VirtualStand(self.profile, self.curves, example().plumbing, control=example().control)
        self._samples, self._fed = RecentSamples(layout_of(self.profile, self.curves)), 0
        self.status, self.ask = self.stand.status, self._ask_core
        self.restart()
        self.stand.run_until_ready()
        self.run_for(1200)

    def restart(self):
        """A new calibrator."""
        ask, clock = (lambda *request: self.ask(*request)), (lambda: self.stand.now_ns)
        self.calibrator = Calibrator(self.desk, self.store, self.curves, self, ask, clock, self._samples)

    def _ask_core(self, sender, command, issued_ns, operator=None):
        return self.stand.ask(command, sender, issued_ns, operator)

    def calibrations(self):
        return self.stand.core.calibrations

    def run_for(self, ms):
        self.stand.run_for(ms)
        self.calibrator.tend()

    def do(self, action, age_ns=0):
        self._samples.feed(self.stand.records[self._fed :])
        self._fed = len(self.stand.records)
        return self.calibrator.answer(Order("Ada", self.stand.now_ns - age_ns, action))

    def reading(self, name):
        return next(reading for reading in self.status().readings if reading.name == name)

    def entry(self, name):
        return self.store.read().entry(self.desk.find(name))

    def log(self):
        return "\n".join(line.text for line in EventLog().feed(self.stand.records))

    def agrees(self):
        """Whether the core uses just what the store holds."""
        taken = {each.channel: each.curve for each in self.calibrations()}
        stored = self.store.read().calibrations(self.desk.sensors)
        return all((self.curves | taken)[name] == each.curve for name, each in stored.items())
