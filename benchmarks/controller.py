"""The thrust controller on seeded burns of an independent plant, beside on/off control and a tuned PI.

In each burn the solenoids' areas are off by up to 20 % and the injectors' by 5 %. Pressures have 1 psi of
noise and come in packets every 120 ms. The last line is JSON.
"""

import argparse
import json
import sys
from itertools import product
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent))

from hotfire.control.controller import Controller
from hotfire.journal.control import Step
from tests.control import plant, profiles

RATIO = 1.37
REFERENCES = {"constant": [(0, 6550), (6, 6550)], "curve": plant.THROTTLE_CURVE}
TUNING_SEEDS = range(1000, 1004)
PERIOD_S = plant.PERIOD_MS / 1000


class Baseline:
    """Holds each tank at the pressure that the nominal engine needs for the reference."""

    channels = ("Fuel Tank", "LOX Tank", "Chamber")

    def __init__(self, points):
        self.points = list(zip(*points, strict=True))
        self.recent = dict.fromkeys(self.channels, np.empty(0))

    def observe(self, channel, time_ns, psi):
        a_period = round(plant.SAMPLES * plant.PERIOD_MS / plant.PACKET_MS)
        self.recent[channel] = np.append(self.recent[channel], psi * plant.PSI + plant.ATMOSPHERE)[-a_period:]

    def pulsed(self, time_ns, on_ms):
        pass

    def needs(self, time_s, trim=1):
        """Tank pressures and volume flows."""
        chamber = trim * np.interp(time_s, *self.points) / (plant.CF * plant.THROAT)
        flows = chamber * plant.THROAT / plant.C_STAR * np.array([[1], [RATIO]]) / (1 + RATIO)
        tanks = chamber + (flows / plant.series(1)) ** 2 / (2 * plant.DENSITY)
        return tanks[:, 0], (flows / plant.DENSITY)[:, 0]


class OnOff(Baseline):
    """A pulse of a fixed length, whenever a tank's last reading is low."""

    def __init__(self, points, on_ms):
        super().__init__(points)
        self.on_ms = on_ms

    def step(self, now_ns, period_ns, entered_ns):
        wanted, _ = self.needs((period_ns - entered_ns) / 1e9)
        return Step(tuple(self.on_ms * int(self.recent[self.channels[i]][-1] < wanted[i]) for i in (0, 1)))


class Pi(Baseline):
    """Feeds forward the gas for the outflow and for the reference's slope. The gains follow the nominal
    ullage, a slow loop on chamber pressure trims the targets, and rounding is carried to the next pulse."""

    def __init__(self, points, kp, ki, trim_gain):
        super().__init__(points)
        self.kp, self.ki, self.trim_gain = kp, ki, trim_gain
        self.integral, self.carried_ms, self.trim = np.zeros(2), np.zeros(2), 1.0
        self.ullage = (plant.TANK - np.array([[7.0], [10.0]]) / plant.DENSITY)[:, 0]

    def step(self, now_ns, period_ns, entered_ns):
        time_s = (period_ns - entered_ns) / 1e9
        read_s = time_s - 0.18  # the middle of the readings
        if read_s > 0.5:
            thrust = self.recent["Chamber"].mean() * plant.CF * plant.THROAT
            self.trim += self.trim_gain * (1 - thrust / np.interp(read_s, *self.points))
        (start, flows), (end, _) = (self.needs(t, self.trim) for t in (time_s, time_s + PERIOD_S))
        self.ullage = self.ullage + flows * PERIOD_S
        error = self.needs(read_s, self.trim)[0] - [self.recent[name].mean() for name in self.channels[:2]]
        gas = start * flows * PERIOD_S + self.ullage * (end - start + self.kp * error) + self.integral
        wanted_ms = 1000 * gas / plant.RT / plant.gas_flow(plant.SOLENOID, 6.3e6, start) + self.carried_ms
        on_ms = np.clip(np.round(wanted_ms, -1), 0, 160)
        self.carried_ms = np.clip(wanted_ms - on_ms, -5, 5)
        self.integral = self.integral + self.ki * self.ullage * error * ((wanted_ms > 0) | (error > 0))
        return Step(tuple(int(ms) for ms in on_ms))


