"""Each kind of sensor's datasheet formula, as a curve.

Nothing is clamped. A code that a working sensor cannot give lies outside its curve's valid range, and so has
no value.
"""

import math
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import NamedTuple, assert_never

from hotfire.calibration.curve import Curve
from hotfire.profile import datasheets, model
from hotfire.script.formula import Formula

_ADC_SPAN = 2**31  # the code of an input equal to the reference
_UNSATURATED = (-_ADC_SPAN + 1, _ADC_SPAN - 2)
_ANY_NUMBER = (-1e30, 1e30)  # finite, so that it can be stored as JSON
_LIMITS = {"i": _UNSATURATED, "I": (0, 2**32 - 2), "f": _ANY_NUMBER}
_TOP_COUNT = 4095  # of the 12-bit converters
_T7_REACH = 1.01  # of an input's range; beyond, its amplifier may be saturated
_TABLE_ERROR_C = 0.02

# NIST ITS-90, type K: millivolts from °C, lowest power first.
_K_BELOW_ZERO = (
    0.0, 3.94501280250e-2, 2.36223735980e-5, -3.28589067840e-7, -4.99048287770e-9, -6.75090591730e-11,
    -5.74103274280e-13, -3.10888728940e-15, -1.04516093650e-17, -1.98892668780e-20, -1.63226974860e-23,
)  # fmt: skip
_K_ABOVE_ZERO = (
    -1.76004136860e-2, 3.89212049750e-2, 1.85587700320e-5, -9.94575928740e-8, 3.18409457190e-10,
    -5.60728448890e-13, 5.60750590590e-16, -3.20207200030e-19, 9.71511471520e-23, -1.21047212750e-26,
)  # fmt: skip


class _Table(NamedTuple):
    codes: tuple[float, ...]
    values: tuple[float, ...]
    valid: tuple[float, float]
    zero_is_failure: bool = True
    limits: tuple[float, float] = _UNSATURATED  # of the codes that can be sent


def datasheet_curves(profile: model.Profile) -> dict[str, Curve]:
    return {name: datasheet_curve(channel) for name, channel in profile.channels.items()}


def datasheet_curve(channel: model.Channel) -> Curve:
    table = _table(channel.datasheet)
    lacks_junction = isinstance(channel.datasheet, datasheets.Thermocouple) and channel.junction is None
    return Curve(
        codes=table.codes,
        values=table.values,
        low_code=max(table.valid[0], table.limits[0]),
        high_code=min(table.valid[1], table.limits[1]),
        zero_is_failure=table.zero_is_failure,
        calibrated=channel.model == "physics"
        and not lacks_junction
        and not datasheets.is_nominal(channel.datasheet),
    )


def _table(sheet: datasheets.Datasheet) -> _Table:  # noqa: C901 (one case for each kind of sensor)
    match sheet:
        case datasheets.Ratiometric():
            # 10 % to 90 % of the supply, and valid for 5 % of full scale beyond each end.
            return _line(_ADC_SPAN, (0.1, 0.9), sheet.full_scale_psi, valid=(0.06, 0.94))
        case datasheets.CurrentLoop():
            per_ma = sheet.sense_ohms / 1000 / sheet.reference_v * _ADC_SPAN
            return _line(per_ma, (4, 20), sheet.full_scale_psi, valid=(3.6, 20.5))
        case datasheets.LoadCell():
            per_mv_per_v = sheet.gain / 1000 * _ADC_SPAN
            span = (0, sheet.sensitivity_mv_per_v)
            return _line(per_mv_per_v, span, sheet.full_scale_kg, valid=(-math.inf, math.inf))
        case datasheets.Thermocouple():
            return _temperatures(_ADC_SPAN / 1000 / sheet.reference_v, _type_k_mv, -270, 1372)
        case datasheets.Rtd():
            at_r0 = sheet.r0_ohms * sheet.excitation_ua / 1e6 / sheet.reference_v * _ADC_SPAN
            return _temperatures(at_r0, _platinum_ratio, -200, 850)
        case datasheets.Encoder():
            return _line(1, (0, _TOP_COUNT + 1), 360, valid=(0, _TOP_COUNT))
        case datasheets.CoilCurrent():
            # The board sends volts, and 3.3 is its converter's top count. A coil that is off reads 0.
            saturated_v = 3.3 * (_TOP_COUNT - 0.5) / _TOP_COUNT
            return _line(1, (0, 1), 1, valid=(0, saturated_v))._replace(zero_is_failure=False)
        case datasheets.BallPosition():
            per_ma = _TOP_COUNT / 33
            return _line(per_ma, (4, 20), 100, valid=(2, (_TOP_COUNT - 0.5) / per_ma))
        case datasheets.Air() | datasheets.Publication() | Formula():
            return _Table((0.0, 1.0), (0.0, 1.0), _ANY_NUMBER, False, _ANY_NUMBER)
        case datasheets.AnalogInput():
            return _analog(sheet)
        case datasheets.SensorType():
            return _declared(sheet)
        case _:
            assert_never(sheet)


