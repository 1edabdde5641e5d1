"""Between the web process and the supervisor: an order to apply the draft, and the verdict on it.

Both are shared values, so the supervisor goes on whatever becomes of the process that asked.
"""

from pathlib import Path

from msgspec import Struct

from hotfire.editor.files import Edits, can_write
from hotfire.journal.records import SECOND
from hotfire.services.runtime import Runtime

ORDER_LASTS_NS = 30 * SECOND
COPIES = "profiles"  # in the data folder
_PACKAGE = Path(__file__).resolve().parents[1]


class Order(Struct, frozen=True):
    issued_ns: int  # also its identity
    operator: str
    # What the operator reviewed.
    revision: str
    digest: str


class Verdict(Struct, frozen=True):
    issued_ns: int
    refusal: str | None


def needs_copy(folder: Path, edits: Edits) -> bool:
    """Whether the edited profile is kept under the data folder, since its own must stay as it is."""
    return folder.is_relative_to(_PACKAGE) or not can_write(folder, edits)


class ApplyLink:
    def __init__(self, runtime: Runtime) -> None:
        self._order, self._verdict = runtime.slot("order"), runtime.slot("verdict")

    def place(self, order: Order) -> None:
        self._order.put(order)

    def answer(self, order: Order, refusal: str | None) -> None:
        self._verdict.put(Verdict(order.issued_ns, refusal))

    def verdict(self) -> Verdict | None:
        return self._verdict.get(Verdict)

    def open_order(self) -> Order | None:
        """One that has not been refused. If it has been carried out, this run is over."""
        order, verdict = self._order.get(Order), self.verdict()
        refused = order and verdict and verdict.issued_ns == order.issued_ns and verdict.refusal
        return None if refused else order
