"""The rules and limits of a script's text."""

import re
from pathlib import Path

import msgspec
import pytest

from hotfire.script.compiler import Names, compile_script
from hotfire.script.faults import ScriptError
from hotfire.script.lexer import tokenize
from hotfire.script.machine import Finished, GoTo, SetValve, Wait
from hotfire.script.parser import parse
from hotfire.script.program import Program
from tests.script.stand import NAMES, effects, faults, places

MANUAL = Path(__file__).parents[2] / "docs" / "scripts.md"


def nested_blocks(depth):
    return "".join(" " * level + "if 1:\n" for level in range(depth)) + " " * depth + "delay(1)"


def variables(count):
    return "".join(f"v{n} = 1\nv{n} = 2\n" for n in range(count)) + "delay(1)"


@pytest.mark.parametrize(
    ("script_of", "limit", "fault"),
    [
        (lambda n: "delay(1)\n#".ljust(n, "x"), 4096, ("E_PROGRAM_TOO_LARGE", 2, 4088)),
        (lambda n: "delay(1)\r\n#".ljust(n + 1, "x"), 4096, ("E_PROGRAM_TOO_LARGE", 2, 4088)),
        (lambda n: "delay(1)\n#" + "°" * n, 2043, ("E_PROGRAM_TOO_LARGE", 2, 2045)),  # two bytes each
        (lambda n: "delay(1)" + "\n" * (n - 1), 200, ("E_TOO_MANY_LINES", 201, 1)),
        (nested_blocks, 8, ("E_TOO_DEEP", 9, 9)),
        (variables, 32, ("E_TOO_MANY_VARIABLES", 65, 1)),
        (lambda n: "delay(" + "(" * n + "1" + ")" * n + ")", 15, ("E_EXPR_TOO_DEEP", 1, 22)),
        (lambda n: "if 1:\n" + " " * n + "delay(1)", 8, ("E_BAD_INDENT_UNIT", 2, 10)),
        (lambda n: "delay(1" + "0" * n + " > 0)", 308, ("E_BAD_NUMBER", 1, 7)),
    ],
)
def test_a_script_runs_at_a_limit_and_is_refused_past_it(script_of, limit, fault):
    assert effects(script_of(limit)) == [Wait(1), Finished()]
    assert places(script_of(limit + 1)) == [fault]


def test_the_statement_limit():
    """In a whole script the line limit comes first."""
    assert parse(tokenize(["n=1"] * 500))[1] == 500
    with pytest.raises(ScriptError, match=r"line 501, column 1: .*E_TOO_MANY_STATEMENTS"):
        parse(tokenize(["n=1"] * 501))
    assert places("n=1\n" * 501) == [("E_TOO_MANY_LINES", 201, 1)]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("delay(" + "-" * 4000 + "1)", 1),
        ("n = 1\ndelay(" + "-" * 4000 + "n)", 1),
        ("delay(" + "not " * 1000 + "7)", 1),
        ("delay(" + "1+" * 2000 + "1)", 2001),
        ("delay(" + "(1)+" * 1000 + "1)", 1001),
        ("delay(" + "0 or " * 800 + "7)", 1),
        ("if 0:\n n=1\n" + "elif 0:\n n=1\n" * 98 + "else:\n delay(3)", 3),
    ],
    ids=range(7),
)
def test_long_chains_are_not_deep(text, seconds):
    assert effects(text) == [Wait(seconds), Finished()]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", ("E_EMPTY", 1, 1)),
        ("delay(1)\t# note", ("E_TAB_INDENT", 1, 9)),
        ("delay(1)\n\t\n", ("E_TAB_INDENT", 2, 1)),
        ("if 1:\n    n = 1\n  \tn = 2", ("E_TAB_INDENT", 3, 3)),
        ("delay(1\N{NO-BREAK SPACE})", ("E_UNEXPECTED_CHAR", 1, 8)),
        ("delay(\N{ARABIC-INDIC DIGIT TWO})", ("E_UNEXPECTED_CHAR", 1, 7)),
        ("delay(\ud800)", ("E_UNEXPECTED_CHAR", 1, 7)),
        ("delay(1_000)", ("E_BAD_NUMBER", 1, 7)),
        ("delay(2s)", ("E_BAD_NUMBER", 1, 7)),
        ("delay(1.2.3)", ("E_BAD_NUMBER", 1, 7)),
        ("delay(0,5)", ("E_EXPECTED_RPAREN", 1, 8)),
        ("delay(1 +\n2)", ("E_EXPECTED_EXPR", 1, 10)),
        ("  delay(1)", ("E_UNEXPECTED_INDENT", 1, 3)),
        ("if 1:\n# nothing\n", ("E_EXPECTED_BLOCK", 1, 6)),
        ("while 0:\n  delay(1)\nelse:\n  delay(1)", ("E_EXPECTED_STATEMENT", 3, 1)),
        ("n = elapsed", ("E_EXPECTED_LPAREN", 1, 12)),
        ("n = elapsed(1)", ("E_EXPECTED_RPAREN", 1, 13)),
        ("n = 1 + not 1", ("E_EXPECTED_EXPR", 1, 9)),
        ("n = 1 / -(-(0))", ("E_DIVIDE_BY_ZERO_LITERAL", 1, 9)),
        ("delay(-(2))", ("E_DELAY_NOT_POSITIVE", 1, 7)),
        ("while 1:\n transition_to(PRESS_STANDBY)", ("E_LOOP_WITHOUT_DELAY", 1, 1)),
        ("while 1:\n while 1:\n  n = 1", ("E_LOOP_WITHOUT_DELAY", 2, 2)),
        ("if 1:\n n = 1\nelse:\n while 1:\n  n = 1", ("E_LOOP_WITHOUT_DELAY", 4, 2)),
        (
            "while 1:\n if 1:\n  delay(1)\n elif 1:\n  n = 1\n else:\n  delay(1)",
            ("E_LOOP_WITHOUT_DELAY", 1, 1),
        ),
        ("while n:\n n = 0\n delay(1)", ("E_VAR_USED_BEFORE_ASSIGN", 1, 7)),
        # A character or an indent comes before the grammar, and the grammar before names.
        ("delay(\nn = $", ("E_UNEXPECTED_CHAR", 2, 5)),
        ("if 1\n    n = 1\n  n = 2", ("E_BAD_DEDENT", 3, 3)),
        ("open_valve(NONE)\ndelay(\nsleep(1)", ("E_EXPECTED_EXPR", 2, 7)),
    ],
)
def test_refused(text, fault):
    assert places(text) == [fault]


