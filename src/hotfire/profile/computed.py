"""What is worked out from channels: thermocouples' cold junctions, [derived] channels and [smoothing_ms]."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from hotfire.profile.boards import BoardEntry
from hotfire.profile.channels import Channels
from hotfire.profile.config import Table
from hotfire.profile.datasheets import ColdJunction, Thermocouple
from hotfire.profile.findings import listing, show
from hotfire.profile.lookup import closest
from hotfire.profile.model import NO_BOARD, Board, Channel
from hotfire.profile.names import fold
from hotfire.profile.rates import hold_ms
from hotfire.profile.schema import DerivedKeys, Ms
from hotfire.script.faults import Fault, ScriptError
from hotfire.script.formula import Formula, Input, Step, parse_formula
from hotfire.script.program import Instruction
from hotfire.script.slugs import slug

# The core works every formula out for every sample, so these bound how long a packet can keep it busy.
MAX_DERIVED = 32
MAX_STEPS = 64
MAX_INPUTS = 8


def add_computed(
    root: Table, entries: list[BoardEntry], channels: Channels, publishers: Iterable[Board] = ()
) -> None:
    boards = {board.id: board for board in (*(entry.board for entry in entries), *publishers) if board}
    _Deriver(root, boards, channels).add_all()
    for entry in entries:
        if entry.board and (junction := _junction(entry, boards, channels)):
            for name, channel in channels.by_name.items():
                if channel.board == entry.id and isinstance(sheet := channel.datasheet, Thermocouple):
                    channels.by_name[name] = replace(channel, datasheet=replace(sheet, junction=junction))
    _add_smoothing(root.child("smoothing_ms"), channels)


def _junction(entry: BoardEntry, boards: Mapping[int, Board], channels: Channels) -> ColdJunction | None:
    written, report, place = entry.keys.cold_junction, entry.table.report, entry.table.at("cold_junction")
    if written is None:
        return None
    if entry.type != "TC":
        report.warn(place, "Only a thermocouple board has a cold junction.", "Remove it.")
    elif not isinstance(written, str):
        return ColdJunction(celsius=written)
    elif (channel := channels.find(written, place)) is None:
        problem, fix = channels.why_not(written)
        report.error(place, f"This cold junction measures nothing: {problem}.", fix)
    elif channel.unit != "°C" or channel.junction or isinstance(channel.datasheet, Thermocouple | Formula):
        fix = "Name an RTD or an environmental board's temperature, or give a number of °C."
        report.error(place, f"{show(channel.name)} does not measure a temperature by itself.", fix)
    else:
        return ColdJunction(channel=channel.name, hold_ms=hold_ms(boards[channel.board]))
    return None


def _add_smoothing(table: Table, channels: Channels) -> None:
    for written, time_ms in table.entries(Ms).items():
        if channel := channels.find(written, table.at(written)):
            channels.by_name[channel.name] = replace(channel, smoothing_ms=time_ms)
        else:
            problem, fix = channels.why_not(written)
            table.report.warn(table.at(written), f"{problem}, so this has no effect.", fix)


class _Draft(NamedTuple):
    table: Table
    keys: DerivedKeys
    text: str


class _BrokenInputError(Exception):
    """A derived channel uses one whose own fault has been reported."""


class _Deriver:
    def __init__(self, root: Table, boards: Mapping[int, Board], channels: Channels) -> None:
        self._boards, self._channels = boards, channels
        self._drafts: dict[str, _Draft] = {}
        self._terms: dict[str, list[Step | str] | None] = {}  # postfix, with each input as its name
        parent = root.child("derived")
        parent.refuse_past(len(parent.data), MAX_DERIVED, "derived channels")
        for name in parent.data:
            table = parent.child(name)
            if channels.find(name, table.at()):
                fix = "Rename one of them, by more than case and spaces."
                root.report.error(table.at(), f"The name {show(name)} is taken by another channel.", fix)
            elif keys := table.read_entry(DerivedKeys):
                self._drafts[name] = _Draft(table, keys, " ".join(keys.expression.split()))
        self._by_slug: dict[str, list[str]] = {}
        for name in [*channels.by_name, *self._drafts]:
            self._by_slug.setdefault(slug(name), []).append(name)

    def add_all(self) -> None:
        channels = self._channels
        for number, (name, draft) in enumerate(self._drafts.items(), 1):
            terms = self._expand(name, ())
            if terms is None:
                channels.absent[fold(name)] = "is a derived channel with a fault", "Mend that first."
            elif channels.names.declare(name, draft.table.at()):
                channels.roles.admit(name)
                channels.by_name[name] = self._channel(name, number, draft, terms)

    def _channel(self, name: str, number: int, draft: _Draft, terms: list[Step | str]) -> Channel:
        sources, keys = [self._channels.by_name[source] for source in _inputs(terms)], draft.keys
        inputs = tuple(Input(source.name, hold_ms(self._boards[source.board])) for source in sources)
        steps = [Step("input", float(_inputs(terms).index(t))) if isinstance(t, str) else t for t in terms]
        return Channel(
            name=name,
            entity=f"DERIVED.CH{number}",
            board=NO_BOARD,
            connector=number,
            unit=keys.unit,
            datasheet=Formula(draft.text, inputs, tuple(steps)),
            role=name,
            quantity=keys.quantity or next((c.quantity for c in sources if c.unit == keys.unit), ""),
        )

    def _expand(self, name: str, users: tuple[str, ...]) -> list[Step | str] | None:
        """Its terms, with other derived channels written out. None after an error."""
        if name not in self._terms:
            draft, terms = self._drafts[name], None
            try:
                terms = self._link(draft.text, (*users, name))
            except ScriptError as error:
                fault = error.faults[0]
                caret = fault.render(draft.text).partition("\n")[2]
                message = f"The expression of {show(name)} is wrong: {fault.message}.\n{caret}"
                draft.table.report.error(draft.table.at("expression"), message, fault.fix)
            except _BrokenInputError:
                pass
            self._terms[name] = terms
        return self._terms[name]

    def _link(self, text: str, path: tuple[str, ...]) -> list[Step | str]:
        terms: list[Step | str] = []
        for at in parse_formula(text) if text.partition("#")[0] else ():
            if at.op == "load":
                terms += self._load(at, path)
            else:
                terms.append(Step(at.name or at.op, at.number))
            if len(terms) > MAX_STEPS or len(_inputs(terms)) > MAX_INPUTS:
                message = f"written out, it has over {MAX_STEPS} values and operators, or {MAX_INPUTS} inputs"
                raise _error(at.column, message, "Shorten it.")
        if not _inputs(terms):
            raise _error(1, "it reads no channel", "Name at least one, as in FUEL_TANK - CHAMBER.")
        return terms

    def _load(self, at: Instruction, path: tuple[str, ...]) -> list[Step | str]:
        names = self._by_slug.get(slug(at.name), [])
        if not names:
            raise _error(at.column, f"there is no channel {at.name}", self._hint(at.name))
        if len(names) > 1:
            raise _error(at.column, f"{at.name} may mean any of {listing(names)}", "Rename one of them.")
        (name,) = names
        if name in path:
            cycle = " uses ".join(map(show, (*path[path.index(name) :], name)))
            raise _error(
                at.column, f"it goes round in a circle, since {cycle}", "Use measured channels here."
            )
        if name not in self._drafts:
            return [name]
        if terms := self._expand(name, path):
            return terms
        raise _BrokenInputError

    def _hint(self, written: str) -> str:
        for role, (reason, fix) in self._channels.absent.items():
            if slug(role) == slug(written):
                return f"It {reason}. {fix}"
        if guess := closest(written, self._by_slug):
            return f"Did you mean {guess}? If so, write that."
        return "Write a channel's name in capitals and with `_` for spaces and punctuation."


def _inputs(terms: list[Step | str]) -> list[str]:
    return list(dict.fromkeys(term for term in terms if isinstance(term, str)))


def _error(column: int, message: str, fix: str) -> ScriptError:
    return ScriptError([Fault("E_FORMULA", 1, column, message, fix)])
