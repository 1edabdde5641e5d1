"""The example stand in virtual time, with the checkout watching it."""

import shutil
from contextlib import closing

from msgspec.structs import replace

from hotfire import open_run
from hotfire.calibration.curve import Calibration
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.checkout.results import Cell
from hotfire.checkout.sheet import Surroundings, sheet
from hotfire.checkout.watch import Watch
from hotfire.journal import frames
from hotfire.journal.commands import Calibrate, Transition
from hotfire.journal.file import JournalWriter
from hotfire.profile.load import load_profile
from hotfire.runs.store import create_run, journal_path
from hotfire.sim.example import EXAMPLE
from hotfire.sim.virtual import VirtualStand

WELL = Surroundings([], Cell("room", "pass"), Cell("written", "pass"))


def edited(folder, file="config.toml", old="", new=""):
    """A copy of the example, with one change."""
    path = shutil.copytree(EXAMPLE, folder / "profile") / file
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1) if old else text + new)
    return folder / "profile"


class Bench:
    def __init__(self, folder=EXAMPLE, faults=()):
        self.loaded = load_profile(folder)
        self.profile, self.checks = self.loaded.profile, self.loaded.checks
        self.curves = datasheet_curves(self.profile)
        self.stand = VirtualStand(
            self.profile, self.curves, self.loaded.plumbing, control=self.loaded.control
        )
        self.watch = Watch(self.profile, self.curves, self.checks)
        self.alarms = set()  # every one so far
        self._taken = 0
        for fault in faults:
            self.stand.inject(fault)

    @property
    def now_s(self):
        return self.stand.now_ns / 1e9

    def run(self, seconds):
        for _ in range(2 * seconds):
            self.stand.run_for(500)
            self.watch.recent.take(self.stand.records[self._taken :], self.stand.now_ns)
            self._taken = len(self.stand.records)
            self.watch.judge(self.stand.status(), self.stand.now_ns)
            self.alarms |= self.watch.alarms.keys()
        return self

    def ask(self, command):
        answer = self.stand.ask(command)
        assert answer.outcome == "done", answer

    def go(self, state, seconds=0):
        self.ask(Transition(state))
        return self.run(seconds)

    def pressurise(self):
        self.run(8).go("Armed", 2).go("Fuel Fill", 5).go("LOX Fill", 5).go("Standby").go("Press")
        self.stand.run_until(lambda: self.stand.status().state == "Ready", 15_000)
        return self.run(2)

    def shifted(self, name, psi):
        """The command that a zero gives."""
        curve = replace(self.curves[name], values=tuple(value + psi for value in self.curves[name].values))
        return Calibrate((Calibration(channel=name, curve=curve),), "shift it")

    def sheet(self, around=WELL):
        return sheet(self.profile, self.checks, self.watch.recent, self.stand.status(), around)

    def recorded(self, data):
        run = create_run(data, self.profile, self.loaded.files, self.curves, True, 0, 1_794_089_002 * 10**9)
        with closing(JournalWriter(journal_path(run))) as journal:
            journal.append(
                [frames.pack(n, frames.encode_record(r)) for n, r in enumerate(self.stand.records)]
            )
        return open_run(run)


def rows(result, table=0):
    """By each row's name, its cells by heading."""
    table = result.tables[table]
    return {row[0].text: dict(zip(table.headings, row, strict=True)) for row in table.rows}


def having(result, verdict):
    return {name for name, row in rows(result).items() if row["Verdict"].verdict == verdict}
