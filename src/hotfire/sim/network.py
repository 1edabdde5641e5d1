"""The plumbing in motion.

A step is backward Euler. With each link taken as linear, a node's new pressure is a weighted mean of its old
one and its neighbours' new ones, so no valve combination or size can make a pressure overshoot or
oscillate. The links are then aimed again at that result, until their flows agree with it.
"""

from hotfire.profile.plumbing import AMBIENT, CHAMBER, Orifice, Plumbing, node_of
from hotfire.profile.pressure import absolute_pa
from hotfire.sim.fluids import Fluid
from hotfire.sim.links import Link, Nozzle, Port, Regulator
from hotfire.sim.nodes import Bottle, Chamber, Junction, Node, Tank

STEP_MS = 5
_STEP_S = STEP_MS / 1000
_MAX_ROUNDS = 40  # what is left over after these, the next step takes up
_TOLERANCE = 0.02
_TRICKLE_KG_S = 1e-5
_STILL_PA = 0.5  # a step that changes no pressure by more has changed nothing


class Network:
    def __init__(self, plumbing: Plumbing) -> None:
        self.tanks = {name: Tank(t, plumbing.liquids[t.liquid]) for name, t in plumbing.tanks.items()}
        self.nodes: dict[str, Node] = {AMBIENT: Node(), **self.tanks}
        self.nodes |= {name: Bottle(bottle) for name, bottle in plumbing.bottles.items()}
        self.nodes |= {name: Junction() for name in plumbing.junctions}
        for name, supply in plumbing.supplies.items():
            liquid = plumbing.liquids[supply.liquid] if supply.liquid else None
            self.nodes[name] = Node(absolute_pa(supply.pressure_psi), liquid)
        self.chamber: Chamber | None = None
        self._nozzle: Nozzle | None = None
        if plumbing.chamber:
            self.chamber = self.nodes[CHAMBER] = Chamber(plumbing.chamber)
            self._nozzle = Nozzle(self.chamber, self.nodes[AMBIENT])
        self.valves = {name: self._link(valve) for name, valve in plumbing.valves.items()}
        self.orifices = {name: self._link(orifice) for name, orifice in plumbing.orifices.items()}
        self.regulators = {
            name: Regulator(self._port(r.inlet), self._port(r.to), r.cda_mm2 * 1e-6, absolute_pa(r.set_psi))
            for name, r in plumbing.regulators.items()
        }
        self._links = [*self.valves.values(), *self.orifices.values(), *self.regulators.values()]
        self._links += [self._nozzle] if self._nozzle else []
        for valve in self.valves.values():
            valve.opening = 0.0
        self._spark = False
        self.at_rest = False  # until something is changed, a step would do nothing

    def _port(self, place: str) -> Port:
        return Port(self.nodes[node_of(place)], place.endswith(".top"))

    def _link(self, orifice: Orifice) -> Link:
        return Link(
            self._port(orifice.inlet), self._port(orifice.to), orifice.cda_mm2 * 1e-6, orifice.is_one_way
        )

    def set_opening(self, valve: str, opening: float) -> None:
        self.valves[valve].opening = opening
        self.at_rest = False

    def set_spark(self, on: bool) -> None:
        self._spark = on
        self.at_rest = False

    def fail_regulator(self, name: str, failed: bool) -> None:
        self.regulators[name].failed_open = failed
        self.at_rest = False

    @property
    def thrust_n(self) -> float:
        return self._nozzle.thrust_n if self._nozzle else 0.0

    def step(self) -> None:
        links = [link for link in self._links if link.opening]
        for link in links:
            link.aim()
        for _ in range(_MAX_ROUNDS):
            _solve(links)
            flows = [(link, link.source, link.sink, link.fluid, link.flow_kg_s()) for link in links]
            _pass_on_fluids(flows)
            if _aim_again(flows):
                break
        moved = [self._take_pressures(), _pour(flows), self._burn(flows)]
        self.at_rest = not any(moved)

    def _take_pressures(self) -> bool:
        moved = False
        for node in self.nodes.values():
            moved = moved or abs(node.trial_pa - node.pressure_pa) > _STILL_PA
            node.pressure_pa = node.trial_pa
        return moved

    def _burn(self, flows: "list[_Flow]") -> bool:
        """A spark lights the chamber, which then burns for as long as it gets fuel and oxidiser."""
        chamber = self.chamber
        if chamber is None or not (chamber.lit or self._spark):
            return False
        kinds = {f.kind for _, _, sink, f, rate in flows if sink is chamber and f and rate > _TRICKLE_KG_S}
        was_lit, chamber.lit = chamber.lit, kinds >= {"fuel", "oxidiser"}
        return chamber.lit != was_lit