def _analog(sheet: datasheets.AnalogInput) -> _Table:
    """A T7's codes are microvolts, of which 0 is a true reading."""
    if sheet.kind == "CJC":
        return _Table((0.0, 1.0), (0.0, 1.0), sheet.span, False)
    if sheet.kind == "TC":
        table = _temperatures(1000, _type_k_mv, -270, 1372)
    elif sheet.kind == "RTD":
        table = _divided(*sheet.divider)
    else:
        low_v, high_v = sheet.sound_v or (-math.inf, math.inf)
        codes = tuple(volts * 1e6 for volts in sheet.signal_v)
        table = _Table(codes, tuple(map(float, sheet.span)), (low_v * 1e6, high_v * 1e6))
    most = _T7_REACH * sheet.range_v * 1e6
    return table._replace(zero_is_failure=False, limits=(-most, most))


@cache
def _divided(reference_v: float, r0_share: float) -> _Table:
    """An RTD above a fixed resistor, whose volts fall as it warms."""
    table = _temperatures(
        1e6, lambda celsius: reference_v / (1 + r0_share * _platinum_ratio(celsius)), -200, 850
    )
    return _Table(table.codes[::-1], table.values[::-1], (table.codes[-1], table.codes[0]))


def _declared(sheet: datasheets.SensorType) -> _Table:
    codes, values = zip(*sheet.points, strict=True)
    curve = Curve(codes=codes, values=values, low_code=0, high_code=0, zero_is_failure=False, calibrated=True)
    low, high = sorted(map(curve.code_at, sheet.valid))
    return _Table(codes, values, (low, high), sheet.zero_is_failure, _LIMITS[sheet.encoding])


def _line(per_signal: float, span: tuple[float, float], top: float, valid: tuple[float, float]) -> _Table:
    """A sensor whose signal crosses `span` as its value goes from 0 to `top`. `per_signal` is in codes."""
    codes = (float(span[0] * per_signal), float(span[1] * per_signal))
    return _Table(codes, (0.0, float(top)), (valid[0] * per_signal, valid[1] * per_signal))


def _temperatures(per_signal: float, signal: Callable[[float], float], low_c: int, high_c: int) -> _Table:
    knots_c = _knots_c(signal, low_c, high_c)
    codes = tuple(signal(celsius) * per_signal for celsius in knots_c)
    return _Table(codes, knots_c, (codes[0], codes[-1]))


@cache
def _knots_c(signal: Callable[[float], float], low_c: int, high_c: int) -> tuple[float, ...]:
    """Temperatures so close together that a straight line between two follows the standard."""

    def after(start: float, end: float) -> list[float]:
        middle = (start + end) / 2
        read = start + (end - start) * (signal(middle) - signal(start)) / (signal(end) - signal(start))
        return [end] if abs(read - middle) <= _TABLE_ERROR_C else after(start, middle) + after(middle, end)

    # Short first steps, since an S-shaped stretch would pass a test at its middle.
    steps = map(float, [*range(low_c, high_c, 30), high_c])
    return (float(low_c), *(knot for start, end in pairwise(steps) for knot in after(start, end)))


def _type_k_mv(celsius: float) -> float:
    if celsius < 0:
        return sum(factor * celsius**power for power, factor in enumerate(_K_BELOW_ZERO))
    bump = 0.1185976 * math.exp(-1.183432e-4 * (celsius - 126.9686) ** 2)
    return bump + sum(factor * celsius**power for power, factor in enumerate(_K_ABOVE_ZERO))


def _platinum_ratio(celsius: float) -> float:
    """R / R0 by the Callendar-Van Dusen equation of IEC 60751."""
    cold = -4.183e-12 * (celsius - 100) * celsius**3 if celsius < 0 else 0
    return 1 + 3.9083e-3 * celsius - 5.775e-7 * celsius**2 + cold