def test_comments_hold_anything_and_do_not_affect_blocks():
    text = 'if 0:  # "20 °C"\t%\n\n# out\n         # in\n  delay(1)\n \n  delay(2)\ndelay(3)   \n'
    assert effects(text) == [Wait(3), Finished()]


def test_after_a_clean_parse_every_fault_is_listed_by_position():
    assert places("idle = pressure(NONE) / 0\nwhile n:\n open_valve(NONE)") == [
        ("E_VAR_SHADOWS_SLUG", 1, 1),
        ("E_UNKNOWN_SENSOR", 1, 17),
        ("E_DIVIDE_BY_ZERO_LITERAL", 1, 25),
        ("E_LOOP_WITHOUT_DELAY", 2, 1),
        ("E_VAR_USED_BEFORE_ASSIGN", 2, 7),
        ("E_UNKNOWN_ACTUATOR", 3, 13),
    ]


def test_the_caret_keeps_its_place_in_a_long_line_and_no_control_character_is_shown():
    text = "n = " + "1 + " * 500 + "$ # \x1b[2J" + "x" * 500
    _, shown, caret = faults(text)[0].render(text).split("\n")
    assert shown[caret.index("^")] == "$"
    assert shown.isprintable()
    assert len(shown) < 130


def test_a_program_lists_what_any_branch_names_and_survives_storage():
    text = (
        "if pressure(GN2_HIGH) > 1 or pressure(COPV_PT_R) > pressure(GN2_HIGH):\n open_valve(OX_MAIN)\n"
        "else:\n close_valve(FUEL_VENT)\n close_valve(OX_MAIN)\ntransition_to(PRESS_STANDBY)"
    )
    program = compile_script(text, NAMES)
    assert program.statement_count == 5
    assert program.sensors == ("GN2 High", "COPV-PT-R")
    assert program.valves == ("Ox Main", "fuel vent")
    assert program.targets == ("Press Standby",)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(program), type=Program) == program


def test_the_example_in_the_manual():
    text = re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    names = Names(["Fuel Press"], ["Fuel Tank"], ["Vent"], ["Vent"])
    pulse = [SetValve("Fuel Press", True), Wait(0.2), SetValve("Fuel Press", False), Wait(1)]
    rising = iter([0, 250, 420])
    assert effects(text, lambda sensor: next(rising), names) == [*pulse, *pulse, Finished()]
    assert effects(text, lambda sensor: 0, names) == [*pulse * 12, GoTo("Vent")]
