import math
from itertools import pairwise
from typing import get_args

import pytest

from hotfire.calibration.datasheet import _type_k_mv, datasheet_curve, datasheet_curves
from hotfire.profile import datasheets
from hotfire.profile import model as m
from hotfire.script.formula import Formula
from tests.runs import bench

RATIOMETRIC = datasheets.Ratiometric(1000)
LOOP = datasheets.CurrentLoop(5000, 120, 2.5)
CELL = datasheets.LoadCell(300, 2, 32)
TC = datasheets.Thermocouple(2.5)
RTD = datasheets.Rtd(2.5, 1000, 1000)
ENCODER, COIL, BALL = datasheets.Encoder(), datasheets.CoilCurrent(), datasheets.BallPosition()
DECLARED = datasheets.SensorType(
    name="GAP", encoding="I", quantity="distance", unit="mm", valid=(0, 10), points=((0, 0), (4000, 10)),
    zero_is_failure=True, rate_hz=10, samples_per_packet=1,
)  # fmt: skip
SHEETS = (RATIOMETRIC, LOOP, CELL, TC, RTD, ENCODER, COIL, BALL)
PER_MA = 0.120 / 2.5 * 2**31


def curve_of(sheet):
    return datasheet_curve(m.Channel(name="x", entity="x", board=1, connector=1, unit="", datasheet=sheet))


def reading(sheet, code):
    curve = curve_of(sheet)
    valid = curve.low_code <= code <= curve.high_code and not (code == 0 and curve.zero_is_failure)
    return curve.value_at(code) if valid else None


@pytest.mark.parametrize(
    ("sheet", "code", "value"),
    [
        (RATIOMETRIC, 214748365, 0), (RATIOMETRIC, 1073741824, 500), (RATIOMETRIC, 1932735283, 1000),
        (LOOP, 412316860, 0), (LOOP, 1236950581, 2500), (LOOP, 2061584302, 5000), (LOOP, 415000000, 8.134),
        (CELL, -500000, -1.0914), (CELL, 1000000, 2.1828), (CELL, 68719477, 150),
        (ENCODER, 1024, 90), (COIL, 1.65, 1.65), (COIL, 0.0, 0), (BALL, 1489, 49.995),
        # Not clamped:
        (RATIOMETRIC, 0.0608 * 2**31, -49), (RATIOMETRIC, 0.9392 * 2**31, 1049),
        (LOOP, 3.68 * PER_MA, -100), (LOOP, 20.48 * PER_MA, 5150), (BALL, 355, -7.12), (BALL, 2482, 100.009),
    ],
)  # fmt: skip
def test_worked_examples(sheet, code, value):
    assert reading(sheet, code) == pytest.approx(value, abs=0.001)


@pytest.mark.parametrize(
    ("sheet", "code", "celsius"),
    [
        (TC, -5000000, -195.494), (TC, 3518437, 100.009), (TC, 17733060, 499.993),
        (RTD, 858993459, 0), (RTD, 944000000, 25.416), (RTD, 223700000, -182.476),
    ],
)  # fmt: skip
def test_worked_temperatures(sheet, code, celsius):
    assert reading(sheet, code) == pytest.approx(celsius, abs=0.05)


@pytest.mark.parametrize(
    ("sheet", "code"),
    [
        *((sheet, 0) for sheet in SHEETS if sheet != COIL),
        *((sheet, code) for sheet in SHEETS for code in (-(2**31), 2**31 - 1)),
        (RATIOMETRIC, 0.0592 * 2**31), (RATIOMETRIC, 0.9408 * 2**31),
        (LOOP, 3.59 * PER_MA), (LOOP, 20.51 * PER_MA), (datasheets.CurrentLoop(5000, 250, 2.5), 2**31 - 1),
        (TC, -6.5 / 2500 * 2**31), (TC, 55 / 2500 * 2**31), (RTD, 0.18 / 2.5 * 2**31),
        (ENCODER, 4096), (BALL, 248), (BALL, 4095), (COIL, -0.1), (COIL, 3.2999999523), (COIL, math.nan),
    ],
)  # fmt: skip
def test_what_a_working_sensor_cannot_send_has_no_value(sheet, code):
    assert reading(sheet, code) is None


@pytest.mark.parametrize(
    ("celsius", "mv"),
    [(-200, -5.891), (-100, -3.554), (25, 1.0), (100, 4.096), (400, 16.397), (1000, 41.276), (1372, 54.886)],
)
def test_type_k_agrees_with_the_nist_table(celsius, mv):
    assert curve_of(TC).code_at(celsius) / 2**31 * 2500 == pytest.approx(mv, abs=0.001)


def test_type_k_is_within_a_twentieth_of_a_degree_everywhere():
    curve = curve_of(TC)
    degrees = [tenths / 10 for tenths in range(-2700, 13721)]
    assert max(abs(curve.value_at(_type_k_mv(c) / 2500 * 2**31) - c) for c in degrees) < 0.05


def test_platinum_is_within_a_twentieth_of_a_degree_everywhere():
    curve = curve_of(datasheets.Rtd(2.5, 500, 100))
    for c in range(-200, 851):
        ohms = 100 * (1 + 3.9083e-3 * c - 5.775e-7 * c**2 - 4.183e-12 * (c - 100) * min(c, 0) ** 3)
        assert curve.value_at(ohms * 500e-6 / 2.5 * 2**31) == pytest.approx(c, abs=0.05)


def test_every_kind_has_a_rising_curve():
    sheets = (*SHEETS, datasheets.Air(), Formula("", (), ()), DECLARED, datasheets.Publication("x"))
    sheets += (datasheets.AnalogInput(ain=0, kind="PT", span=(0, 1000), signal_v=(0.5, 4.5)),)
    assert {type(sheet) for sheet in sheets} == set(get_args(datasheets.Datasheet))
    for curve in map(curve_of, sheets):
        assert all(a < b for points in (curve.codes, curve.values) for a, b in pairwise(points))


@pytest.mark.parametrize(("sheet", "code"), [(RATIOMETRIC, 901943133), (LOOP, 544258256)])
def test_the_code_for_400_psi(sheet, code):
    assert math.ceil(curve_of(sheet).code_at(400)) == code


def test_a_channel_that_wants_a_fit_is_not_calibrated():
    curves = datasheet_curves(bench.profile())
    assert {name for name, curve in curves.items() if not curve.calibrated} == {"Ox Tank"}
