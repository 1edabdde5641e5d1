"""A LOX/ethanol stand in steps of 1 ms, with its sensor board and its actuator firmware.

It shares no code with the controller's model or the simulator. Many burns run side by side: an array's last
axis is the burn, and a first axis of two is fuel, then LOX. Pressures are absolute.
"""

import time
from dataclasses import dataclass, field

import numpy as np

PSI, ATMOSPHERE = 6894.76, 101_325
MEOP = 650 * PSI + ATMOSPHERE
RT, GAMMA = 296.8 * 293, 1.4
DENSITY = np.array([[789.0], [1140.0]])
TANK = np.array([[11.109e-3], [17.474e-3]])
INJECTOR = np.array([[3.20e-5], [3.25e-5]])
LINE, SOLENOID, THROAT, C_STAR, CF = 5.04e-5, 3.25e-5, 1.765e-3, 1600, 1.54
BOTTLE_PA, BOTTLE_KG = 27.7e6, 27.7e6 * 4.5e-3 / RT

CHANNELS = ("Fuel Tank", "LOX Tank", "Fuel Feed", "LOX Feed", "Chamber", "Bottle")
PERIOD_MS, PASS_MS, PACKET_MS, SAMPLES, AHEAD_MS = 167, 10, 120, 9, 40
ENTERED_NS, MS = 10**12, 10**6
THROTTLE_CURVE = [(0, 6550), (2.5, 5650), (3.5, 5650), (4.5, 6600), (5, 6600), (6, 6250)]


@dataclass
class Case:
    controller: object = None
    seed: int = 0
    solenoids: tuple = (1, 1)  # these two are factors on the areas
    injectors: tuple = (1, 1)
    tanks_pa: tuple = (3.5e6, 3.8e6)
    loads_kg: tuple = (7.0, 10.0)
    regulator_pa: float = 6.3e6
    mains_ms: tuple = (0, np.inf)  # when they open and shut
    delay_ms: int = 1  # of each packet
    late_periods: int = 0  # of each command
    spoil: object = None  # from a channel, times in ms and readings, to the readings that are sent
    steps: list = field(default_factory=list)
    solve_ms: list = field(default_factory=list)


def scattered(seed, **more):
    chance = np.random.default_rng([seed, 1])
    return Case(
        seed=seed, solenoids=chance.uniform(0.8, 1.2, 2), injectors=chance.uniform(0.95, 1.05, 2), **more
    )


def gas_flow(area, high, low):
    r = np.clip(low / high, 0.5283, 1)
    return (
        area
        * high
        * np.sqrt(2 * GAMMA / ((GAMMA - 1) * RT) * (r ** (2 / GAMMA) - r ** ((GAMMA + 1) / GAMMA)))
    )


def chamber(tanks, areas):
    """The chamber pressure and the flows, by bisection."""
    low, width, k = np.zeros(tanks.shape[1]), tanks.max(axis=0), areas * np.sqrt(2 * DENSITY)
    for _ in range(18):
        width = width / 2
        middle = low + width
        flows = k * np.sqrt(np.maximum(tanks - middle, 0))
        low = low + width * (flows[0] + flows[1] > middle * (THROAT / C_STAR))
    return middle, flows


def series(injectors):
    return (LINE**-2 + (INJECTOR * injectors) ** -2) ** -0.5


class Plant:
    def __init__(self, cases):
        def gather(name):
            return np.array([getattr(case, name) for case in cases], float).T

        self.solenoids, self.areas = SOLENOID * gather("solenoids"), series(gather("injectors"))
        self.regulator, self.mains_ms = gather("regulator_pa"), gather("mains_ms")
        self.ullage = TANK - gather("loads_kg") / DENSITY
        self.gas = gather("tanks_pa") * self.ullage / RT
        self.bottle_kg = np.full(len(cases), BOTTLE_KG)

    def step(self, now_ms, opening):
        """Returns the pressures in the order of CHANNELS, then the thrust and the two flows."""
        tanks, bottle = self.gas * RT / self.ullage, BOTTLE_PA * (self.bottle_kg / BOTTLE_KG) ** 1.2
        flowing = (self.mains_ms[0] <= now_ms) & (now_ms < self.mains_ms[1]) & (self.ullage < TANK)
        pressure, flows = chamber(tanks, self.areas * flowing)
        gas = opening * gas_flow(self.solenoids, np.minimum(self.regulator, bottle), tanks)
        self.gas = self.gas + gas / 1000
        self.bottle_kg = self.bottle_kg - gas.sum(axis=0) / 1000
        self.ullage = self.ullage + flows / DENSITY / 1000
        feeds = tanks - (flows / LINE) ** 2 / (2 * DENSITY)
        return np.vstack(
            [tanks, feeds, np.maximum(pressure, ATMOSPHERE), bottle, CF * pressure * THROAT, flows]
        )


