"""Keeping long work out of the way of a burn."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hotfire.services.burning import burning_stand

_TURN_S = 0.2


@contextmanager
def held_during_burns(tell: Callable[[str | None], None]) -> Iterator[None]:
    """Stops the main thread, wherever it has got to, while a stand on this machine burns.

    `tell` is given the stand's name, and None when the work goes on.
    """

    def look(*_: object) -> None:
        if stand := burning_stand():
            tell(stand)
            while burning_stand():
                time.sleep(_TURN_S)
            tell(None)
        signal.setitimer(signal.ITIMER_VIRTUAL, _TURN_S)

    before = signal.signal(signal.SIGVTALRM, look)
    try:
        look()
        yield
    finally:
        signal.signal(signal.SIGVTALRM, signal.SIG_IGN)  # first, or it could set the timer again
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
