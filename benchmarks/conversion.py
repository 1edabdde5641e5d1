"""Codes to values, for whole columns, beside the core's conversion of one code at a time."""

import sys
import time

import numpy as np
from msgspec.structs import replace

from hotfire.calibration.curve import Curve
from hotfire.calibration.datasheet import datasheet_curve
from hotfire.calibration.entry import Point, Sensor
from hotfire.calibration.fit import fit
from hotfire.profile import datasheets, model
from hotfire.profile.load import load_profile
from hotfire.sim.example import EXAMPLE
from hotfire.telemetry.conversion import compensate, convert

TARGET_M_PER_S = 20
COLUMN = 65_536
BASELINE_SAMPLES = 20_000


def datasheet(sheet) -> Curve:
    return datasheet_curve(
        model.Channel(name="x", entity="x", board=1, connector=1, unit="", datasheet=sheet)
    )


def fitted(profile, name, sheet) -> Curve:
    """Through eight points of a sensor that is a little bent."""
    sensor = Sensor(profile, replace(profile.channels["Chamber"], model=name, datasheet=sheet))
    points = [Point(sensor.datasheet.code_at(x), x + 1e-4 * x * x, time_s=0) for x in range(0, 400, 50)]
    return fit(sensor, replace(sensor.blank, points=tuple(points))).curve


def curves():
    yield "physics, PT", datasheet(datasheets.Ratiometric(1000))
    yield "physics, RTD", datasheet(datasheets.Rtd(2.5, 1000, 1000))
    yield "physics, thermocouple", datasheet(datasheets.Thermocouple(2.5))
    example = load_profile(EXAMPLE).profile
    for name in ("linear", "cubic", "robust", "blend"):
        yield f"{name}, PT", fitted(example, name, datasheets.Ratiometric(1000))
    yield "cubic, RTD", fitted(example, "cubic", datasheets.Rtd(2.5, 1000, 1000))


def signal(curve, count):
    """A noisy sweep of its whole range, with a failed read now and then."""
    chance = np.random.default_rng(0)
    sweep = 0.5 + 0.5 * np.sin(np.arange(count) / 5000) + chance.normal(0, 1e-3, count)
    codes = np.round(curve.low_code + sweep * (curve.high_code - curve.low_code))
    codes[::10_000] = 0
    return codes


def m_per_s(function, columns):
    """The best of three passes."""
    times_s = []
    for _ in range(3):
        start_s = time.perf_counter()
        for column in columns:
            function(column)
        times_s.append(time.perf_counter() - start_s)
    return sum(map(len, columns)) / min(times_s) / 1e6


def report(name, curve, count):
    junction_c = np.full(COLUMN, 22.0)

    def whole(column):
        return convert(curve, compensate(curve, column, junction_c) if "thermocouple" in name else column)

    codes = signal(curve, count * COLUMN)
    rate = m_per_s(whole, np.split(codes, count))
    baseline = m_per_s(lambda column: list(map(curve.value_at, column)), [codes[:BASELINE_SAMPLES].tolist()])
    verdict = "met" if rate >= TARGET_M_PER_S else "MISSED"
    print(
        f"{name:<22} {len(curve.codes):>3} points  {rate:6.1f} M samples/s  "
        f"(one at a time: {baseline:.2f})  >= {TARGET_M_PER_S}: {verdict}"
    )


def main():
    for name, curve in curves():
        report(name, curve, 16 if "--quick" in sys.argv else 160)


if __name__ == "__main__":
    main()
