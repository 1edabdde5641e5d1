"""The 36 cases that define the language, by number."""

import pytest

from hotfire.script.compiler import compile_script
from hotfire.script.faults import ScriptError
from hotfire.script.machine import Failed, Finished, GoTo, SetValve, Wait
from tests.script.stand import NAMES, effects, places

ACCEPTED = [
    (1, "open_valve(FUEL_VENT)\ndelay(0.25)\nclose_valve(FUEL_VENT)",
     [SetValve("fuel vent", True), Wait(0.25), SetValve("fuel vent", False), Finished()]),
    (2, "if pressure(FUEL_UPSTREAM) < 50:\n    open_valve(FUEL_UPSTREAM)",
     [SetValve("Fuel Upstream", True), Finished()]),
    (3, "while 1:\n    delay(2.)", [Wait(2.0)] * 100),
    # Ten tenths add up to just under 1, so there is an eleventh; then 1.1, 1.6, 2.1 and 2.6 are under 3.
    (4, "while elapsed() < 3:\n    if elapsed() < 1:\n        delay(0.1)\n    else:\n        delay(0.5)",
     [Wait(0.1)] * 11 + [Wait(0.5)] * 4 + [Finished()]),
    (5, "a = 8 - 3 - 1\nb = not a > 9 and 7\ndelay(a * b)", [Wait(4.0), Finished()]),
    (6, "transition_to(PRESS_STANDBY)\nopen_valve(OX_MAIN)", [GoTo("Press Standby")]),
    (7, "delay(2 - 2)", [Failed("the delay came to 0 s, and must be more than 0", 1)]),
    (8, "if 0:\n    n = 1\ndelay(n)", [Failed("n has no value: the line that sets it was skipped", 3)]),
    (9, "z = 0\nq = 4 / z", [Failed("division by zero", 2)]),
]  # fmt: skip

REFUSED = [
    (10, "# only a note", "E_EMPTY", 1, 1),
    (11, "if 1:\n\tdelay(1)", "E_TAB_INDENT", 2, 1),
    (12, "if 1:\n    if 1:\n            delay(1)", "E_BAD_INDENT_UNIT", 3, 13),
    (13, "if 1:\n    delay(1)\n  delay(2)", "E_BAD_DEDENT", 3, 3),
    (14, "delay(1)\n    delay(1)", "E_UNEXPECTED_INDENT", 2, 5),
    (15, 'open_valve("Ox Main")', "E_UNEXPECTED_CHAR", 1, 12),
    (15, "delay(.5)", "E_UNEXPECTED_CHAR", 1, 7),
    (15, "r = 7 % 2", "E_UNEXPECTED_CHAR", 1, 7),
    (16, "delay(5e2)", "E_BAD_NUMBER", 1, 7),
    (17, "while 1\n    delay(1)", "E_EXPECTED_COLON", 1, 8),
    (18, "if 1: delay(1)", "E_EXPECTED_NEWLINE", 1, 7),
    (19, "if 1:\ndelay(1)", "E_EXPECTED_BLOCK", 2, 1),
    (20, "n = 0\nn += 1", "E_EXPECTED_LPAREN", 2, 3),
    (20, "n = 0\nbreak", "E_EXPECTED_LPAREN", 2, 6),
    (20, "n = 0\npass", "E_EXPECTED_LPAREN", 2, 5),
    (21, "close_valve(OX_MAIN, FUEL_MAIN)", "E_EXPECTED_RPAREN", 1, 20),
    (22, "open_valve(3)", "E_EXPECTED_NAME", 1, 12),
    (23, "delay()", "E_EXPECTED_EXPR", 1, 7),
    (23, "n = +1", "E_EXPECTED_EXPR", 1, 5),
    (24, "sleep(1)", "E_UNKNOWN_CALL", 1, 1),
    (24, "n = abs(2)", "E_UNKNOWN_CALL", 1, 5),
    (25, "ok = 1 < elapsed() < 4", "E_CHAINED_COMPARISON", 1, 20),
    (26, "pressure(GN2_HIGH)", "E_CALL_NOT_A_STATEMENT", 1, 1),
    (26, "n = delay(1)", "E_CALL_NOT_A_STATEMENT", 1, 5),
    (27, "elapsed = 0", "E_ASSIGN_TO_CALL", 1, 1),
    (28, "delay(-0.5)", "E_DELAY_NOT_POSITIVE", 1, 7),
    (28, "delay((0))", "E_DELAY_NOT_POSITIVE", 1, 8),
    (29, "while 1:\n    if elapsed() > 2:\n        delay(1)", "E_LOOP_WITHOUT_DELAY", 1, 1),
    (30, "while True:\n    delay(1)", "E_VAR_USED_BEFORE_ASSIGN", 1, 7),
    (30, "n = n + 1", "E_VAR_USED_BEFORE_ASSIGN", 1, 5),
    (31, "n = 3 / 0.0", "E_DIVIDE_BY_ZERO_LITERAL", 1, 9),
    (32, "open_valve(ox_main)", "E_UNKNOWN_ACTUATOR", 1, 12),
    (32, "open_valve(GN2_HIGH)", "E_UNKNOWN_ACTUATOR", 1, 12),
    (33, "t = pressure(LOX_MID)", "E_UNKNOWN_SENSOR", 1, 14),
    (34, "transition_to(ABORT)", "E_UNKNOWN_STATE", 1, 15),
    (35, "transition_to(VENT)", "E_TRANSITION_NOT_ALLOWED", 1, 15),
    (36, "ready = 1", "E_VAR_SHADOWS_SLUG", 1, 1),
]

SAVED_AS = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n") + "\r\n",
    "cr": lambda text: text.replace("\n", "\r"),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize(("case", "text", "expected"), ACCEPTED, ids=[str(row[0]) for row in ACCEPTED])
def test_accepted(case, text, expected, save):
    assert effects(save(text)) == expected


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize(
    ("case", "text", "code", "line", "column"), REFUSED, ids=[str(row[0]) for row in REFUSED]
)
def test_refused(case, text, code, line, column, save):
    with pytest.raises(ScriptError) as refusal:
        compile_script(save(text), NAMES)
    assert places(save(text)) == [(code, line, column)]
    heading, shown, caret = refusal.value.render(save(text)).split("\n")
    assert heading.startswith(f"line {line}, column {column}: ")
    assert heading.endswith(f"({code})")
    assert shown == "    " + text.split("\n")[line - 1].replace("\t", " ")
    assert caret == "    " + " " * (column - 1) + "^"
