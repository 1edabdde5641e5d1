"""Runs whose files are not as they were written, or were written in other words."""

import shutil

import pytest

from hotfire import open_run
from hotfire.runs.report import text
from hotfire.runs.report.analyse import analyse
from hotfire.runs.report.html import render
from hotfire.runs.report.setup import Options
from hotfire.runs.run import Run
from hotfire.runs.store import journal_path
from tests.report.drawn import T, engine


@pytest.fixture
def copy(day, tmp_path):
    return shutil.copytree(day.run.path, tmp_path / day.run.id)


def test_lost_samples_are_not_blamed_on_their_sensor(make):
    kept = (T < 12) | (T > 12.2)
    unit, _, psi = engine()["Chamber"]
    run = make(engine() | {"Chamber": (unit, T[kept], psi[kept])})
    (place,) = run.contents().places(run.channels["Thrust"].key)
    (path,) = (run.path / "samples").iterdir()
    content = bytearray(path.read_bytes())
    content[place.block.rows.offset + 20] ^= 0xFF
    path.write_bytes(content)
    run = open_run(run.path)
    report = analyse(run)
    (firing,) = report.firings
    assert [channel.channel for channel in firing.quality if channel.damaged] == ["Thrust"]
    assert firing.figures["total_impulse"].missing.startswith("Thrust (damaged on disk) has no reading")
    assert firing.figures["mean_chamber"].notes[0].startswith("Chamber has no value")
    for shown in (render(run, report), "\n".join(text.lines(report))):
        assert f"This run is DAMAGED: samples/{path.name} is damaged" in shown


def test_an_altered_profile_is_not_used(copy):
    path = copy / "profile" / "plumbing.toml"
    path.write_text(path.read_text().replace("1765", "1000"))
    report = analyse(open_run(copy), Options(firing=1))
    assert report.damage == ["profile/plumbing.toml has changed since it was written"]
    assert "plumbing.toml is not as it was recorded" in report.notes[0]
    assert "give --throat-mm2" in report.firings[0].figures["c_star"].missing


def test_nothing_depends_on_the_logs_wording(day, monkeypatch):
    events = [event._replace(text="reworded") for event in day.run.events]
    monkeypatch.setattr(Run, "events", events)
    report = analyse(day.run, Options(firing=2))
    assert report.aborts == day.report.aborts
    assert report.firings[0].extended
    assert [note for margin in report.firings[0].redlines for note in margin.notes] == ["bypassed by the pad"]


def test_a_lost_journal_is_said_to_hide_decisions(day, copy):
    journal_path(copy).write_bytes(journal_path(copy).read_bytes()[:1000])
    report = analyse(open_run(copy), Options(firing=2))
    assert [abort.time_s for abort in report.aborts] == [abort.time_s for abort in day.report.aborts]
    assert "an extension or a bypass may be missing" in report.notes[0]
    assert day.report.notes == day.report.damage == []
