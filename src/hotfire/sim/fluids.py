"""How nitrogen and liquids pass an orifice. Quantities are SI, and pressures are absolute."""

from math import sqrt

from hotfire.profile.plumbing import Liquid

GAS_K = 293.0
KELVIN = 273.15
AMBIENT_C = GAS_K - KELVIN
GAS_RT = 296.8 * GAS_K  # pressure over density

_GAMMA = 1.4
_CHOKED_RATIO = 0.5283
_GAS_FACTOR = 2 * _GAMMA / ((_GAMMA - 1) * GAS_RT)

# A square root is infinitely steep at zero. Below this drop, flow is taken as proportional to it.
_LAMINAR_PA = 200.0

Fluid = Liquid | None  # None is nitrogen


def conductance(fluid: Fluid, area_m2: float, high_pa: float, low_pa: float) -> float:
    """The mass flow through an orifice, divided by the pressure drop across it."""
    drop_pa = max(high_pa - low_pa, _LAMINAR_PA)
    if fluid is not None:
        return area_m2 * sqrt(2 * fluid.density_kg_m3 / drop_pa)
    ratio = max(1 - drop_pa / high_pa, _CHOKED_RATIO)
    root = ratio ** (1 / _GAMMA)
    return area_m2 * high_pa * sqrt(_GAS_FACTOR * root * (root - ratio)) / drop_pa
