"""What joins two places: an orifice or valve, a regulator, or the engine's nozzle."""

from typing import NamedTuple

from hotfire.profile.pressure import AMBIENT_PA
from hotfire.sim.fluids import Fluid, conductance
from hotfire.sim.nodes import Chamber, Node

_DROOP = 0.01  # a regulator is wide open when its outlet is this far under its setting


class Port(NamedTuple):
    node: Node
    is_top: bool = False  # of a tank, where there is only gas


class Link:
    """An orifice, or a valve if something changes its opening.

    `aim` makes it linear about the nodes' trial pressures: `fluid` goes from `source` to `sink` at
    `conductance` times the drop.
    """

    def __init__(self, inlet: Port, outlet: Port, area_m2: float, one_way: bool = False) -> None:
        self.inlet, self.outlet = inlet, outlet
        self.area_m2 = area_m2
        self.one_way = one_way
        self.opening = 1.0
        self.source, self.sink = inlet.node, outlet.node
        self.fluid: Fluid = None
        self.conductance = 0.0
        # While a regulator regulates: what its sink sees in place of the source's pressure, and what it
        # therefore takes from its source.
        self.held_pa: float | None = None
        self.drawn_kg_s = 0.0

    def aim(self) -> None:
        backwards = self.inlet.node.trial_pa < self.outlet.node.trial_pa
        (source, is_top), (sink, _) = (self.outlet, self.inlet) if backwards else (self.inlet, self.outlet)
        self.source, self.sink = source, sink
        self.fluid = None if is_top else source.fluid
        if backwards and self.one_way:
            self.conductance = 0.0
        else:
            area_m2 = self.area_m2 * self.opening
            self.conductance = conductance(self.fluid, area_m2, source.trial_pa, sink.trial_pa)

    def flow_kg_s(self) -> float:
        return self.conductance * ((self.held_pa or self.source.trial_pa) - self.sink.trial_pa)


class Regulator(Link):
    def __init__(self, inlet: Port, outlet: Port, area_m2: float, set_pa: float) -> None:
        super().__init__(inlet, outlet, area_m2, one_way=True)
        self._set_pa = set_pa
        self.failed_open = False

    def aim(self) -> None:
        super().aim()
        self.held_pa = None
        inlet_pa, outlet_pa = self.source.trial_pa, self.sink.trial_pa
        if self.failed_open or inlet_pa <= self._set_pa or not self.conductance:
            return
        if outlet_pa > self._set_pa:
            self.conductance = 0.0
        else:
            wide_open_kg_s = self.conductance * (inlet_pa - outlet_pa)
            self.conductance = wide_open_kg_s / max(self._set_pa - outlet_pa, _DROOP * self._set_pa)
            self.held_pa = self._set_pa
            self.drawn_kg_s = self.flow_kg_s()


class Nozzle(Link):
    """An orifice while the chamber is cold. Alight, it passes Pc At / c*."""

    def __init__(self, chamber: Chamber, ambient: Node) -> None:
        super().__init__(Port(chamber), Port(ambient), chamber.design.throat_mm2 * 1e-6)
        self._chamber = chamber

    def aim(self) -> None:
        super().aim()
        if self._chamber.lit:
            # Under two atmospheres the throat is not choked, and the flow tapers to nothing at one.
            ratio = max(self._chamber.trial_pa / AMBIENT_PA, 2.0)
            self.conductance = self.area_m2 / self._chamber.design.c_star_m_s * ratio / (ratio - 1)

    @property
    def thrust_n(self) -> float:
        pressure_pa = self._chamber.pressure_pa
        pushing_pa = min(pressure_pa, 2 * (pressure_pa - AMBIENT_PA))
        return self._chamber.design.thrust_coefficient * self.area_m2 * pushing_pa
