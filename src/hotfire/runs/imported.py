"""Writing a run that has no journal, from another system's recording."""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace as replace_fields
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np
from msgspec.structs import replace

from hotfire.runs import store
from hotfire.runs.catalog import describe, find_import
from hotfire.runs.channels import Channels, RunChannel, Tare, read_channels, write_channels
from hotfire.runs.contents import style_of
from hotfire.runs.parquet import channels_table, encode_table
from hotfire.runs.pieces import MemoryPiece, write_piece
from hotfire.runs.sealing import write_tables
from hotfire.runs.store import Manifest, RunError, Source
from hotfire.telemetry.decoder import Samples, merged
from hotfire.telemetry.events import LogLine
from hotfire.telemetry.layout import ClockLayout, Layout, StateLayout

PIECE_SAMPLES = 1_000_000

_NO_CLOCK = ClockLayout(
    use_board_clock=False, window_s=0, max_plausible_gap_s=0, max_batch_age_s=0, resync_threshold_ms=0
)


class ImportedRun:
    """A context manager. The run appears at `path`, whole, when the block ends without an error."""

    path: Path

    def __init__(
        self,
        data: Path,
        source: Source,
        *,
        started_utc_ns: int,
        simulated: bool,
        profile_name: str,
        description: str = "",
    ) -> None:
        self.source = source
        self.states: Sequence[StateLayout] = ()
        self.files: dict[str, bytes] = {}
        self._data, self._description = data, description
        self._started_ns = self._last_ns = started_utc_ns // 1000 * 1000
        self._simulated, self._profile_name = simulated, profile_name
        self._channels: dict[str, RunChannel] = {}
        self._tares: dict[str, list[Tare]] = {}
        self._events: list[LogLine] = []
        self._waiting: dict[str, list[Samples]] = {}
        self._waiting_count = self._pieces = 0

    def __enter__(self) -> Self:
        with store.writing(self._data):
            self._draft = store.new_draft(self._data)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            if error is None:
                with store.writing(self._data):
                    self._finish()
        finally:
            shutil.rmtree(self._draft, ignore_errors=True)

    def add_channel(self, channel: RunChannel, batches: Iterable[Samples]) -> None:
        """Times are in UTC. `raw` is NaN where there is none."""
        key = channel.component
        if key in self._channels or any(other.name == channel.name for other in self._channels.values()):
            raise RunError(f"two channels are called {channel.name!r} or {key!r}")
        self._channels[key] = replace(channel, key=key)
        has_raw, raw_is_float = False, channel.raw_is_float
        for batch in filter(len, batches):
            raw = batch.raw.astype(np.float64)
            known = raw[~np.isnan(raw)]
            has_raw |= len(known) > 0
            raw_is_float |= not ((known == known.round()) & (abs(known) < 2**53)).all()
            times_ns, arrivals_ns = batch.time_ns // 1000 * 1000, batch.arrival_ns // 1000 * 1000
            self._waiting.setdefault(key, []).append(
                Samples(times_ns, raw, batch.value.astype(np.float64), arrivals_ns)
            )
            self._last_ns = max(self._last_ns, int(times_ns.max()))
            self._waiting_count += len(batch)
            if self._waiting_count >= PIECE_SAMPLES:
                with store.writing(self._data):
                    self._write_piece([])
        raw_component = (channel.raw_component or f"{key}_raw") if has_raw and not channel.discrete else None
        self._channels[key] = replace(
            channel, key=key, raw_component=raw_component, raw_is_float=raw_is_float
        )

    def set_tares(self, name: str, tares: Iterable[Tare]) -> None:
        key = Channels(self._channels.values(), {})[name].key
        self._tares[key] = sorted(tares, key=lambda tare: tare.from_utc_ns)

    def add_events(self, lines: Iterable[LogLine]) -> None:
        self._events += (replace_fields(line, time_ns=line.time_ns // 1000 * 1000) for line in lines)

    def _write_piece(self, events: list[LogLine]) -> None:
        samples = {key: merged(self._waiting.pop(key)) for key in list(self._waiting)}
        style = style_of(self._manifest(), [self._channels[key] for key in samples])
        write_piece(self._draft, self._pieces, MemoryPiece(self._pieces, samples, events, None).encode(style))
        self._waiting_count, self._pieces = 0, self._pieces + 1

    def _manifest(self) -> Manifest:
        layout = Layout(
            clock=_NO_CLOCK, boards=(), channels=(), valves=(), states=tuple(self.states), boot_state_id=0,
            state_channel="",
        )  # fmt: skip
        return Manifest(
            format=store.FORMAT,
            profile_name=self._profile_name,
            profile_digest="",
            simulated=self._simulated,
            started_ns=0,
            started_utc_ns=self._started_ns,
            layout=layout,
            checksums=store.checksums_of(self.files),
            source=self.source,
            imported_ns=self._last_ns - self._started_ns,
            imported_pieces=self._pieces,
        )

    def _finish(self) -> None:
        events = sorted(self._events, key=lambda line: line.time_ns)
        self._write_piece(events)
        manifest = self._manifest()
        write_channels(self._draft, list(self._channels.values()), self._tares)
        write_tables(self._draft, manifest, events)
        store.write_profile(self._draft, self.files)
        store.write_manifest(self._draft, manifest)
        describe(self._draft, self._description)
        with _one_at_a_time(self._draft.parent):
            self.path = find_import(self._data, self.source.id) or store.publish(self._draft, manifest)


@contextmanager
def _one_at_a_time(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def relabel(
    run: Path,
    names: Mapping[str, str],
    *,
    states: Sequence[StateLayout] | None = None,
    files: dict[str, bytes] | None = None,
    source: Source | None = None,
    profile_name: str | None = None,
) -> None:
    """Give an imported run's channels their roles, by component. No samples are rewritten."""
    manifest = store.read_manifest(run)
    if manifest.source is None:
        raise RunError(f"run {run.name} was recorded here, and keeps the names that it was recorded with")
    old = read_channels(run)
    channels = [
        replace(channel, name=name, role=name) if (name := names.get(channel.component)) else channel
        for channel in old.stored
    ]
    if len({channel.name for channel in channels}) < len(channels):
        raise RunError("those names would give two channels the same one")
    manifest = replace(
        manifest,
        layout=manifest.layout if states is None else replace(manifest.layout, states=tuple(states)),
        checksums=manifest.checksums | store.checksums_of(files or {}),
        source=source or manifest.source,
        profile_name=manifest.profile_name if profile_name is None else profile_name,
    )
    with store.writing(run):
        store.write_profile(run, files or {})
        write_channels(run, channels, {c.key: tares for c in old.stored if (tares := old.tares(c))})
        store.replace_file(run / "channels.parquet", encode_table(channels_table(channels)))
        store.write_manifest(run, manifest)
