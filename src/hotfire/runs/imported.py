"""Writing a run that has no journal, from another system's recording."""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace as replace_fields
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np
from msgspec.structs import replace

from hotfire.runs import store
from hotfire.runs.catalog import describe
from hotfire.runs.channels import Channels, RunChannel, Tare, read_channels, write_channels
from hotfire.runs.contents import style_of
from hotfire.runs.pieces import MemoryPiece, write_piece
from hotfire.runs.sealing import write_tables
from hotfire.runs.store import Manifest, RunError, Source
from hotfire.runs.stored_piece import stored_pieces
from hotfire.telemetry.events import LogLine
from hotfire.telemetry.layout import ClockLayout, Layout, StateLayout
from hotfire.telemetry.samples import Samples, merged

PIECE_SAMPLES = 1_000_000
_DRAFT = ".import"

_NO_CLOCK = ClockLayout(
    use_board_clock=False, window_s=0, max_plausible_gap_s=0, max_batch_age_s=0, resync_threshold_ms=0
)


class ImportedRun:
    """A context manager. The run appears at `path`, whole, when the block ends without an error.

    Where another process may be importing too, use it within `only_import`.
    """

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
            self._draft = store.new_draft(self._data, _DRAFT)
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
        self.path = store.publish(self._draft, manifest)


@contextmanager
def only_import(data: Path) -> Iterator[None]:
    """Waits for any other import into a data folder, and removes what a killed one has left."""
    runs = data / "runs"
    with store.writing(data):
        runs.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(runs, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        for draft in runs.glob(f"{_DRAFT}-*"):
            shutil.rmtree(draft, ignore_errors=True)
        yield
    finally:
        os.close(descriptor)


def relabel(
    run: Path,
    channels: Sequence[RunChannel],
    *,
    states: Sequence[StateLayout],
    events: Iterable[LogLine],
    files: dict[str, bytes],
    source: Source,
) -> None:
    """Put new names in an imported run. `channels` and `events` replace all that it has."""
    manifest, old = store.read_manifest(run), read_channels(run)
    if len({channel.name for channel in channels}) < len(channels):
        raise RunError("those names would give two channels the same one")
    manifest = replace(
        manifest,
        layout=replace(manifest.layout, states=tuple(states)),
        checksums=manifest.checksums | store.checksums_of(files),
        source=source,
    )
    lines = sorted(events, key=lambda line: line.time_ns)
    with store.writing(run):
        pieces, damage = stored_pieces(run, manifest.imported_pieces)
        if damage:
            raise RunError(f"run {run.name} is damaged, so it is left as it is: {damage[0]}")
        pieces[-1].replace_events(lines)
        write_channels(run, channels, {channel.key: old.tares(channel) for channel in old.stored})
        write_tables(run, manifest, lines)
        # Last, so that a renaming that is interrupted is done again when it is asked for again.
        store.write_profile(run, files)
        store.write_manifest(run, manifest)
