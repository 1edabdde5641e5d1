"""The physical stand, which the boards drive and measure. Tests read the truth here."""

from collections.abc import Callable

from hotfire.journal.records import MS
from hotfire.profile.datasheets import SensorType
from hotfire.profile.model import Profile, Valve
from hotfire.profile.physics import GRAVITY_M_S2
from hotfire.profile.plumbing import CHAMBER, Plumbing
from hotfire.profile.pressure import gauge_psi
from hotfire.sim.fluids import AMBIENT_C
from hotfire.sim.network import STEP_MS, Network

_BALL_TRAVEL_MS = 1000
_OFFSET_SHARE = 0.2  # of full scale, for each share of error in a sensor's gain


class Mechanism:
    """A valve's moving part. Positions run from 0, shut, to 1, open."""

    def __init__(self, valve: Valve, travel_ms: int | None) -> None:
        if travel_ms is None:
            travel_ms = min(_BALL_TRAVEL_MS, valve.travel_ms // 2) if valve.is_ball else 0
        self._stride = STEP_MS / max(travel_ms, STEP_MS)
        self._normally_open = valve.normally_open
        self.position = self._goal = float(valve.normally_open)
        self.stuck = False

    def drive(self, energised: bool) -> None:
        self._goal = float(energised != self._normally_open)

    def aim(self, opening: float) -> None:
        self._goal = min(max(opening, 0), 1)

    def step(self) -> bool:
        """Returns whether it moved."""
        if self.stuck or self.position == self._goal:
            return False
        self.position = min(max(self._goal, self.position - self._stride), self.position + self._stride)
        return True


class Rig:
    def __init__(self, profile: Profile, plumbing: Plumbing | None, start_ns: int) -> None:
        self._profile = profile
        self._plumbing = plumbing = plumbing or Plumbing()
        self.network = Network(plumbing)
        self._stepped_ns = start_ns
        travels = {name: valve.travel_ms for name, valve in plumbing.valves.items()}
        self._valves = {name: Mechanism(valve, travels.get(name)) for name, valve in profile.valves.items()}
        self._wiring = {(valve.board, valve.channel): name for name, valve in profile.valves.items()}
        self._moving: dict[str, Mechanism] = {}
        self._igniter_is_dud = False
        self.sensor_errors: dict[str, float] = {}  # by channel, as a share
        for name in self._valves:
            self._follow(name)
        self._follow_igniter()

    def advance(self, now_ns: int) -> None:
        """Steps fall on a fixed grid, so the result does not depend on how often this is called."""
        steps = (now_ns - self._stepped_ns) // (STEP_MS * MS)
        self._stepped_ns += steps * STEP_MS * MS
        for _ in range(steps):
            if self._moving:
                self._moving = {name: valve for name, valve in self._moving.items() if valve.step()}
                for name in self._moving:
                    self._follow(name)
            elif self.network.at_rest:
                return
            self.network.step()

    def _follow(self, name: str) -> None:
        if name in self.network.valves:
            self.network.set_opening(name, self._valves[name].position)
        if self._plumbing.chamber and name == self._plumbing.chamber.igniter:
            self._follow_igniter()

    def _follow_igniter(self) -> None:
        if chamber := self._plumbing.chamber:
            on = chamber.igniter is None or (
                chamber.igniter in self._valves and self.position(chamber.igniter) == 1
            )
            self.network.set_spark(on and not self._igniter_is_dud)

    def valve_at(self, board: int, channel: int) -> Valve | None:
        name = self._wiring.get((board, channel))
        return None if name is None else self._profile.valves[name]

    def drive(self, board: int, channel: int, energised: bool) -> None:
        if name := self._wiring.get((board, channel)):
            self._valves[name].drive(energised)
            self._moving[name] = self._valves[name]

    def drive_current(self, board: int, channel: int, microamps: int) -> None:
        """A ball valve is shut at 4 mA and open at 20 mA."""
        if name := self._wiring.get((board, channel)):
            self._valves[name].aim((microamps - 4000) / 16_000)
            self._moving[name] = self._valves[name]

    def stick(self, valve: str, stuck: bool) -> None:
        self._valves[valve].stuck = stuck
        self._moving[valve] = self._valves[valve]

    def spoil_igniter(self, dud: bool) -> None:
        self._igniter_is_dud = dud
        self._follow_igniter()

    def position(self, valve: str) -> float:
        return self._valves[valve].position

    def sensor(self, name: str) -> Callable[[], float]:
        """Gives what a sensor feels: the truth, and its own error."""
        gauge, errors = self.gauge(name), self.sensor_errors
        offset = _OFFSET_SHARE * self._profile.channels[name].span[1]
        return lambda: (value := gauge()) + errors.get(name, 0) * (value + offset)

    def gauge(self, name: str) -> Callable[[], float]:
        """Gives the true value, in its unit, of what a pressure, load or temperature sensor measures."""
        unit, place, network = (
            self._profile.channels[name].unit,
            self._plumbing.sensors.get(name),
            self.network,
        )
        if place is None:
            low, high = self._profile.channels[name].span
            rest = AMBIENT_C if unit == "°C" else 0.0
            is_declared = isinstance(self._profile.channels[name].datasheet, SensorType)
            return lambda: (low + high) / 2 if is_declared and not low < rest < high else rest
        node = network.nodes[place]
        if unit == "psi":
            return lambda: gauge_psi(node.pressure_pa)
        if unit == "°C":
            return lambda: node.temperature_c
        if place == CHAMBER:
            return lambda: network.thrust_n / GRAVITY_M_S2
        return lambda: network.tanks[place].liquid_kg
