"""A script's text to a checked program."""

from hotfire.script.checks import check_literals, check_loops, check_variables
from hotfire.script.cursor import instruction
from hotfire.script.expressions import Code
from hotfire.script.faults import ScriptError
from hotfire.script.lexer import read_lines, tokenize
from hotfire.script.linker import Linker, Names
from hotfire.script.parser import Arm, If, Simple, Statement, While, parse
from hotfire.script.program import Op, Program

__all__ = ["Names", "compile_script"]


def compile_script(text: str, names: Names) -> Program:
    """Raises ScriptError: with the first fault if the text does not parse, else with every fault."""
    statements, count = parse(tokenize(read_lines(text)))
    code = _block(statements)
    linker = Linker(names)
    if faults := [
        *check_literals(code),
        *check_variables(code),
        *check_loops(statements),
        *linker.check(code),
    ]:
        raise ScriptError(faults)
    code = [linker.link(at) for at in code]
    return Program(
        statement_count=count,
        sensors=_named_by(code, "pressure"),
        valves=_named_by(code, "open_valve", "close_valve"),
        targets=_named_by(code, "transition_to"),
        code=tuple(code),
    )


def _named_by(code: Code, *ops: Op) -> tuple[str, ...]:
    return tuple(dict.fromkeys(at.name for at in code if at.op in ops))


def _block(statements: list[Statement]) -> Code:
    code: Code = []
    for statement in statements:
        match statement:
            case Simple():
                code += statement.code
            case If():
                code += _if(statement)
            case While():
                code += _while(statement.arm)
    return code


def _if(statement: If) -> Code:
    # Built from the last arm back, as each needs to know how much follows it.
    rest = _block(statement.otherwise)
    for arm in reversed(statement.arms):
        rest = [*_guarded(arm), instruction("jump", arm.keyword, skip=len(rest)), *rest]
    return rest


def _while(arm: Arm) -> Code:
    code = [instruction("loop", arm.keyword), *_guarded(arm)]
    return [*code, instruction("jump", arm.keyword, skip=-len(code) - 1)]


def _guarded(arm: Arm) -> Code:
    """A test and its block. A false test also skips the jump that the caller puts after them."""
    body = _block(arm.body)
    return [*arm.test, instruction("unless", arm.keyword, skip=len(body) + 1), *body]
