"""What is wrong with a script that parses, whatever the stand."""

from collections.abc import Iterator
from difflib import get_close_matches
from itertools import pairwise

from hotfire.script.expressions import Code
from hotfire.script.faults import Fault
from hotfire.script.parser import If, Simple, Statement, While
from hotfire.script.program import Instruction

MAX_VARIABLES = 32


def fault_at(at: Instruction, code: str, message: str, fix: str) -> Fault:
    return Fault(code, at.line, at.column, message, fix)


def check_literals(code: Code) -> Iterator[Fault]:
    # In postfix, a number just before an instruction is the whole of its last operand.
    for operand, user in pairwise(code):
        if operand.op != "number":
            continue
        if user.op == "delay" and operand.number <= 0:
            fix = "Give the seconds to wait, such as 0.5."
            yield fault_at(operand, "E_DELAY_NOT_POSITIVE", "a delay must be more than 0", fix)
        if user.op == "/" and operand.number == 0:
            yield fault_at(operand, "E_DIVIDE_BY_ZERO_LITERAL", "division by zero", "Change the divisor.")


def check_variables(code: Code) -> Iterator[Fault]:
    """The code is in the order of the text, but for an assignment, which follows its value."""
    assigned: set[str] = set()
    for at in code:
        if at.op == "load" and at.name not in assigned:
            message = f"{at.name} is read before any line sets it"
            yield fault_at(at, "E_VAR_USED_BEFORE_ASSIGN", message, _unset_fix(at.name, assigned))
        if at.op == "store" and at.name not in assigned:
            assigned.add(at.name)
            if len(assigned) == MAX_VARIABLES + 1:
                message = f"the script has more than {MAX_VARIABLES} variables"
                yield fault_at(at, "E_TOO_MANY_VARIABLES", message, "Reuse one that is no longer needed.")


def _unset_fix(name: str, assigned: set[str]) -> str:
    if name.lower() in ("true", "false"):
        return "Write 1 for true and 0 for false."
    if close := get_close_matches(name, assigned, n=1):
        return f"Did you mean {close[0]}?"
    if name.isupper():
        return f"To read a sensor, write pressure({name}). Set a variable on an earlier line."
    return f"Set it on an earlier line: {name} = 0."


def check_loops(body: list[Statement]) -> Iterator[Fault]:
    for statement in body:
        match statement:
            case While(arm):
                if not _waits(arm.body):
                    message = "this loop can go round without waiting"
                    fix = (
                        "Put a delay() directly in its block, or in every arm of an `if` that has an `else`."
                    )
                    yield Fault("E_LOOP_WITHOUT_DELAY", arm.keyword.line, arm.keyword.column, message, fix)
                yield from check_loops(arm.body)
            case If(arms, otherwise):
                for block in [*(arm.body for arm in arms), otherwise]:
                    yield from check_loops(block)


def _waits(body: list[Statement]) -> bool:
    return any(map(_is_wait, body))


def _is_wait(statement: Statement) -> bool:
    match statement:
        case Simple(code):
            return code[-1].op == "delay"
        case If(arms, otherwise):
            return _waits(otherwise) and all(_waits(arm.body) for arm in arms)
        case While():
            return True  # though it may never run; the machine's cap on loop tests ends such a spin
