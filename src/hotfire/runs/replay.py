"""Giving a run's inputs to a new core, and comparing what it commands with what was recorded."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest

from hotfire.calibration.curve import Curve
from hotfire.core.stand import Core
from hotfire.journal import records
from hotfire.journal.records import BROADCAST, Input, Output, Record
from hotfire.profile.model import Profile
from hotfire.wire.codec import decode


@dataclass(frozen=True)
class Step:
    """One input and the outputs that were recorded for it."""

    number: int
    input: Input
    outputs: list[Output]
    is_last_of_core: bool  # so a crash may have cut its outputs short


@dataclass(frozen=True)
class Gap:
    number: int  # of the first record that is missing
    count: int
    time_ns: int  # of the record after them


@dataclass(frozen=True)
class Difference:
    number: int
    time_ns: int
    recorded: str
    replayed: str


@dataclass
class Comparison:
    inputs: int = 0
    datagrams: int = 0
    end: Gap | Difference | None = None  # what stopped it early


def steps(journal: Iterable[tuple[int, Record]]) -> Iterator[Step | Gap]:
    expected, start, input_, outputs = 0, 0, None, list[Output]()
    for number, record in journal:
        is_gap = number != expected
        if input_ and (is_gap or isinstance(record, Input)):
            yield Step(start, input_, outputs, is_gap or isinstance(record, records.Started))
            input_ = None
        if is_gap:
            yield Gap(expected, number - expected, record.time_ns)
        if isinstance(record, Input):
            start, input_, outputs = number, record, []
        else:
            outputs.append(record)
        expected = number + 1
    if input_:
        yield Step(start, input_, outputs, True)


def compare(
    journal: Iterable[tuple[int, Record]], profile: Profile, curves: Mapping[str, Curve]
) -> Comparison:
    comparison, core = Comparison(), Core(profile, curves)
    for step in steps(journal):
        if isinstance(step, Gap):
            comparison.end = step
            break
        if isinstance(step.input, records.Started):
            core = Core(profile, curves)
        comparison.end = _difference(step, _outputs(core, step, profile))
        if comparison.end:
            break
        comparison.inputs += 1
        comparison.datagrams += sum(isinstance(output, records.Sent) for output in step.outputs)
    return comparison


def _outputs(core: Core, step: Step, profile: Profile) -> list[Output]:
    if isinstance(step.input, records.Received) and step.input.board not in profile.boards:
        return []
    if step.is_last_of_core and not step.outputs:
        return []  # there is nothing to compare, and this input may be what crashed the core
    return core.step(step.input)


def _difference(step: Step, outputs: list[Output]) -> Difference | None:
    recorded, replayed = _commands(step.outputs), _commands(outputs)
    if step.is_last_of_core:
        del replayed[len(recorded) :]
    for was, now in zip_longest(recorded, replayed):
        if _essence(was) != _essence(now):
            return Difference(step.number, step.input.time_ns, _describe(was), _describe(now))
    return None


_Command = records.Entered | records.Moved | records.Sent


def _commands(outputs: list[Output]) -> list[_Command]:
    return [output for output in outputs if isinstance(output, _Command)]


def _essence(command: _Command | None) -> object:
    """A command without its wording, which may change from one release to the next."""
    match command:
        case records.Entered():
            return command.state
        case records.Moved():
            return command.valve, command.open
    return command


def _describe(command: _Command | None) -> str:
    match command:
        case records.Entered():
            return f"entered {command.state} ({command.cause})"
        case records.Moved():
            return f"{'opened' if command.open else 'closed'} {command.valve} ({command.cause})"
        case records.Sent():
            where = "every board" if command.board == BROADCAST else f"board {command.board}"
            return f"sent to {where}: {decode(command.data)}"
    return "nothing"
