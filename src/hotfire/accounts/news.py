"""Lines for the run's timeline, rationed so that nobody can flood it or crowd out another's."""

from collections import Counter, deque

WINDOW_S = 60
MAX_LINES = 20  # of one person in a window
MAX_STRANGERS_LINES = 5  # of all strangers together
_STRANGERS = "a stranger"


class News:
    def __init__(self) -> None:
        self.lines: deque[tuple[str, str]] = deque(maxlen=500)  # who and what; the oldest gives way
        self._counts: Counter[str] = Counter()
        self._since_s = 0.0

    def tell(self, name: str | None, text: str) -> None:
        who = name or _STRANGERS
        self._counts[who] += 1
        if self._counts[who] <= _ration(who):
            self.lines.append((who, text))

    def turn(self, now_s: float) -> None:
        """Once a window is over, say how much was left out and start another."""
        if now_s < self._since_s + WINDOW_S:
            return
        for who, count in self._counts.items():
            if (more := count - _ration(who)) > 0:
                self.lines.append(
                    (who, f"{more} more sign-ins or refusals in the last minute are not listed")
                )
        self._counts.clear()
        self._since_s = now_s


def _ration(who: str) -> int:
    return MAX_STRANGERS_LINES if who == _STRANGERS else MAX_LINES
