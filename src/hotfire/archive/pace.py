"""Holding back during a burn, and telling how a copy goes."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LOOK_S = 0.1


class Pace:
    """It shows nothing. A subclass may, in the methods that are empty here."""

    def __init__(self, burning_stand: Callable[[], str | None] = lambda: None) -> None:
        self._burning_stand = burning_stand
        self._next_look_s = 0.0

    def say(self, text: str) -> None:
        pass

    def expect(self, size: int) -> None:
        """So many more bytes are to be copied."""

    def advance(self, size: int, is_sent: bool = True) -> None:
        """So many of them have been, now or by an earlier copy."""

    def spare_bytes(self) -> int:
        """What a copy must leave free on a disk."""
        return 0

    def hold(self) -> None:
        """Returns once no stand is in a burn."""
        if time.monotonic() < self._next_look_s:
            return
        self._next_look_s = float("inf")  # a signal must not bring it here a second time
        try:
            if stand := self._burning_stand():
                self.say(f"Holding back: {stand} is in a burn")
                while self._burning_stand():
                    time.sleep(_LOOK_S)
                self.say("Going on")
        finally:
            self._next_look_s = time.monotonic() + _LOOK_S

    @contextmanager
    def anywhere(self) -> Iterator[None]:
        """Holds the main thread wherever it is, for long work that has no place to call `hold`."""
        self.hold()
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        before = signal.signal(signal.SIGPROF, lambda *_: self.hold())
        signal.siginterrupt(signal.SIGPROF, False)
        timer = signal.setitimer(signal.ITIMER_PROF, _LOOK_S, _LOOK_S)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, *timer)
            # One may be on its way still, and by default would end the process.
            signal.signal(signal.SIGPROF, before or signal.SIG_IGN)
