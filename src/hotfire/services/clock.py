"""The one clock of a server's processes."""

import time

# Linux's CLOCK_MONOTONIC stands still while a laptop sleeps, and the boards do not.
_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def now_ns() -> int:
    return time.clock_gettime_ns(_CLOCK)
