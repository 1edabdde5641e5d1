"""A calibration as the core and a stored run know it: a monotone table from code to value."""

from bisect import bisect_right
from collections.abc import Sequence

from msgspec import Struct

from hotfire.wire.packets import MAX_DRIVE_UA, MIN_DRIVE_SPAN_UA, MIN_DRIVE_UA

IDEAL_DRIVE_UA = (4000, 20_000)
CLOSED_PERCENT, OPEN_PERCENT = 5, 95  # a ball valve between these is neither


class Curve(Struct, frozen=True, kw_only=True):
    """Straight between its points, and straight on beyond the two ends."""

    codes: tuple[float, ...]  # at least two, rising
    values: tuple[float, ...]  # all rising, or for a sensor that is wired backwards all falling
    # A code outside these has no value. Past the end where values are highest it is above any limit, and
    # past the other it means a broken sensor.
    low_code: float
    high_code: float
    zero_is_failure: bool  # an ADC sends exactly 0 for a failed read
    calibrated: bool  # if not, its values are shown, marked, and are never acted on
    fitted: tuple[float, float] | None = None  # the codes that a fit's points span; beyond, it extrapolates
    zero_code: float | None = None  # to which a zero last moved it; a corrected curve is moved there too

    @property
    def rises(self) -> bool:
        return self.values[0] < self.values[-1]

    def value_at(self, code: float) -> float:
        return _interpolate(code, self.codes, self.values)

    def code_at(self, value: float) -> float:
        order = 1 if self.rises else -1
        return _interpolate(value, self.values[::order], self.codes[::order])


class Calibration(Struct, frozen=True, kw_only=True):
    """All that calibration says of one channel."""

    channel: str
    curve: Curve
    tare_code: float | None = None  # the code that is displayed as 0; it changes no value
    drive_ua: tuple[int, int] | None = None  # of the ball valve that it senses: closed, open


def current_problem(microamps: float) -> str | None:
    if MIN_DRIVE_UA <= microamps <= MAX_DRIVE_UA:
        return None
    return f"a drive current must be from {MIN_DRIVE_UA / 1000:g} to {MAX_DRIVE_UA / 1000:g} mA"


def drive_problem(closed_ua: float, open_ua: float) -> str | None:
    """Why a ball valve cannot be driven with these."""
    problem = current_problem(closed_ua) or current_problem(open_ua)
    if problem is None and open_ua - closed_ua < MIN_DRIVE_SPAN_UA:
        return f"the open current must be at least {MIN_DRIVE_SPAN_UA / 1000:g} mA above the closed one"
    return problem


def _interpolate(x: float, xs: Sequence[float], ys: Sequence[float]) -> float:
    i = bisect_right(xs, x, 1, len(xs) - 1)
    return ys[i - 1] + (x - xs[i - 1]) * (ys[i] - ys[i - 1]) / (xs[i] - xs[i - 1])
