"""Sensor types, derived channels, cold junctions and smoothing, as a profile gives them."""

import pytest

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.profile.rates import worst_delay
from tests.stands.small import redline
from tests.stands.streams import board, derived

GAP = """
[sensor_types.GAP]
encoding = "float32"
quantity = "distance"
unit = "mm"
valid = [0, 10]
conversion = [[3, 2], [1, 10]]
"""
DOUBLING = "".join(derived(f"D{n}", f"D{n + 1} + D{n + 1}") for n in range(30)) + derived("D30", "TANK")


def test_a_sensor_type_may_fall_and_gives_its_channels_all_they_need(bench):
    profile = bench.add(GAP + board("probes", "GAP", 82, ["Lift"])).profile()
    channel, curve = profile.channels["Lift"], datasheet_curves(profile)["Lift"]
    assert (channel.entity, channel.family, channel.quantity, channel.unit) == (
        "GAP2.CH1",
        "GAP",
        "distance",
        "mm",
    )
    assert (curve.low_code, curve.high_code, curve.value_at(2), curve.zero_is_failure) == (1, 3.5, 6, False)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (GAP + "rate = 5", "Did you mean `rate_hz`"),
        (GAP.replace('unit = "mm"', ""), "`unit` is missing"),
        (GAP.replace("float32", "double"), '"float32"'),
        (GAP.replace("[0, 10]", "[10, 0]"), "No value is in this range"),
        (GAP.replace("[1, 10]]", "[1, 10], [5, 4]]"), "does not go one way"),
        (GAP.replace("[1, 10]]", "[3, 10]]"), "does not go one way"),
        (GAP.replace("[1, 10]]", "[1, nan]]"), "pairs of a code and its value"),
        (GAP.replace("GAP", "pt"), "is taken"),
        (GAP.replace("GAP", "GAP2"), "1 to 16 letters"),
        (derived("X", "TANK - CHAMBR"), "TANK - CHAMBR\n           ^ Did you mean CHAMBER?"),
        (derived("X", "1 + Y") + derived("Y", "2 * X"), '"X" uses "Y" uses "X".\n    2 * X\n        ^'),
        (derived("X", "TANK CHAMBER"), "`_` for its spaces"),
        (derived("X", "TANK > 3"), "found `>`"),
        (derived("X", "TANK -"), "expected a value"),
        (derived("X", "min(TANK)"), "Write min(A, B)"),
        (derived("X", "pressure(TANK)"), "there is no pressure()"),
        (derived("X", "abs(" * 20 + "TANK" + ")" * 20), "nested more than 15"),
        (derived("X", "3"), "reads no channel"),
        (derived("X", " "), "reads no channel"),
        (derived("tank", "CHAMBER"), "is taken"),
        (derived("Tank!", "CHAMBER") + derived("X", "TANK"), "may mean any of"),
        (DOUBLING, "over 64 values"),
        (board("tc", "TC", 51, ["Wall"], cold_junction="Nowhere"), "measures nothing"),
        (board("tc", "TC", 51, ["Wall"], cold_junction="Wall"), "by itself"),
        (board("tc", "TC", 51, ["Wall"], cold_junction="Tank"), "by itself"),
        (board("a", "ENVIRONMENTAL", 25) + board("b", "ENVIRONMENTAL", 25), "share the id 25"),
        ("[smoothing_ms]\nTank = -1", "milliseconds"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_is_an_error_that_names_it(bench, text, words):
    bench.add(text).expect("error", words)


def test_a_redline_on_a_derived_channel_is_as_blind_as_its_inputs(bench):
    bench.add(derived("X", "TANK - PT1_CH3") + redline("X", above=5)).expect(
        "warning", '"PT1.CH3" is blind until it has been calibrated'
    )


def test_the_worst_delay_allows_for_the_slowest_input(bench):
    scales = board("scales", "LC", 41, ["A", "B"], voltage_reference=1)
    profile = bench.add(scales + derived("X", "A + B + TANK") + redline("X", above=5)).profile()
    assert worst_delay(profile, profile.redlines[-1]).total_ms == 800 + 120 + 10


def test_datasheet_is_another_word_for_physics(bench):
    channels = bench.swap('Tank = "physics"', 'Tank = "datasheet"').profile().channels
    assert [(channels[n].model, channels[n].role) for n in ("Tank", "PT1.CH3")] == [
        ("physics", "Tank"),
        ("cubic", None),
    ]
