from contextlib import suppress
from math import isfinite

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from hotfire.script.compiler import compile_script
from hotfire.script.faults import ScriptError
from hotfire.script.machine import BUDGET, Failed, Finished, Machine, Pause, SetValve, Wait
from tests.script.stand import NAMES, effects
from tests.script.test_cases import ACCEPTED, REFUSED

PIECES = st.sampled_from(
    [
        *"()+-*/<>=:,#.\n\r\t 01n",
        *("if ", "elif ", "else", "while ", " and ", " or ", "not ", "\n    ", "==", "9" * 400),
        *("delay(", "open_valve(", "transition_to(", "pressure(", "elapsed()", "OX_MAIN", "GN2_HIGH"),
    ]
)


@st.composite
def damaged_cases(draw):
    text = draw(st.sampled_from([row[1] for row in ACCEPTED + REFUSED]))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(PIECES) + text[at + draw(st.integers(0, 3)) :]
    return text


@settings(max_examples=1000)
@given(st.text() | st.lists(PIECES).map("".join) | damaged_cases(), st.sampled_from([1, 1, 1, 50, 500]))
def test_any_text_runs_or_is_refused_at_a_place_in_it(text, copies):
    text *= copies
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    refusal = None
    try:
        machine = Machine(compile_script(text, NAMES))
    except ScriptError as error:
        refusal = error
    if refusal is None:
        assert all(machine.run(step, lambda sensor: 1.0) for step in range(20))
        return
    assert refusal.faults
    for fault in refusal.faults:
        assert 1 <= fault.line <= len(lines)
        assert 1 <= fault.column <= len(lines[fault.line - 1]) + 1
        assert [line.isprintable() for line in fault.render(text).split("\n")] == [True] * 3


# An expression is a leaf's text, (operator, operand) or (operator, left, right).
LEAVES = {"zero": 0.0, "1": 1.0, "2.": 2.0, "0.1": 0.1, "37.5": 37.5, "1" + "0" * 200: 1e200, "n": -3.0}
LEAVES |= {"pressure(COPV_PT_R)": 14.7, "elapsed()": 0.0}
BINDING = {"or": 1, "and": 2, **dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], 4)}
BINDING |= {"+": 5, "-": 5, "*": 6, "/": 6}
TREES = st.recursive(
    st.sampled_from(list(LEAVES)),
    lambda inner: (
        st.tuples(st.sampled_from(["not", "-"]), inner)
        | st.tuples(st.sampled_from(list(BINDING)), inner, inner)
        | st.tuples(st.sampled_from("+-*/"), inner, inner)
    ),
    max_leaves=10,
)


def spell(tree, context=0):
    """With only the parentheses that the grammar needs."""
    if isinstance(tree, str):
        return tree
    if len(tree) == 2:
        binding = 3 if tree[0] == "not" else 7
        text = f"{tree[0]} {spell(tree[1], binding)}"
    else:
        binding = BINDING[tree[0]]
        text = f"{spell(tree[1], binding + (binding == 4))} {tree[0]} {spell(tree[2], binding + 1)}"
    return f"({text})" if binding < context else text


def evaluate(tree):
    match tree:
        case str():
            return LEAVES[tree]
        case ("not", operand):
            return 0.0 if evaluate(operand) else 1.0
        case ("-", operand):
            return -evaluate(operand)
        case ("and", left, right):
            return 1.0 if evaluate(left) and evaluate(right) else 0.0
        case ("or", left, right):
            return 1.0 if evaluate(left) or evaluate(right) else 0.0
    sign, a, b = tree[0], evaluate(tree[1]), evaluate(tree[2])
    results = {"+": a + b, "-": a - b, "*": a * b, "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b}
    value = a / b if sign == "/" else float((results | {"==": a == b, "!=": a != b})[sign])
    if not isfinite(value):
        raise OverflowError
    return value


@settings(max_examples=500)
@given(TREES)
def test_expressions_agree_with_a_walk_of_their_tree(tree):
    # The expected value goes in as a reading, so the script compares it exactly.
    readings = {"COPV-PT-R": 14.7}
    with suppress(ArithmeticError):
        readings["GN2 High"] = evaluate(tree)
    text = f"n = -3\nzero = 0\nx = {spell(tree)}\nif x == pressure(GN2_HIGH):\n open_valve(OX_MAIN)"
    outcome = effects(text, readings.__getitem__)
    if "GN2 High" in readings:
        assert outcome == [SetValve("Ox Main", True), Finished()]
    else:
        assert [(type(effect), effect.line) for effect in outcome] == [(Failed, 3)]


def indent(block):
    return [" " + line for line in block]


SPIN = ["while 0:", " delay(1)"]
TESTS = st.sampled_from(["1", "1", "0", "n < 50", "pressure(GN2_HIGH)"])
SIMPLE = st.sampled_from(["n = n + 1", "open_valve(OX_MAIN)", "delay(1)", "n = " + "1+" * 250 + "1"])
BLOCKS = st.recursive(
    SIMPLE.map(lambda line: [line]),
    lambda inner: (
        st.builds(lambda first, second: first + second, inner, inner)
        | st.builds(lambda test, a, b: [f"if {test}:", *indent(a), "else:", *indent(b)], TESTS, inner, inner)
        | st.builds(lambda test, body: [f"while {test}:", *indent(body + SPIN)], TESTS, inner)
    ),
    max_leaves=6,
)


class CountedCode(tuple):
    fetched = 0

    def __getitem__(self, index):
        self.fetched += 1
        assert self.fetched <= BUDGET
        return super().__getitem__(index)


@given(BLOCKS)
def test_the_work_from_one_wait_or_pause_to_the_next_is_bounded(block):
    program = compile_script("\n".join(["n = 0", *block]), NAMES)
    code = CountedCode(program.code)
    machine = Machine(replace(program, code=code))
    code.fetched = 0
    for step in range(50):
        effect = machine.run(step, lambda sensor: 1.0)
        assert not isinstance(effect, Failed)
        if isinstance(effect, Wait | Pause):
            assert code.fetched > 0
            code.fetched = 0
