from math import inf, nan

import pytest

from hotfire.script.compiler import compile_script
from hotfire.script.machine import BUDGET, Failed, Finished, GoTo, Machine, Pause, SetValve, Wait
from tests.script.stand import NAMES, effects

HUGE = "1" + "0" * 308


def machine_for(text):
    return Machine(compile_script(text, NAMES))


def no_reading(sensor):
    return "stale"


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("2 + 3 * 4", 14),
        ("24 / 4 / 2", 3),
        ("5 - -2", 7),
        ("3 and 7", 1),
        ("0 or 7", 1),
        ("7 or 0 and 0", 1),
        ("1 + (not 1 == 2)", 2),
        ("1 + (0.1 + 0.2 == 0.3)", 1),
        ("1 + (0 and pressure(GN2_HIGH))", 1),
        ("5 or pressure(GN2_HIGH)", 1),
        ("0.001", 0.01),
        (HUGE, 3600),
    ],
    ids=lambda value: str(value)[:30],
)
def test_delay_of(expression, value):
    assert effects(f"delay({expression})", no_reading) == [Wait(value), Finished()]


@pytest.mark.parametrize(("n", "seconds"), [(0, 1), (1, 2), (2, 3), (3, 4)])
def test_only_the_first_true_arm_runs(n, seconds):
    text = f"n = {n}\nif n < 1:\n delay(1)\nelif n < 2:\n delay(2)\nelif n < 3:\n delay(3)\nelse:\n delay(4)"
    assert effects(text + "\ndelay(9)") == [Wait(seconds), Wait(9), Finished()]


@pytest.mark.parametrize(
    ("line", "reading", "reason"),
    [
        ("n = pressure(COPV_PT_R)", "stale", "COPV-PT-R has no reading: stale"),
        ("n = pressure(COPV_PT_R)", inf, "COPV-PT-R has no reading: out of range"),
        ("n = pressure(COPV_PT_R) < 5", nan, "COPV-PT-R has no reading: out of range"),
        ("n = 1 / pressure(COPV_PT_R)", -0.0, "division by zero"),
        ("delay(pressure(COPV_PT_R))", -2.5, "the delay came to -2.5 s, and must be more than 0"),
        (f"n = {HUGE} * 10 > 0", 0, "1e+308 * 10 is too large a number"),
        (f"n = {HUGE} / 0.1", 0, "1e+308 / 0.1 is too large a number"),
        (f"n = -{HUGE} - {HUGE}", 0, "-1e+308 - 1e+308 is too large a number"),
    ],
    ids=range(8),
)
def test_a_fault_ends_the_script_with_its_reason_and_line(line, reading, reason):
    assert effects(f"# note\n{line}\nopen_valve(OX_MAIN)", lambda sensor: reading) == [Failed(reason, 2)]


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("n = 1", Finished()),
        ("transition_to(PRESS_STANDBY)\nopen_valve(OX_MAIN)", GoTo("Press Standby")),
        ("n = 1 / (1 - 1)\nopen_valve(OX_MAIN)", Failed("division by zero", 1)),
    ],
)
def test_nothing_runs_after_the_end(text, ending):
    machine = machine_for(text)
    assert [machine.run(0, no_reading) for _ in range(3)] == [ending] * 3


def test_variables_start_afresh_on_each_entry():
    program = compile_script("if elapsed() < 1:\n n = 2\ndelay(n)", NAMES)
    assert Machine(program).run(0, no_reading) == Wait(2)
    assert isinstance(Machine(program).run(1, no_reading), Failed)


def test_the_line_is_that_of_the_last_effect():
    machine = machine_for("# note\nwhile 1:\n open_valve(OX_MAIN)\n\n delay(1)")
    lines = [machine.line]
    for _ in range(3):
        machine.run(0, no_reading)
        lines.append(machine.line)
    assert lines == [2, 3, 5, 3]


def test_a_million_loop_tests_are_allowed_and_no_more():
    # Each round tests both loops, and the outer is tested once more: 999,999 before line 6.
    spin = "n = 499999\nwhile n:\n n = n - 1\n while 0:\n  delay(1)\n"
    assert effects(spin + "while 0:\n delay(1)\nopen_valve(OX_MAIN)\nwhile 0:\n delay(1)") == [
        SetValve("Ox Main", True),
        Failed("its loops were tested more than 1,000,000 times", 9),
    ]


def test_a_long_sum_is_spread_over_several_calls():
    machine = machine_for("delay(" + "1+" * 1999 + "1)")  # 2000 numbers, 1999 additions and the delay
    pauses = 3999 // BUDGET
    assert [machine.run(0, no_reading) for _ in range(pauses + 1)] == [Pause()] * pauses + [Wait(2000)]


def test_a_spin_that_moves_valves_still_pauses():
    machine = machine_for("while 1:\n open_valve(OX_MAIN)\n while 0:\n  delay(1)")
    assert Pause() in [machine.run(0, no_reading) for _ in range(21)]
