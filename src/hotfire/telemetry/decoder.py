"""Records to timed, calibrated columns: the one path for the live console and for stored runs."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
from msgspec.structs import asdict

from hotfire.calibration.curve import Calibration
from hotfire.journal.records import (
    MS,
    SECOND,
    Calibrated,
    Entered,
    Moved,
    Published,
    Received,
    Record,
    Restated,
    Started,
)
from hotfire.profile.model import NO_BOARD, SERVED_TYPES, TimeSync
from hotfire.telemetry.board_decoder import BoardDecoder, ServedBoardDecoder
from hotfire.telemetry.computed import Computed, with_sources
from hotfire.telemetry.layout import Layout
from hotfire.telemetry.published import columns_in
from hotfire.telemetry.samples import Samples, in_order
from hotfire.telemetry.signals import signals_in


class Decoder:
    """Feed it a journal in order, in batches of any size. With `names`, it decodes only those channels."""

    def __init__(self, layout: Layout, names: Collection[str] | None = None) -> None:
        self._layout, self._names = layout, names
        self._valves = {valve.name: valve.channel for valve in layout.valves}
        self._boards: dict[int, BoardDecoder] = {}
        self._parts: defaultdict[str, list[Samples]] = defaultdict(list)
        self._levels: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
        sync = TimeSync(**asdict(layout.clock))
        wanted = [channel for channel in layout.channels if self._wants(channel.name)]
        self._computed = computed = Computed(with_sources(layout.channels, wanted))
        for board in layout.boards:
            channels = [channel for channel in wanted if channel.board == board.id]
            if board.id != NO_BOARD and (channels or board.id in computed.followed):
                kind = ServedBoardDecoder if board.type in SERVED_TYPES else BoardDecoder
                self._boards[board.id] = kind(board, sync, channels, computed)

    def feed(self, records: Iterable[Record]) -> dict[str, Samples]:
        """The samples in these records, for each channel that has any. A published one goes by its key."""
        return {name: in_order(samples) for name, samples in self.parts(records).items()}

    def parts(self, records: Iterable[Record]) -> dict[str, list[Samples]]:
        """The same, before they are joined and sorted."""
        self.take(records)
        for board in self._boards.values():
            board.convert(self._parts)
        return self._rest()

    def take(self, records: Iterable[Record]) -> None:
        """`feed` in two halves, for a caller that has other things to do between them. See `drain`."""
        boards = self._boards
        for record in records:
            if isinstance(record, Received):
                if board := boards.get(record.board):
                    board.receive(record)
                continue
            if isinstance(record, Published):
                self._take_rows(record)
                continue
            for calibration in calibrations_in(record):
                self._calibrate(calibration)
            for name, level in self._steps(record):
                if self._wants(name):
                    self._levels[name].append((record.time_ns, level))

    def drain(self) -> Iterator[tuple[str, Samples]]:
        """The samples of what has been taken, worked out a board at a time. A channel may come twice."""
        yield from ((name, in_order(parts)) for name, parts in self._rest().items())
        for board in self._boards.values():
            board.convert(self._parts)
            if self._parts:
                yield from ((name, in_order(parts)) for name, parts in self._rest().items())

    def take_missing(self) -> dict[int, int]:
        """By board, the change in its count of missing scans since this was last asked."""
        return {id_: missing for id_, board in self._boards.items() if (missing := board.take_missing())}

    def _take_rows(self, record: Published) -> None:
        rows = record.rows
        if any(self._wants(key) for component in rows.components for key, _ in component.channels()):
            times_ns = np.frombuffer(rows.times_ns, np.int64)
            arrivals_ns = np.full(len(times_ns), record.time_ns)
            for key, values in columns_in(rows):
                if self._wants(key):
                    self._parts[key].append(Samples(times_ns, values, values, arrivals_ns))

    def _calibrate(self, calibration: Calibration) -> None:
        for board in self._boards.values():
            if board.has(calibration.channel):
                board.convert(self._parts)  # what has come so far keeps the old curve
        self._computed.calibrate(calibration)

    def _rest(self) -> dict[str, list[Samples]]:
        """Hands over what has been converted, with the channels that are no board's."""
        into, self._parts = self._parts, defaultdict(list)
        for name, rows in self._computed.rows.items():
            times_ns, results, arrivals_ns = zip(*rows, strict=True)
            values = np.where(np.isfinite(results), results, np.nan)
            into[name].append(Samples(np.array(times_ns), values, values, np.array(arrivals_ns)))
        self._computed.rows.clear()
        for name, steps in self._levels.items():
            times, levels = zip(*steps, strict=True)
            steps_ns, values = np.array(times, np.int64), np.array(levels, np.float64)
            into[name].append(Samples(steps_ns, values, values, steps_ns))
        self._levels.clear()
        return into

    def _wants(self, name: str) -> bool:
        return self._names is None or name in self._names

    def _steps(self, record: Record) -> Sequence[tuple[str, float]]:
        """The channels that a record of the core's sets, and their new levels."""
        state = self._layout.state_channel
        match record:
            case Moved() if record.valve in self._valves:
                return [(self._valves[record.valve], int(record.open))]
            case Entered():
                return [(state, record.state_id)]
            case Restated():
                valves = [(self._valves[valve], int(is_open)) for valve, is_open in record.positions.items()]
                return [(state, record.state_id), *valves]
            case Started(same_run=False) | Started(checkpoint=None):
                # A core that resumes another state says so with an `Entered`.
                return [(state, self._layout.boot_state_id)]
        return signals_in(record) if self._layout.signals else []


def memory_ns(layout: Layout) -> int:
    """How far back a board's packets can bear on how its next one is decoded."""
    clock = layout.clock
    clock_ns = round((2 * clock.window_s + clock.max_plausible_gap_s + clock.max_batch_age_s) * SECOND)
    return clock_ns + max((board.settle_ms for board in layout.boards), default=0) * MS


def calibrations_in(record: Record) -> tuple[Calibration, ...]:
    """The calibrations that apply from a record on."""
    if isinstance(record, Calibrated):
        return (record.calibration,)
    return record.calibrations if isinstance(record, Restated) else ()
