"""Which stretches of a run's buffer are to become recordings."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hotfire.video.buffer import US

PART_US = 300 * US  # of a long Record, so that finishing one takes little time and disk
_FOR_EVER_US = 2**62

Label = Literal["record", "save", "burn", "abort", "crash"]


class Order(Struct, frozen=True):
    label: Label
    start_us: int
    end_us: int


class Plan(Struct, frozen=True):
    version: Literal[1]  # of this and of the segments beside it
    next_record: int = 0  # of the journal: those before it have been acted on
    orders: tuple[Order, ...] = ()
    recording_us: int | None = None  # when Record was pressed
    part_us: int = 0  # where its present part begins
    is_closed: bool = False  # nothing more will be ordered

    def wanted(self) -> list[tuple[int, int | None]]:
        spans: list[tuple[int, int | None]] = [(order.start_us, order.end_us) for order in self.orders]
        return spans if self.recording_us is None else [*spans, (self.part_us, None)]

    def record(self, now_us: int) -> "Plan":
        return replace(self, recording_us=now_us, part_us=now_us) if self.recording_us is None else self

    def stop(self, now_us: int) -> "Plan":
        if self.recording_us is None:
            return self
        return replace(self, recording_us=None, orders=(*self.orders, Order("record", self.part_us, now_us)))

    def roll(self, now_us: int) -> "Plan":
        if self.recording_us is None or now_us - self.part_us < PART_US:
            return self
        return replace(self.stop(now_us), recording_us=self.recording_us, part_us=now_us)

    def keep(self, order: Order) -> "Plan":
        """A burn and the abort that ends it make one recording, and so do Saves that are still waiting."""
        for other in self.orders:
            alike = {order.label, other.label} <= {"burn", "abort"} or order.label == other.label
            if alike and order.start_us <= other.end_us and not _is_long(other, order):
                label = other.label if other.label == "abort" else order.label
                joined = Order(label, min(other.start_us, order.start_us), max(other.end_us, order.end_us))
                return self.without(other).keep(joined)
        return replace(self, orders=(*self.orders, order))

    def close(self) -> "Plan":
        return replace(self.stop(_FOR_EVER_US), is_closed=True)

    def after_crash(self, last_us: int, before_us: int) -> "Plan":
        """Whatever ended the server may be on film, and a burn may have begun too late to be in the plan."""
        is_kept = any(end_us is None or end_us >= last_us for _, end_us in self.wanted())
        return (
            self
            if self.is_closed or is_kept
            else self.keep(Order("crash", last_us - before_us, _FOR_EVER_US))
        )

    def without(self, order: Order) -> "Plan":
        return replace(self, orders=tuple(other for other in self.orders if other != order))


def _is_long(first: Order, second: Order) -> bool:
    """Aborts that keep coming must not put off the first one's recording for ever."""
    return first.label != "save" and second.end_us - first.start_us > 2 * PART_US
