"""In a worker: a run's channels, samples and events."""

import re
from collections.abc import Callable
from itertools import chain

from hotfire.runs.catalog import summarize
from hotfire.runs.channels import RunChannel
from hotfire.runs.export import Export
from hotfire.runs.report.firings import find_firings
from hotfire.runs.run import Run
from hotfire.web.viewer import messages as m
from hotfire.web.viewer.jobs import Folders, JobError
from hotfire.web.viewer.library import entry_of, folder_of

# What a run opens on: of each unit or kind, the best few, by the first of these patterns that a role matches.
_FIRST_SHOWN = (
    ("state", 1, [""]),
    ("valve", 4, [r"\bmain\b", "^(ACT|BV)_CMD"]),
    ("psi", 6, [r"chamber|\bpc\b", "inject", r"tank|\b[fo]t\b", r"^(?!.*(copv|bottle|high|\bhp))"]),
    ("kg", 3, ["thrust", "^(?!.*(scale|mass|tank))"]),
)


def open_run(folders: Folders, run_id: str) -> Run:
    return Run(folder_of(folders, run_id))


def first_shown(channels: list[RunChannel]) -> list[str]:
    """High-pressure bottles and scales wait to be asked for: they would flatten the traces of a burn."""
    named = [c for c in channels if c.role or c.kind == "state"]
    if not any(c.kind == "sensor" for c in named):
        named = channels
    shown = []
    for group, most, patterns in _FIRST_SHOWN:
        names = [c.name for c in named if group in (c.kind, c.unit)]
        ranked = [name for pattern in patterns for name in names if re.search(pattern, name, re.IGNORECASE)]
        shown += list(dict.fromkeys(ranked))[:most]
    if not any(c.kind == "sensor" and c.name in shown for c in named):
        shown += [c.name for c in named if c.kind == "sensor"][:4]
    return shown


def info(folders: Folders, run_id: str) -> m.RunInfo:
    run = open_run(folders, run_id)
    main = list(run.channels.values())
    start_s, end_s = run.extent_s
    return m.RunInfo(
        entry=entry_of(summarize(run.path), run.path.parent),
        start_s=start_s,
        end_s=end_s,
        channels=[
            m.RunChannelInfo(
                c.name, c.entity, c.component, c.kind, c.family, c.field, c.unit, c.calibrated, c.clock
            )
            for c in [*main, *run.channels.fields]
        ],
        first_shown=first_shown(main),
        states=[m.RunState(s.id, s.name, s.is_abort, s.is_burn) for s in run.state_layouts],
        firings=[m.RunFiring(f.kind, f.t0_s, f.end_s) for f in find_firings(run)],
    )


def events(folders: Folders, run_id: str) -> list[m.RunLine]:
    return [m.RunLine(e.elapsed_s, e.kind, e.level, e.text) for e in open_run(folders, run_id).events]


def series(folders: Folders, run_id: str, of: m.Selection, points: int) -> list[m.RunSeries]:
    run = open_run(folders, run_id)
    return [
        m.RunSeries(
            s.channel.name,
            s.time_s.tolist(),
            s.value.tolist(),
            s.thinned,
            s.before,
            s.after,
            s.lost,
            run.damage,
        )
        for s in run.series(of.channels, of.start_s, of.end_s, points, of.clock)
    ]


def statistics(folders: Folders, run_id: str, of: m.Selection) -> list[m.RunStatistics]:
    run = open_run(folders, run_id)
    return [
        m.RunStatistics(
            s.channel.name, s.count, s.missing, s.first, s.last, s.min, s.max, s.mean, s.std, run.damage
        )
        for s in run.statistics(of.channels, of.start_s, of.end_s, of.clock)
    ]


def export(
    folders: Folders, send: Callable[[bytes], None], run_id: str, of: m.Selection, format: m.ExportFormat
) -> None:
    """A download has no place for a warning, so one that damage has cost samples fails."""
    run = open_run(folders, run_id)
    parts = Export(run, format, of.channels, of.start_s, of.end_s, of.clock)
    # The first part lets the download begin, and the last is for a loss that no bytes follow.
    for part in chain([b""], parts, [b""]):
        if parts.damaged_channels:
            raise JobError(
                409, f"samples are lost ({'; '.join(run.damage)}); `hotfire export` gives the rest"
            )
        send(part)
