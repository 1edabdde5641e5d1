"""How nitrogen and liquids pass an orifice. Quantities are SI, and pressures are absolute."""

from math import sqrt

from hotfire.profile.physics import CHOKED_RATIO, GAMMA, GAS_FACTOR, GAS_K
from hotfire.profile.plumbing import Liquid

KELVIN = 273.15
AMBIENT_C = GAS_K - KELVIN


# A square root is infinitely steep at zero. Below this drop, flow is taken as proportional to it.
_LAMINAR_PA = 200.0

Fluid = Liquid | None  # None is nitrogen


def conductance(fluid: Fluid, area_m2: float, high_pa: float, low_pa: float) -> float:
    """The mass flow through an orifice, divided by the pressure drop across it."""
    drop_pa = max(high_pa - low_pa, _LAMINAR_PA)
    if fluid is not None:
        return area_m2 * sqrt(2 * fluid.density_kg_m3 / drop_pa)
    ratio = max(1 - drop_pa / high_pa, CHOKED_RATIO)
    root = ratio ** (1 / GAMMA)
    return area_m2 * high_pa * sqrt(GAS_FACTOR * root * (root - ratio)) / drop_pa
