"""Keeping long work out of the way of a burn."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from hotfire.services.burning import burning_stand

_LOOK_S = 0.1


class Holding:
    def __init__(self, tell: Callable[[str | None], None]) -> None:
        """`tell` is given the name of a stand that burns, and None when the work goes on."""
        self._tell = tell
        self._next_look_s = 0.0

    def hold(self) -> None:
        """Returns once no stand on this machine is in a burn. It is cheap enough to call at every step."""
        if time.monotonic() < self._next_look_s:
            return
        self._next_look_s = float("inf")  # a signal must not bring it here a second time
        try:
            if stand := burning_stand():
                self._tell(stand)
                while burning_stand():
                    time.sleep(_LOOK_S)
                self._tell(None)
        finally:
            self._next_look_s = time.monotonic() + _LOOK_S

    @contextmanager
    def anywhere(self) -> Iterator[None]:
        """Holds the main thread wherever it has got to, for work that has no place to call `hold`."""
        self.hold()
        before = signal.signal(signal.SIGVTALRM, lambda *_: self.hold())
        signal.siginterrupt(signal.SIGVTALRM, False)
        timer = signal.setitimer(signal.ITIMER_VIRTUAL, _LOOK_S / 2, _LOOK_S / 2)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, *timer)
            # One may be on its way still, and by default would end the process.
            signal.signal(signal.SIGVTALRM, before or signal.SIG_IGN)


def held_during_burns(tell: Callable[[str | None], None]) -> AbstractContextManager[None]:
    return Holding(tell).anywhere()
