"""Runs the controller from the journal. `serve` and `rehearse` both use it."""

from collections.abc import Sequence
from itertools import groupby

from hotfire.control.controller import BlindError, Controller
from hotfire.journal.commands import Command, ControllerReady, Propose
from hotfire.journal.records import MS, SECOND, Calibrated, Entered, Moved, Pulsed, Record, Restated
from hotfire.telemetry.decoder import Decoder, calibrations_in
from hotfire.telemetry.layout import Layout

SENDER = "the thrust controller"
_LEAD_NS = 40 * MS
_READY_NS = SECOND
_NEWS = (Entered, Moved, Pulsed, Calibrated, Restated)


class Driver:
    """Each period is proposed twice: at once, which leaves a busy machine time, and with newer readings."""

    def __init__(self, controller: Controller, layout: Layout, started_ns: int) -> None:
        self._controller = controller
        self._decoder = Decoder(layout, controller.channels)
        self._calibrated = {channel.name: channel.curve.calibrated for channel in layout.channels}
        self._started_ns, self._entered_ns = started_ns, 0
        self._period_ns: int | None = None  # the next one's start
        self._steps_ns: list[int] = []
        self._ready_ns = 0

    @property
    def in_burn(self) -> bool:
        return self._period_ns is not None

    @property
    def deadline_ns(self) -> int:
        return min([self._ready_ns, *self._steps_ns])

    def feed(self, records: Sequence[Record]) -> None:
        """In the journal's order, so that the controller hears of a move after the samples before it."""
        for is_news, group in groupby(records, lambda record: isinstance(record, _NEWS)):
            batch = list(group)
            for name, samples in self._decoder.feed(batch).items():
                if self._calibrated[name]:
                    self._controller.observe(name, samples.time_ns, samples.value)
            for record in batch if is_news else ():
                self._take(record)

    def _take(self, record: Record) -> None:
        self._calibrated |= {each.channel: each.curve.calibrated for each in calibrations_in(record)}
        match record:
            case Entered():
                self._entered_ns = record.time_ns
            case Moved():
                self._controller.moved(record.valve, record.open, record.time_ns)
            case Restated():
                for valve, is_open in record.positions.items():
                    self._controller.moved(valve, is_open, record.time_ns)
            case Pulsed(time_ns, on_ms, _, _, next_ns):
                self._controller.pulsed(time_ns, on_ms)
                # However quickly it is restarted, a controller that died in a burn stays dead for that burn.
                self._period_ns = next_ns if self._entered_ns >= self._started_ns else None
                self._steps_ns = [] if self._period_ns is None else [time_ns, self._period_ns - _LEAD_NS]

    def tick(self, now_ns: int) -> Command | None:
        """What is due to be said to the core."""
        if self._period_ns is not None and self._steps_ns and now_ns >= self._steps_ns[0]:
            self._steps_ns = [due_ns for due_ns in self._steps_ns if due_ns > now_ns]
            self._ready_ns = now_ns + _READY_NS
            try:
                return Propose(
                    self._period_ns, self._controller.step(now_ns, self._period_ns, self._entered_ns)
                )
            except BlindError as error:
                return ControllerReady(str(error))
        if now_ns >= self._ready_ns:
            self._ready_ns = now_ns + _READY_NS
            return ControllerReady()
        return None
