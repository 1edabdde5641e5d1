"""The jobs that hotfire brings. Each is given a run on a worker, and returns plain values."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from hotfire.archive.archives import open_archive
from hotfire.archive.pull import pull_run
from hotfire.archive.push import push_run
from hotfire.batch.correction import Correction
from hotfire.batch.outcome import Result, Row, SkippedError
from hotfire.batch.planning import Plan, plan_version
from hotfire.batch.versions import write_version
from hotfire.journal.file import check_journal, read_journal
from hotfire.journal.records import SECOND
from hotfire.profile.findings import printable
from hotfire.profile.model import Profile
from hotfire.profile.names import fold
from hotfire.runs import store
from hotfire.runs.borrowing import on_disk
from hotfire.runs.contents import sealed_bytes
from hotfire.runs.location import ArchivePath
from hotfire.runs.report import html, text
from hotfire.runs.report.analyse import analyse
from hotfire.runs.run import Run
from hotfire.runs.what_if import curves_for, would_trip


def report(run: Run) -> Result:
    found = analyse(run)
    files = {
        "html": html.render(run, found).encode(),
        "json": msgspec.json.format(msgspec.json.encode(found)) + b"\n",
        "txt": "".join(f"{printable(line)}\n" for line in text.lines(found)).encode(),
    }
    row = {"firings": len(found.firings), "aborts": len(found.aborts)}
    return Result([row], tuple(found.damage), tuple(files.items()))


@dataclass(frozen=True)
class Replay:
    profile: Profile

    def __call__(self, run: Run) -> Result:
        if run.source:
            raise SkippedError("it was imported, and has no journal")
        if self.profile.stand and run.manifest.stand and fold(self.profile.stand) != fold(run.stand):
            raise SkippedError(f"it is of the stand {run.stand!r}, and the profile of {self.profile.stand!r}")
        with store.reading(run.path), on_disk(run.path, "journal") as journal:
            damage = _unjudged(run, journal)
            records = (record for _, record in read_journal(journal))
            try:
                trips = would_trip(records, self.profile, curves_for(self.profile, run.manifest.layout))
            except LookupError as error:
                raise store.RunError(str(error)) from None
        rows: list[Row] = [
            {
                "elapsed_s": (trip.time_ns - run.manifest.started_ns) // 1000 * 1000 / SECOND,
                "state": trip.state,
                "outcome": trip.outcome,
                "cause": trip.cause,
            }
            for trip in trips
        ]
        return Result(
            rows or [{"elapsed_s": None, "state": None, "outcome": "no trip", "cause": None}], damage
        )


def _unjudged(run: Run, journal: Path) -> tuple[str, ...]:
    found = check_journal(journal)
    sealed = sealed_bytes(run.contents().pieces)
    is_whole = not (found.missing or found.damaged or found.end < sealed)
    return () if is_whole else ("the journal lacks records, so a trip may be missing or false",)


@dataclass(frozen=True)
class Reprocess:
    correction: Correction
    drops_zeros: bool
    is_dry: bool

    def __call__(self, run: Run) -> Result:
        plan = plan_version(run, self.correction, self.drops_zeros)
        if plan.is_new and self.is_dry:
            outcome = "planned"
        else:
            outcome = "made" if plan.is_new and _make(run, plan) else "there already"
        row = {"version": plan.id, "outcome": outcome, "sensors": ", ".join(plan.version.curves)}
        return Result([row | {"notes": "; ".join(plan.notes)}])


def _make(run: Run, plan: Plan) -> bool:
    if not isinstance(run.path, ArchivePath):
        return write_version(run, plan.version, run.path.parent / plan.id)
    archive = open_archive(run.path.url)
    with TemporaryDirectory(prefix="hotfire-version-") as scratch:
        shelf = Path(scratch, "runs")
        errors = pull_run(run.id, archive, Path(scratch)).errors
        if not errors:
            write_version(Run(shelf / run.id), plan.version, shelf / plan.id)
            errors = push_run(shelf / plan.id, archive).errors
    if errors:
        raise store.RunError("; ".join(errors))
    return True