_Flow = tuple[Link, Node, Node, Fluid, float]  # from a source to a sink, in kg/s


class _Mean:
    """A node's new pressure is (known + the sum of w P over `others`) / (weight + the sum of w)."""

    __slots__ = ("known", "others", "weight")

    def __init__(self, old_pa: float) -> None:
        self.weight, self.known = 1.0, old_pa
        self.others: dict[Node, float] = {}

    def pull(self, weight: float, other: Node, held_pa: float | None = None) -> None:
        if held_pa or other.fixed:
            self.weight += weight
            self.known += weight * (held_pa or other.pressure_pa)
        else:
            self.others[other] = self.others.get(other, 0.0) + weight


def _means(links: list[Link]) -> dict[Node, _Mean]:
    means: dict[Node, _Mean] = {}
    for link in links:
        source, sink, kg_per_pa = link.source, link.sink, link.conductance * _STEP_S
        if not sink.fixed:
            mean = means.get(sink) or means.setdefault(sink, _Mean(sink.pressure_pa))
            mean.pull(kg_per_pa * sink.stiffness(link.fluid, True), source, link.held_pa)
        if not source.fixed:
            if link.held_pa:  # the same flow, over the whole drop
                kg_per_pa = link.drawn_kg_s * _STEP_S / (source.trial_pa - sink.trial_pa)
            mean = means.get(source) or means.setdefault(source, _Mean(source.pressure_pa))
            mean.pull(kg_per_pa * source.stiffness(link.fluid, False), sink)
    return means


def _solve(links: list[Link]) -> None:
    """Set the trial pressures, by Gaussian elimination in a form that never subtracts."""
    means = _means(links)
    eliminated = []
    while means:
        node, mean = means.popitem()
        total = mean.weight + sum(mean.others.values())
        eliminated.append((node, mean, total))
        for neighbour, theirs in means.items():
            if share := theirs.others.pop(node, 0.0) / total:
                theirs.weight += share * mean.weight
                theirs.known += share * mean.known
                for other, weight in mean.others.items():
                    if other is not neighbour:
                        theirs.pull(share * weight, other)
    for node, mean, total in reversed(eliminated):
        known = mean.known
        for other, weight in mean.others.items():
            known += weight * other.trial_pa
        node.trial_pa = known / total


def _pass_on_fluids(flows: list[_Flow]) -> None:
    greatest: dict[Node, float] = {}
    for _, _, sink, fluid, rate in flows:
        if rate > greatest.get(sink, _TRICKLE_KG_S) and isinstance(sink, Junction):
            greatest[sink], sink.fluid = rate, fluid


def _aim_again(flows: list[_Flow]) -> bool:
    """Returns whether every link's true flow at the trial pressures is the one that gave them."""
    agreed = True
    for link, source, _, _, rate in flows:
        imbalance = abs(link.drawn_kg_s - rate) if link.held_pa else 0.0
        link.aim()
        true_rate = link.flow_kg_s() if link.source is source else -link.flow_kg_s()
        if max(abs(true_rate - rate), imbalance) > _TOLERANCE * abs(rate) + _TRICKLE_KG_S:
            agreed = False
    return agreed


def _pour(flows: list[_Flow]) -> bool:
    moved = False
    for _, source, sink, fluid, rate in flows:
        if fluid is not None and abs(rate) > _TRICKLE_KG_S:
            for node, mass_kg in ((source, -rate * _STEP_S), (sink, rate * _STEP_S)):
                if isinstance(node, Tank):
                    before_kg = node.liquid_kg
                    node.pour(mass_kg)
                    moved = moved or node.liquid_kg != before_kg
    return moved
