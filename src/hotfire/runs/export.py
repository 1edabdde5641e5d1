"""Exporting a run, as a stream. Only a block or two of each channel is ever in memory."""

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from hotfire.runs.blocks import Clock
from hotfire.runs.channels import PUBLISHED
from hotfire.runs.formats import WRITERS, Column, Format
from hotfire.runs.reader import Reader
from hotfire.runs.run import Run
from hotfire.runs.span import Moment, span_of
from hotfire.runs.store import PARTS, RunError
from hotfire.telemetry.samples import Samples

_SLICE_SAMPLES = 8192  # a writer copies what it is given, for every channel at once


class Export:
    """Iterate over it once for the file's bytes. With no names, it has every channel, and those tared."""

    def __init__(
        self,
        run: Run,
        format: Format,
        names: Sequence[str] = (),
        start: Moment | None = None,
        end: Moment | None = None,
        clock: Clock = "sample",
    ) -> None:
        if format not in WRITERS:
            raise RunError(f"the format is one of {', '.join(WRITERS)}, not {format!r}")
        channels = run.channels
        names = names or [*channels, *(field.name for field in channels.fields if field.field == "tared")]
        if not names:
            raise RunError(f"run {run.id} has no channels")
        chosen = [
            each for name in names for each in (channels[name], channels.rest_of(channels[name])) if each
        ]
        self._readers = run.readers(list(dict.fromkeys(each.name for each in chosen)), start, end, clock)
        _check_span(run, start, end)
        self._run, self._format = run, format
        self._counts = dict.fromkeys((reader.channel.name for reader in self._readers), 0)
        self._expected = sum(map(_expected_samples, self._readers))
        self.progress = 0.0
        self.warnings: list[str] = []  # for the file's reader, once it is complete

    def __iter__(self) -> Iterator[bytes]:
        columns = [Column(r.channel, self._counted(r), _before(r)) for r in self._readers]
        for chunk in WRITERS[self._format](self._run, columns):
            self.progress = min(sum(self._counts.values()) / max(self._expected, 1), 0.99)
            if chunk:
                yield chunk
        self.progress, self.warnings = 1.0, self._warnings()

    @property
    def damaged_channels(self) -> list[str]:
        """Those that damage has cost samples so far."""
        return [reader.channel.name for reader in self._readers if reader.has_lost_samples]

    def _counted(self, reader: Reader) -> Iterator[Samples]:
        for batch in reader.stream(lean=self._format != "parquet"):
            for start in range(0, len(batch), _SLICE_SAMPLES):
                samples = batch.take(slice(start, start + _SLICE_SAMPLES))
                self._counts[reader.channel.name] += len(samples)
                yield samples

    def _warnings(self) -> list[str]:
        channels = [reader.channel for reader in self._readers]
        never = [c.name for c in channels if not c.calibrated and not c.ever_calibrated]
        partly = [c.name for c in channels if not c.calibrated and c.ever_calibrated]
        silent = [c.name for c in channels if not c.discrete and not self._counts[c.name]]
        split = [c.name for c in channels if c.family == PUBLISHED and c.key.endswith(".rest")]
        gaps = sum(event.kind == "gap" for event in self._run.events)
        version, missing = self._run.version, self._run.missing
        lacking = [f"{c.name} ({missing[c.name]})" for c in channels if c.name in missing]
        warnings = {
            "this run is simulated": self._run.simulated,
            version.about if version else "": version,
            f"uncalibrated, so given by the datasheet alone: {', '.join(never)}": never,
            f"uncalibrated for a part of the run: {', '.join(partly)}": partly,
            f"no samples from: {', '.join(silent)}": silent,
            f"samples are missing, in the whole run, from: {', '.join(lacking)}": lacking,
            f"64-bit integers are rounded; for every digit, add the columns {', '.join(split)}": split,
            f"the journal has gaps ({gaps}); samples and changes of state or valve may be missing": gaps,
        }
        outcome = (
            "its samples may be missing" if self.damaged_channels else "this export lacks nothing for it"
        )
        damage = [f"{text}; {outcome}" for text in self._run.damage]
        return [text for text, applies in warnings.items() if applies] + damage


def _before(reader: Reader) -> float:
    before = reader.before() if reader.channel.discrete else None
    return math.nan if before is None else before


def _expected_samples(reader: Reader) -> float:
    """As if each block's samples were evenly spread."""
    total, (start_ns, end_ns) = 0.0, reader.span
    for place in reader.places:
        extent = reader.extent(place)
        inside_ns = min(extent.last_ns, end_ns) - max(extent.first_ns, start_ns)
        total += place.block.outline.count * (inside_ns + 1) / (extent.last_ns - extent.first_ns + 1)
    return total


def _check_span(run: Run, start: Moment | None, end: Moment | None) -> None:
    span = span_of(run.started_utc_ns, start, end)
    first_s, last_s = run.extent_s
    extent = span_of(run.started_utc_ns, first_s, last_s)
    if span.end_ns < extent.start_ns or span.start_ns > extent.end_ns:
        began = run.started.isoformat(timespec="milliseconds")
        raise RunError(f"that range is outside the run, which began at {began} and has {last_s:.3f} s")


def write_output(output: Path, chunks: Iterator[bytes]) -> None:
    try:
        target = check_output(output)
        with TemporaryDirectory(prefix=".hotfire-export-", dir=target.parent) as scratch:
            with (draft := Path(scratch, "draft")).open("wb") as file:
                file.writelines(chunks)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise RunError(f"cannot write {output}: {error.strerror or error}") from error


def check_output(output: Path) -> Path:
    """The file to replace, which is the one that a link points to."""
    target = Path(os.path.realpath(output))
    if output.exists() and not output.is_file():
        raise RunError(
            f"cannot write {output}: it is {'a folder' if output.is_dir() else 'not a plain file'}"
        )
    if not target.parent.is_dir():
        raise RunError(f"cannot write {output}: there is no folder {output.parent}")
    for folder in target.parents:
        if target.relative_to(folder).parts[0] in PARTS and (folder / "run.json").exists():
            raise RunError(f"cannot write {output}: it is a part of run {folder.name}")
    return target
