"""From a physical quantity to the code that a board sends.

This is each sensor's own physics. It shares nothing with `hotfire.calibration`, which goes the other way, so
that a mistake in either shows as a wrong reading.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from math import exp

from hotfire.profile import datasheets, model
from hotfire.sim.fluids import AMBIENT_C

SUPPLY_V = 5.0
INTERNAL_V = 2.5
_FULL_CODE = 2**31

# One ADC input: what gives the true value, what turns that into volts, and the noise in volts.
Input = tuple[Callable[[], float], Callable[[float], float], float]

# ITS-90, type K: millivolts against a junction at 0 °C, in rising powers of °C.
_K_BELOW_ZERO = (
    *(0.0, 3.9450128025e-2, 2.3622373598e-5, -3.2858906784e-7, -4.9904828777e-9, -6.7509059173e-11),
    *(-5.7410327428e-13, -3.1088872894e-15, -1.0451609365e-17, -1.9889266878e-20, -1.6322697486e-23),
)
_K_ABOVE_ZERO = (
    *(-1.7600413686e-2, 3.8921204975e-2, 1.8558770032e-5, -9.9457592874e-8, 3.1840945719e-10),
    *(-5.6072844889e-13, 5.6075059059e-16, -3.2020720003e-19, 9.7151147152e-23, -1.2104721275e-26),
)


@lru_cache(maxsize=32)
def _type_k_volts(celsius: float) -> float:
    terms = _K_ABOVE_ZERO if celsius > 0 else _K_BELOW_ZERO
    millivolts = sum(term * celsius**power for power, term in enumerate(terms))
    if celsius > 0:
        millivolts += 0.1185976 * exp(-1.183432e-4 * (celsius - 126.9686) ** 2)
    return millivolts / 1000


def _platinum_ratio(celsius: float) -> float:
    """Callendar-Van Dusen, IEC 60751."""
    cold = -4.183e-12 * (celsius - 100) * celsius**3 if celsius < 0 else 0.0
    return 1 + 3.9083e-3 * celsius - 5.775e-7 * celsius**2 + cold


def signal(sheet: datasheets.Datasheet, board: model.Board) -> tuple[Callable[[float], float], float]:
    """The volts at the ADC for a value in the channel's unit, and the standard deviation of their noise."""
    match sheet:
        case datasheets.Ratiometric(full_psi):
            return lambda psi: min(0.5 + 4 * psi / full_psi, SUPPLY_V), 1e-3
        case datasheets.CurrentLoop(full_psi, ohms):
            return lambda psi: (0.004 + 0.016 * psi / full_psi) * ohms, 2e-4
        case datasheets.LoadCell(full_kg, mv_per_v, gain):
            # The bridge is excited by the reference that the profile selects.
            full_v = mv_per_v / 1000 * gain * reference_v(board.reference)
            return lambda kg: full_v * kg / full_kg, 1e-4 * full_v
        case datasheets.Thermocouple(_, junction):
            # The connector is at the temperature that the profile says, or else at the air's.
            cold_c = AMBIENT_C if junction is None or junction.celsius is None else junction.celsius
            return lambda celsius: _type_k_volts(celsius) - _type_k_volts(cold_c), 2e-6
        case datasheets.Rtd(_, excitation_ua, r0_ohms):
            return lambda celsius: r0_ohms * _platinum_ratio(celsius) * excitation_ua * 1e-6, 5e-5
    raise ValueError(f"{sheet} is not read by an ADC")


def input_volts(sheet: datasheets.AnalogInput, value: float) -> float:
    """At a T7's terminals, which are as warm as the air."""
    if sheet.kind == "TC":
        return _type_k_volts(value) - _type_k_volts(AMBIENT_C)
    if sheet.kind == "RTD":
        supply_v, r0_share = sheet.divider
        return supply_v / (1 + r0_share * _platinum_ratio(value))
    (low, high), (low_v, high_v) = sheet.span, sheet.signal_v
    return low_v + (high_v - low_v) * (value - low) / (high - low)


def reference_v(reference: int) -> float:
    return SUPPLY_V if reference == 1 else INTERNAL_V


def adc_code(fraction: float) -> int:
    """Never 0, which means a failed read."""
    return max(-_FULL_CODE, min(round(fraction * _FULL_CODE), _FULL_CODE - 1)) or 1


def declared_code(sheet: datasheets.SensorType, value: float, gain: float) -> float:
    """The profile's conversion, backwards. `gain` is what a wrong reference does to an ADC's code."""
    pieces = list(pairwise(sorted(sheet.points, key=lambda point: point[1])))
    (code_a, a), (code_b, b) = next((piece for piece in pieces if value <= piece[1][1]), pieces[-1])
    code = code_a + (code_b - code_a) * (value - a) / (b - a)
    if sheet.encoding == "f":
        return max(-3e38, min(code, 3e38))
    if sheet.encoding == "I":
        return max(int(sheet.zero_is_failure), min(round(code), 2 * _FULL_CODE - 1))
    return adc_code(code * gain / _FULL_CODE)


def position_code(opening: float) -> float:
    """A ball valve's 4-20 mA feedback, on a 12-bit input that reads 33 mA at full scale."""
    return (4 + 16 * opening) / 33 * 4095
