"""Runs of the example stand on days of a season, real or simulated as a test wishes."""

from contextlib import closing

from msgspec.structs import replace

from hotfire.journal import frames
from hotfire.journal.commands import Abort, Transition
from hotfire.journal.file import JournalWriter
from hotfire.runs.sealing import seal
from hotfire.runs.store import create_run, journal_path
from tests.report.simulated import Day

FIRST_DAY_NS = 1_794_052_800 * 10**9  # 2026-11-07, at noon in UTC
DAY_NS = 86_400 * 10**9


def save(day, data, number=0, stand="Desert", profile="hot", simulated=False, curves=None):
    """On that day of the season."""
    named = replace(day.loaded.profile, name=profile, stand=stand)
    started_ns = FIRST_DAY_NS + round(number * DAY_NS)
    run = create_run(data, named, day.loaded.files, curves or day.curves, simulated, 0, started_ns)
    with closing(JournalWriter(journal_path(run))) as journal:
        journal.append([frames.pack(n, frames.encode_record(r)) for n, r in enumerate(day.stand.records)])
    seal(run)
    return run


def whole_burn(seed=0):
    day = Day(seed)
    day.fire()
    return day


def troubled_day():
    """A burn that is aborted, one that an operator ends, and a flow test."""
    day = Day(1)
    day.fire(at_ms=2000, act=lambda stand: stand.ask(Abort()))
    day.fire(at_ms=3000, act=lambda stand: stand.ask(Transition("Purge")))
    day.fire("Flow Test")
    return day
