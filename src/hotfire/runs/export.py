"""Exporting a run to one file.

The journal is read once, and each channel's samples are set aside on disk, since late ones have to be sorted
in. Only one channel is ever in memory whole.
"""

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from hotfire.journal.records import SECOND, Event, Record
from hotfire.runs.channels import RunChannel
from hotfire.runs.formats import WRITERS, Column, Format
from hotfire.runs.run import Run, within
from hotfire.runs.span import Moment, Span, span_of
from hotfire.runs.store import RunError
from hotfire.telemetry.decoder import NO_SAMPLES, Samples

_ROW = np.dtype([("time_ns", np.int64), ("raw", np.float64), ("value", np.float64)])


def export_run(
    run: Run,
    output: Path,
    format: Format,
    names: Sequence[str] = (),
    start: Moment | None = None,
    end: Moment | None = None,
) -> list[str]:
    """Write the named channels, or all. Returns what the file's reader should be warned of."""
    channels = list(dict.fromkeys(run.channels[name] for name in names or run.channels))
    span = _span_in(run, start, end)
    gaps: list[Event] = []
    try:
        target = _target(output)
        with TemporaryDirectory(prefix=".hotfire-export-", dir=target.parent) as scratch:
            spools = {c.name: _Spool(Path(scratch, str(index)), c) for index, c in enumerate(channels)}
            for batch in run.decode(spools, _noting_gaps(run.records(), gaps)):
                for name, samples in batch.items():
                    spools[name].add(samples, span)
            columns = [spool.column() for spool in spools.values()]
            draft = Path(scratch, "draft")
            WRITERS[format](draft, run, columns)
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise RunError(f"cannot write {output}: {error.strerror or error}") from error
    return _warnings(run, columns, len(gaps))


def _span_in(run: Run, start: Moment | None, end: Moment | None) -> Span:
    span = span_of(run.started_utc_ns, start, end)
    duration_s = run.duration_s
    if span.end_ns < run.started_utc_ns or span.start_ns > run.started_utc_ns + round(duration_s * SECOND):
        began = run.started.isoformat(timespec="milliseconds")
        raise RunError(f"that range is outside the run, which began at {began} and has {duration_s:.3f} s")
    return span


def _target(output: Path) -> Path:
    """The file to replace, which is the one that a link points to."""
    target = Path(os.path.realpath(output))
    if output.exists() and not output.is_file():
        raise RunError(
            f"cannot write {output}: it is {'a folder' if output.is_dir() else 'not a plain file'}"
        )
    if not target.parent.is_dir():
        raise RunError(f"cannot write {output}: there is no folder {output.parent}")
    for folder in target.parents:
        part = target.relative_to(folder).parts[0]
        if part in ("run.json", "journal", "profile") and (folder / "run.json").exists():
            raise RunError(f"cannot write {output}: it is a part of run {folder.name}")
    return target


def _noting_gaps(records: Iterator[Record], gaps: list[Event]) -> Iterator[Record]:
    for record in records:
        if isinstance(record, Event) and record.kind == "gap":
            gaps.append(record)
        yield record


class _Spool:
    def __init__(self, path: Path, channel: RunChannel) -> None:
        self._path, self._channel = path, channel
        self._before = math.nan

    def add(self, samples: Samples, span: Span) -> None:
        if len(earlier := samples.value[samples.time_ns < span.start_ns]):
            self._before = earlier[-1]
        if kept := within(samples, span):
            with self._path.open("ab") as file:
                file.write(np.rec.fromarrays([kept.time_ns, kept.raw, kept.value], dtype=_ROW).tobytes())

    def column(self) -> Column:
        if not self._path.exists():
            return Column(self._channel, NO_SAMPLES, self._before)
        rows = np.fromfile(self._path, _ROW)
        self._path.write_bytes(rows[np.argsort(rows["time_ns"], kind="stable")].data)
        rows = np.memmap(self._path, _ROW, mode="r").view(np.ndarray)
        return Column(
            self._channel, Samples(rows["time_ns"], rows["raw"], rows["value"], rows["time_ns"]), self._before
        )


def _warnings(run: Run, columns: list[Column], gaps: int) -> list[str]:
    uncalibrated = [c.channel.name for c in columns if not c.channel.calibrated]
    silent = [c.channel.name for c in columns if c.channel.kind == "sensor" and not c.samples]
    warnings = {
        "this run is simulated": run.simulated,
        f"uncalibrated, so given by the datasheet alone: {', '.join(uncalibrated)}": uncalibrated,
        f"no samples from: {', '.join(silent)}": silent,
        f"the journal has gaps ({gaps}); samples and changes of state or valve may be missing": gaps,
    }
    return [text for text, applies in warnings.items() if applies]
