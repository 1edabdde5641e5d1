"""What the jobs over many runs share: their options, their progress and their results."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import MofNCompleteColumn, Progress

from hotfire.batch.choosing import chosen_runs
from hotfire.batch.outcome import BatchError, Limits, Outcome, Result, need_dask
from hotfire.batch.table import problem_of, table_of
from hotfire.cli.common import DEFAULT_DATA, ReadDataOption, ending_tidily
from hotfire.cli.filters import (
    OriginalsOption,
    ProfileOption,
    ResultOption,
    SinceOption,
    StandOption,
    UntilOption,
    filter_of,
)
from hotfire.cli.printing import say
from hotfire.cli.progress import progress_bar
from hotfire.cli.reading import STDOUT
from hotfire.cli.tables import FormatOption, OutputOption, write_table
from hotfire.runs import store
from hotfire.runs.export import check_output, write_output
from hotfire.runs.run import Run
from hotfire.services.burning import burning_stand

_LINE_S = 10  # between lines of progress, where there is no terminal


def _where(metavar: str, help: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Where it runs", **more)


@dataclass
class Batch:
    runs: Annotated[
        list[str] | None, typer.Argument(metavar="RUN", help="Folders, URLs or ids. Default: all.")
    ] = None
    data: ReadDataOption = DEFAULT_DATA
    stand: StandOption = None
    profile: ProfileOption = None
    since: SinceOption = None
    until: UntilOption = None
    result: ResultOption = None
    originals: OriginalsOption = False
    format: FormatOption = None
    output: OutputOption = STDOUT
    scheduler: Annotated[str | None, _where("ADDRESS", "A Dask scheduler. Default: this machine.")] = None
    workers: Annotated[int | None, _where("N", "Runs at a time, on this machine.", min=1, max=64)] = None
    timeout: Annotated[float, _where("S", "The most time for one run.")] = Limits().timeout_s
    memory: Annotated[int, _where("MB", "The most memory for one run.", min=1)] = Limits().memory_mb

    def __post_init__(self) -> None:
        need_dask()

    @ending_tidily()
    def run(self, job: Callable[[Run], Result], into: Path | None = None) -> None:
        """Exits with 1 if any run failed or is damaged. `into` is for the files that the job gives."""
        from hotfire.batch.runner import Where, batch

        wanted = filter_of(self.stand, self.profile, self.since, self.until, self.result)
        runs = chosen_runs(self.data, self.runs or (), replace(wanted, originals=self.originals))
        if into:
            with store.writing(into):
                into.mkdir(parents=True, exist_ok=True)
        if self.output != STDOUT:
            check_output(self.output)
        where, limits = Where(self.scheduler, self.workers), Limits(self.timeout, self.memory)
        found: dict[int, Outcome] = {}
        try:
            with batch(job, runs, where, limits, burning_stand) as outcomes, _progress(len(runs)) as advance:
                for index, outcome in outcomes:
                    found[index] = _filed(outcome, into) if into and outcome.value else outcome
                    advance()
        except BatchError as error:
            if not found:
                raise
            # What has been done may have taken hours.
            unfinished = (index for index in range(len(runs)) if index not in found)
            found |= {i: Outcome(runs[i].name, "failed", reason=str(error)) for i in unfinished}
        self._tell([found[index] for index in range(len(runs))])

    def _tell(self, outcomes: list[Outcome]) -> None:
        write_table(table_of(outcomes).to_reader(), self.format, self.output)
        troubled = [outcome for outcome in outcomes if outcome.status == "failed" or outcome.damage]
        for outcome in troubled:
            say(f"run {outcome.run}: {problem_of(outcome)}", err=True)
        counts: Counter[str] = Counter(outcome.status for outcome in outcomes)
        counts["with damage"] = sum(bool(outcome.damage) for outcome in outcomes)
        parts = [
            f"{counts[word]} {word}" for word in ("done", "skipped", "failed", "with damage") if counts[word]
        ]
        typer.echo(f"{len(outcomes)} run{'s' * (len(outcomes) != 1)}: {', '.join(parts)}", err=True)
        raise typer.Exit(1 if troubled else 0)


def _filed(outcome: Outcome, into: Path) -> Outcome:
    result: Result = outcome.value
    try:
        for ending, content in result.files:
            write_output(into / f"{outcome.run}.{ending}", iter([content]))
    except store.RunError as error:
        return outcome._replace(status="failed", value=None, reason=str(error))
    return outcome._replace(value=result._replace(files=()))


@contextmanager
def _progress(total: int) -> Iterator[Callable[[], None]]:
    told_s = time.monotonic()
    with progress_bar(*Progress.get_default_columns(), MofNCompleteColumn()) as bar:
        task = bar.add_task("Runs", total=total)

        def advance() -> None:
            nonlocal told_s
            bar.advance(task)
            if bar.disable and time.monotonic() > told_s + _LINE_S:
                told_s = time.monotonic()
                typer.echo(f"{bar.tasks[0].completed:.0f} of {total} runs", err=True)

        yield advance
