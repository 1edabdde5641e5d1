"""Short runs of the example stand, and calibrations to correct them with."""

import json
from contextlib import closing

import msgspec
import numpy as np
import pytest

from hotfire import open_run
from hotfire.calibration import actions, edits
from hotfire.calibration.book import Book, NamedSet
from hotfire.calibration.capture import Capture
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.calibration.entry import Point, Sensor
from hotfire.calibration.fit import calibration_of
from hotfire.journal import frames
from hotfire.journal.commands import Calibrate
from hotfire.journal.file import JournalWriter
from hotfire.profile.load import load_profile
from hotfire.runs.sealing import seal
from hotfire.runs.store import create_run, journal_path
from hotfire.sim.example import EXAMPLE
from hotfire.sim.virtual import VirtualStand
from tests.runs.cli import hotfire

START_S = 1_794_089_002
CONFIG = (EXAMPLE / "config.toml").read_text()
for _name in ("Chamber", "Thrust"):
    CONFIG = CONFIG.replace(f'"{_name}" = "physics"', f'"{_name}" = "linear"')
LOADED = load_profile(EXAMPLE, {"config.toml": CONFIG.encode()})
SENSORS = Sensor.all_of(LOADED.profile)


def line(name, gain=1.0, offset=0.0):
    """Two points, each a code and its reference, that are so far off the datasheet."""
    sensor = SENSORS[name]
    return [(sensor.datasheet.code_at(read), read * gain + offset) for read in (0, sensor.full_scale * 0.8)]


def on_line(points, codes):
    (code_0, value_0), (code_1, value_1) = points
    return value_0 + (codes - code_0) * (value_1 - value_0) / (code_1 - code_0)


def entry(name, points, **changes):
    filed = tuple(Point(code, reference, START_S) for code, reference in points)
    return msgspec.structs.replace(SENSORS[name].blank, points=filed, **changes)


CHAMBER, THRUST = line("Chamber", 1.04, 3), line("Thrust", 0.9, -2)
CORRECTED = (entry("Chamber", CHAMBER), entry("Thrust", THRUST))


def edited(old, edit, code):
    return edit(SENSORS[old.role], old, Capture(code=code, samples=10, drift_z=0), START_S)[0]


def write_store(folder, entries=CORRECTED, **sets):
    folder.mkdir(parents=True, exist_ok=True)
    book = Book(entries=entries, sets={name: NamedSet(*saved) for name, saved in sets.items()})
    (folder / "calibration.json").write_bytes(msgspec.json.encode(book))
    return folder


class Day:
    """Chamber and Thrust begin with calibrations that are as their datasheets."""

    def __init__(self, seed=0, **entries):
        self.entries = {name: entry(name, line(name)) for name in ("Chamber", "Thrust")} | entries
        self.curves = {name: channel_curve(name, self.entries) for name in LOADED.profile.channels}
        self.stand = VirtualStand(
            LOADED.profile, self.curves, LOADED.plumbing, seed, control=LOADED.control
        )  # fmt: skip
        self.stand.run_until_ready()
        self.stand.run_for(300)

    def change(self, name, new, action):
        """Returns when, in seconds."""
        self.entries[name], at_s = new, self.stand.now_ns / 1e9
        answer = self.stand.ask(Calibrate((calibration_of(SENSORS[name], new),), actions.wish(action)))
        assert answer.outcome == "done", answer
        self.stand.run_for(300)
        return at_s

    def edit(self, name, edit, code, action):
        return self.change(name, edited(self.entries[name], edit, code), action)

    def zero(self, name, code):
        return self.edit(name, edits.zero, code, actions.Zero((name,)))

    def tare(self, name, code):
        return self.edit(name, edits.tare, code, actions.Tare((name,)))

    def save(self, data, day=0):
        return save_run(data, LOADED, self.curves, self.stand, day)


def save_run(data, loaded, curves, stand, day=0):
    run = create_run(data, loaded.profile, loaded.files, curves, False, 0, (START_S + day * 86_400) * 10**9)
    with closing(JournalWriter(journal_path(run))) as journal:
        journal.append([frames.pack(n, frames.encode_record(r)) for n, r in enumerate(stand.records)])
    seal(run)
    return open_run(run)


def channel_curve(name, entries):
    if name in entries:
        return calibration_of(SENSORS[name], entries[name]).curve
    return datasheet_curves(LOADED.profile)[name]


def files_of(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def job(*arguments):
    """The exit status, the rows, and what was said besides."""
    result = hotfire("archive", *arguments, "--format", "json")
    return result.exit_code, json.loads(result.stdout or "null"), result.stderr


def read_by(points, samples):
    """A sample that had no value, as while its board settled, still has none."""
    return np.where(np.isnan(samples.value), np.nan, on_line(points, samples.raw))


def near(expected):
    return pytest.approx(expected, rel=1e-6, abs=1e-4, nan_ok=True)