class Firmware:
    """Takes a command or moves a pin only on a pass of its loop. A command restarts the cycle, on first."""

    def __init__(self, phases_ms):
        self._phases_ms, count = phases_ms, len(phases_ms)
        self._waiting, self._is_new = np.zeros((2, count)), np.zeros(count, bool)
        self._duty, self._started_ms, self._pins = (
            np.zeros((2, count)),
            np.full(count, -1e6),
            np.zeros((2, count)),
        )

    def command(self, on_ms):
        self._waiting, self._is_new[:] = np.maximum(on_ms - 0.5, 0) / PERIOD_MS, True

    def pins(self, now_ms):
        passing = (now_ms - self._phases_ms) % PASS_MS == 0
        taking = passing & self._is_new
        self._duty = np.where(taking, self._waiting, self._duty)
        self._started_ms[taking], self._is_new[taking] = now_ms, False
        self._pins = np.where(passing, (now_ms - self._started_ms) / PERIOD_MS < self._duty, self._pins)
        return self._pins


@dataclass
class Result:
    """By period, then by burn."""

    thrust_n: np.ndarray
    ratio: np.ndarray
    tanks_pa: np.ndarray
    peak_pa: np.ndarray  # of either tank, by burn
    middles_s: np.ndarray

    def errors_percent(self, values, reference):
        """In each period from 1 s on."""
        late = self.middles_s - PERIOD_MS / 2000 >= 1
        return 100 * (values / np.broadcast_to(reference, late.shape)[:, None] - 1)[late]


def rms(errors):
    return np.sqrt(np.mean(errors**2, axis=0))


def fire(cases, periods=36, history_ms=700):
    """The burn state is entered at 0 ms. As in the core, the first period has both valves shut."""
    chances = [np.random.default_rng(case.seed) for case in cases]
    firmware = Firmware(np.array([chance.integers(PASS_MS) for chance in chances]))
    packet_ms = np.array(
        [chance.integers(PACKET_MS) + case.delay_ms for chance, case in zip(chances, cases, strict=True)]
    )
    plant, proposed, sent = Plant(cases), np.zeros((2, len(cases)), int), []
    log = np.empty((history_ms + periods * PERIOD_MS, 9, len(cases)))
    for row, now_ms in enumerate(range(-history_ms, periods * PERIOD_MS)):
        if now_ms >= 0 and now_ms % PERIOD_MS == 0:
            sent.append(proposed.copy())
            due = [len(sent) - 1 - case.late_periods for case in cases]
            firmware.command(np.array([sent[k][:, n] if k >= 0 else (0, 0) for n, k in enumerate(due)]).T)
            for case, on_ms in zip(cases, proposed.T.tolist(), strict=True):
                case.controller.pulsed(ENTERED_NS + now_ms * MS, tuple(on_ms))
        log[row] = plant.step(now_ms, firmware.pins(now_ms))
        for n in np.flatnonzero((now_ms - packet_ms) % PACKET_MS == 0):
            times_ms = now_ms - cases[n].delay_ms - np.arange(SAMPLES)[::-1] * PACKET_MS // SAMPLES
            if times_ms[0] >= -history_ms:
                _send(cases[n], chances[n], times_ms, log[times_ms + history_ms, :6, n])
        if now_ms >= 0 and (now_ms + AHEAD_MS) % PERIOD_MS == 0:
            for n, case in enumerate(cases):
                proposed[:, n] = _ask(case, ENTERED_NS + now_ms * MS)
    means = log[history_ms:].reshape(periods, PERIOD_MS, 9, -1).mean(axis=1)
    ratio = means[:, 8] / np.maximum(means[:, 7], 1e-9)
    middles_s = (np.arange(periods) + 0.5) * PERIOD_MS / 1000
    return Result(means[:, 6], ratio, means[:, :2], log[:, :2].max(axis=(0, 1)), middles_s)


def _send(case, chance, times_ms, pressures):
    readings = (pressures - ATMOSPHERE) / PSI + chance.normal(0, 1, pressures.shape)
    for channel, psi in zip(CHANNELS, readings.T, strict=True):
        if channel in case.controller.channels:
            sent = case.spoil(channel, times_ms, psi) if case.spoil else psi
            case.controller.observe(channel, ENTERED_NS + times_ms * MS, sent)


def _ask(case, now_ns):
    start = time.perf_counter()
    step = case.controller.step(now_ns, now_ns + AHEAD_MS * MS, ENTERED_NS)
    case.solve_ms.append(1000 * (time.perf_counter() - start))
    case.steps.append(step)
    return step.on_ms
