"""Reading a run: live, finished, interrupted or imported. Every answer is for the run as it then stands."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from hotfire.calibration.curve import Calibration
from hotfire.journal.records import SECOND, Calibrated, Level
from hotfire.runs import store
from hotfire.runs.blocks import CLOCKS, Clock
from hotfire.runs.channels import Channels, Tare, read_channels
from hotfire.runs.contents import Contents, stretches
from hotfire.runs.finding import READ_ONLY
from hotfire.runs.location import AnyPath, each
from hotfire.runs.progress import RunStatus, read_progress
from hotfire.runs.reader import Reader
from hotfire.runs.recorded import calibration_history, recorded_channels
from hotfire.runs.series import Series, Statistics, series_of, statistics_of
from hotfire.runs.span import Moment, Span, span_of
from hotfire.telemetry.samples import Samples, merged


class RunEvent(NamedTuple):
    time: datetime
    elapsed_s: float  # from the run's start
    kind: str
    level: Level
    text: str


class CalibrationChange(NamedTuple):
    elapsed_s: float
    calibration: Calibration


class Run:
    """`start` and `end` are seconds from the run's start, datetimes or ISO text, and both are included."""

    def __init__(self, path: AnyPath) -> None:
        self.manifest = store.read_manifest(path)
        self.path = path.resolve()
        self.id = self.path.name
        self.stand = self.manifest.stand_name
        self.profile_name = self.manifest.profile_name
        self.simulated = self.manifest.simulated
        self.source = self.manifest.source
        self.version = self.manifest.version
        self.original_id = self.version.of if self.version else self.id
        self.started_utc_ns = self.manifest.started_utc_ns // 1000 * 1000
        self.started = store.utc_time(self.started_utc_ns)
        self.state_layouts = self.manifest.layout.states
        self.states = {state.id: state.name for state in self.state_layouts}
        # The core's calibrations, tares among them, apply to the packets that arrive afterwards.
        self.tare_clock: Clock = "sample" if self.source else "arrival"
        self._damage: dict[str, None] = {}
        self._channels: tuple[object, Channels] | None = None

    def __repr__(self) -> str:
        return f"<Run {self.id}, profile {self.profile_name!r}, {len(self.channels)} channels>"

    @property
    def local_path(self) -> Path:
        """For whatever changes it."""
        if not isinstance(self.path, Path):
            raise store.RunError(f"{self.path} {READ_ONLY}")
        return self.path

    @property
    def status(self) -> RunStatus:
        return read_progress(self.path, self.manifest).status

    @property
    def duration_s(self) -> float:
        return read_progress(self.path, self.manifest).duration_s

    @property
    def extent_s(self) -> tuple[float, float]:
        """The first and the last instant. A packet can bring samples from just before the start."""
        start_ns, end_ns = self._extent(self.contents())
        return self._elapsed_s(start_ns), self._elapsed_s(end_ns)

    @property
    def channels(self) -> Channels:
        return self._channels_in(self.contents())

    @property
    def damage(self) -> list[str]:
        """What the reading so far has found damaged. A recorded run's journal stands in where it can."""
        return list(self._damage)

    @property
    def missing(self) -> dict[str, int]:
        """For each sensor that lacks any, how many samples its board's stamps show to be missing."""
        scans: Counter[int] = Counter()
        for stretch in stretches(self.contents().pieces):
            scans.update(stretch.missing)
        return {c.name: scans[c.board] for c in self.manifest.layout.channels if scans[c.board] > 0}

    @property
    def events(self) -> list[RunEvent]:
        return [
            RunEvent(
                store.utc_time(line.time_ns), self._elapsed_s(line.time_ns), line.kind, line.level, line.text
            )
            for line in self.contents().events
        ]

    def read(self, name: str, start: Moment | None = None, end: Moment | None = None) -> pa.Table:
        """A channel's `time` (UTC), `value` (null where it has none) and `raw`, sorted by time.

        `name` is a role, a Diablo entity or a published name. A published 64-bit integer is exact in `raw`.
        """
        contents, span = self.contents(), span_of(self.started_utc_ns, start, end)
        (reader,) = self._readers(contents, [name], span, "sample")
        table = table_of(samples := merged(reader.stream()))
        if rest := self._channels_in(contents).rest_of(reader.channel):
            rests = merged(self._readers(contents, [rest.name], span, "sample")[0].stream())
            return table.set_column(2, "raw", _exact(samples, rests))
        return (
            table
            if reader.channel.raw_is_float
            else table.set_column(2, "raw", table["raw"].cast(pa.int64()))
        )

    def samples(self, name: str, start: Moment | None = None, end: Moment | None = None) -> Samples:
        """As `read`, in numpy columns and with arrival times."""
        return merged(self.readers([name], start, end)[0].stream())

    def series(
        self,
        names: Sequence[str],
        start: Moment | None = None,
        end: Moment | None = None,
        points: int = 2000,
        clock: Clock = "sample",
    ) -> list[Series]:
        """For a plot: at most about `points` samples of each channel, among them every bucket's extremes."""
        if points < 2:
            raise store.RunError(f"a series needs at least 2 points, not {points}")
        contents, span = self.contents(), span_of(self.started_utc_ns, start, end)
        first_ns, last_ns = self._extent(contents)
        length_ns = max(0, min(span.end_ns, last_ns) - max(span.start_ns, first_ns))
        readers = self._readers(contents, names, span, clock)
        return each(self.path, lambda one: series_of(one, length_ns, points, self.started_utc_ns), readers)

    def statistics(
        self,
        names: Sequence[str],
        start: Moment | None = None,
        end: Moment | None = None,
        clock: Clock = "sample",
    ) -> list[Statistics]:
        readers = self.readers(names, start, end, clock)
        return each(self.path, lambda one: statistics_of(one, self.started_utc_ns), readers)

    def calibrations(self) -> list[CalibrationChange]:
        """Each sensor's calibration at the start, and then every change."""
        history = calibration_history(self.manifest, self.contents().calibrated)
        return [
            CalibrationChange(self._elapsed_s(self._utc_ns(record)), record.calibration) for record in history
        ]

    def tares(self, name: str) -> list[Tare]:
        channels = self.channels
        return channels.tares(channels[name])

    def profile_files(self) -> dict[str, bytes]:
        with store.reading(self.path):
            paths = dict(_files_in(self.path / "profile"))
            return dict(zip(paths, each(self.path, store.read_whole, paths.values()), strict=True))

    def contents(self) -> Contents:
        return Contents(self.path, self.manifest, self._damage)

    def readers(
        self, names: Sequence[str], start: Moment | None, end: Moment | None, clock: Clock = "sample"
    ) -> list[Reader]:
        """For several channels as they stand at one moment."""
        return self._readers(self.contents(), names, span_of(self.started_utc_ns, start, end), clock)

    def _readers(self, contents: Contents, names: Sequence[str], span: Span, clock: Clock) -> list[Reader]:
        if clock not in CLOCKS:
            raise store.RunError(f"the clock is 'sample' or 'arrival', not {clock!r}")
        channels = self._channels_in(contents)
        found = [channels[name] for name in ([names] if isinstance(names, str) else names)]
        return [
            Reader(contents, channel, span, clock, channels.tares(channel), self.tare_clock)
            for channel in found
        ]

    def _channels_in(self, contents: Contents) -> Channels:
        changes, published = contents.calibrated, contents.published
        if self._channels is None or self._channels[0] != (len(changes), published):
            if self.source:
                channels = read_channels(self.path)
            else:
                channels = recorded_channels(self.manifest, changes, published)
            self._channels = (len(changes), published), channels
        return self._channels[1]

    def _extent(self, contents: Contents) -> Span:
        ends_ns = [self.started_utc_ns, self.started_utc_ns + self.manifest.imported_ns]
        for piece in contents.pieces:
            ends_ns += piece.about.span_ns or ()
            if piece.about.stretch:
                ends_ns.append(self.manifest.to_utc(piece.about.stretch.end.time_ns))
        return Span(min(ends_ns), max(ends_ns))

    def _utc_ns(self, record: Calibrated) -> int:
        return self.manifest.to_utc(record.time_ns)

    def _elapsed_s(self, utc_ns: int) -> float:
        return (utc_ns - self.started_utc_ns) / SECOND


def _files_in(folder: AnyPath, start: str = "") -> Iterator[tuple[str, AnyPath]]:
    for name in sorted(path.name for path in folder.glob("*")):
        path = folder / name
        if isinstance(path, Path) and path.is_symlink():
            continue
        if path.is_file():
            yield start + name, path
        else:
            yield from _files_in(path, f"{start}{name}/")


def _exact(nearest: Samples, rests: Samples) -> "pa.Array[Any]":
    if len(nearest) != len(rests):
        raise store.RunError("damage has cost this channel the last digits of some of its numbers")
    numbers = [
        int(most) + int(rest) for most, rest in zip(nearest.raw.tolist(), rests.raw.tolist(), strict=True)
    ]
    return pa.array(numbers, pa.uint64() if max(numbers, default=0) >= 2**63 else pa.int64())


def table_of(samples: Samples) -> pa.Table:
    return pa.table(
        {
            "time": pa.array(samples.time_ns, pa.timestamp("ns", "UTC")),
            "value": pa.array(samples.value, mask=np.isnan(samples.value)),
            "raw": pa.array(samples.raw, mask=np.isnan(samples.raw)),
        }
    )