def score(points, makers, seeds):
    """For each maker of controllers, its figures over the same burns."""
    cases = [plant.scattered(seed, controller=make()) for make in makers for seed in seeds]
    result = plant.fire(cases)
    reference = np.interp(result.middles_s, *zip(*points, strict=True))
    thrust = plant.rms(result.errors_percent(result.thrust_n, reference))
    ratio = result.errors_percent(result.ratio, RATIO)
    return [
        {
            "thrust_worst": thrust[part].max(),
            "thrust_median": np.median(thrust[part]),
            "ratio_worst": plant.rms(ratio)[part].max(),
            "ratio_worst_period": abs(ratio[:, part]).max(),
            "violations": int((result.peak_pa[part] > plant.MEOP).sum()),
            "solve_ms": [ms for case in cases[part] for ms in case.solve_ms],
        }
        for part in (slice(i, i + len(seeds)) for i in range(0, len(cases), len(seeds)))
    ]


def tune(kind, points, grid):
    """The settings with the least thrust error in the worst of some other burns."""
    scores = score(points, [lambda each=each: kind(points, *each) for each in grid], TUNING_SEEDS)
    return min(zip(grid, scores, strict=True), key=lambda pair: pair[1]["thrust_worst"])[0]


def compare(title, points, burns):
    loaded = profiles.load(**profiles.with_curve(points))
    assert not profiles.about_the_controller(loaded), "the reference must be reachable"
    pulse = tune(OnOff, points, [(ms,) for ms in (20, 30, 40, 60, 100)])
    gains = tune(Pi, points, list(product((0.2, 0.35, 0.5, 0.7, 0.9), (0, 0.02, 0.06), (0.05, 0.15, 0.3))))
    makers = {
        "DDP": lambda: Controller(loaded.control),
        f"PI, gains {gains}": lambda: Pi(points, *gains),
        f"on/off, {pulse[0]} ms": lambda: OnOff(points, *pulse),
    }
    print(f"{f'{title}, {burns} burns':<32}thrust, % RMS    mixture ratio, worst %   burns")
    print(f"{'':<32}worst  median    RMS   in one period      over MEOP")
    scores = score(points, list(makers.values()), range(burns))
    for name, s in zip(makers, scores, strict=True):
        print(
            f"  {name:<29}{s['thrust_worst']:6.2f}{s['thrust_median']:8.2f}{s['ratio_worst']:7.2f}"
            f"{s['ratio_worst_period']:16.2f}{s['violations']:15}"
        )
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="20 burns of each reference, not 200")
    burns = 20 if parser.parse_args().quick else 200
    (constant, _, _), (curve, curve_pi, _) = (compare(*each, burns) for each in REFERENCES.items())
    p50, p99 = np.percentile(constant["solve_ms"] + curve["solve_ms"], [50, 99])
    figures = {
        "rms_percent_worst": constant["thrust_worst"],
        "curve_rms_percent_worst": curve["thrust_worst"],
        "curve_pi_rms_percent_worst": curve_pi["thrust_worst"],
        "mixture_ratio_percent_worst": max(constant["ratio_worst"], curve["ratio_worst"]),
        "limit_violations": constant["violations"] + curve["violations"],
        "solve_ms_p50": p50,
        "solve_ms_p99": p99,
    }
    targets = {
        "constant thrust within 1 %": constant["thrust_worst"] <= 1,
        "the curve within 2 %": curve["thrust_worst"] <= 2,
        "the curve closer than the PI": curve["thrust_worst"] < curve_pi["thrust_worst"],
        "mixture ratio within 5 %": figures["mixture_ratio_percent_worst"] <= 5,
        "no tank over MEOP": not figures["limit_violations"],
        "a step's p99 within 20 ms": p99 <= 20,
    }
    for target, is_met in targets.items():
        print(f"{target}: {'met' if is_met else 'MISSED'}")
    print(json.dumps({"burns": burns} | {name: round(value, 3) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
