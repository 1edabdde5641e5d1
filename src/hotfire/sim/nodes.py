"""The places of the plumbing, each of which has one pressure."""

from hotfire.profile import plumbing
from hotfire.profile.physics import BOTTLE_EXPONENT, GAS_K, GAS_RT
from hotfire.profile.pressure import AMBIENT_PA, absolute_pa
from hotfire.sim.fluids import AMBIENT_C, KELVIN, Fluid

_JUNCTION_M3 = 5e-6  # enough to trap a pressure, and too little to delay a flow


class Node:
    """Ambient or a supply, whose pressure never changes. The other kinds build on it."""

    fixed = True

    def __init__(self, pressure_pa: float = AMBIENT_PA, fluid: Fluid = None) -> None:
        self.pressure_pa = pressure_pa
        self.trial_pa = pressure_pa  # the solver's estimate for the end of the step
        self.fluid = fluid  # what flows out of it; of a tank, out of its bottom

    def stiffness(self, fluid: Fluid, entering: bool) -> float:
        """By how many pascals one kilogram of a fluid changes its pressure."""
        return 0.0

    @property
    def temperature_c(self) -> float:
        return self.fluid.temperature_c if self.fluid else AMBIENT_C


class Junction(Node):
    """Passes on whichever fluid it gets most of."""

    fixed = False

    def stiffness(self, fluid: Fluid, entering: bool) -> float:
        return GAS_RT / _JUNCTION_M3


class Chamber(Junction):
    def __init__(self, design: plumbing.Chamber) -> None:
        super().__init__()
        self.design = design
        self.lit = False

    @property
    def temperature_c(self) -> float:
        return self.design.temperature_c if self.lit else AMBIENT_C


class Bottle(Node):
    """Gas that cools as it expands."""

    fixed = False

    def __init__(self, design: plumbing.Bottle) -> None:
        super().__init__(absolute_pa(design.pressure_psi))
        self._start_pa = self.pressure_pa
        self._volume_m3 = design.volume_l / 1000

    def _cooling(self) -> float:
        return float((self.pressure_pa / self._start_pa) ** (1 - 1 / BOTTLE_EXPONENT))

    def stiffness(self, fluid: Fluid, entering: bool) -> float:
        return BOTTLE_EXPONENT * GAS_RT * self._cooling() / self._volume_m3

    @property
    def temperature_c(self) -> float:
        return GAS_K * self._cooling() - KELVIN


class Tank(Node):
    """Liquid under gas at a constant temperature."""

    fixed = False

    def __init__(self, design: plumbing.Tank, liquid: plumbing.Liquid) -> None:
        super().__init__(absolute_pa(design.pressure_psi))
        self._liquid = liquid
        self._volume_m3 = design.volume_l / 1000
        self._full_kg = design.full_kg
        self.liquid_kg = 0.0
        self.pour(design.start_kg)

    def pour(self, mass_kg: float) -> None:
        self.liquid_kg = min(max(self.liquid_kg + mass_kg, 0.0), self._full_kg)
        self.fluid = self._liquid if self.liquid_kg > 0 else None

    def stiffness(self, fluid: Fluid, entering: bool) -> float:
        ullage_m3 = self._volume_m3 - self.liquid_kg / self._liquid.density_kg_m3
        if fluid is None:
            return GAS_RT / ullage_m3
        if entering and self.liquid_kg >= self._full_kg:
            return 0.0  # it overflows
        return self.pressure_pa / (ullage_m3 * self._liquid.density_kg_m3)
