"""Working out one run's digest."""

from hotfire.campaign.firings import firings_of
from hotfire.campaign.model import Digest, RunFacts
from hotfire.campaign.observing import observe
from hotfire.runs.catalog import summarize
from hotfire.runs.location import AnyPath, ArchiveError
from hotfire.runs.report.analyse import analyse
from hotfire.runs.run import Run
from hotfire.runs.store import RunError


def work_out(path: AnyPath, analysis: str) -> Digest:
    """A run that cannot be read gives a digest that says why."""
    digest = Digest(analysis=analysis, run=RunFacts(path.name))
    try:
        run = Run(path)
        digest.run = _facts(run)
        report = analyse(run)
        digest.columns, digest.firings = firings_of(report)
        try:
            digest.sensors = observe(run, report)
        except RunError as error:
            digest.drift_problem = str(error)
        digest.damage = list(dict.fromkeys([*report.damage, *run.damage]))
    except RunError as error:
        digest.problem = str(error)
    except ArchiveError:
        raise
    except Exception as error:  # whatever one run holds, the others must still be answered for
        digest.problem = f"its analysis failed: {error!r}"
    return digest


def _facts(run: Run) -> RunFacts:
    summary = summarize(run.path)
    facts = RunFacts(
        run.id, run.stand, run.profile_name, summary.description, run.simulated, run.started,
        live=summary.status == "live",
    )  # fmt: skip
    if version := run.version:
        facts.version_of, facts.calibration = version.of, version.calibration
        facts.calibrated_s = version.calibrated_s
    return facts
