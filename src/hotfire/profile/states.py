"""[[states]], with their columns and rows. Timers, scripts and locks are added to these drafts afterwards."""

from dataclasses import dataclass, field

from hotfire.profile.config import Table
from hotfire.profile.findings import Finding, Place, listing, show
from hotfire.profile.lookup import Namespace
from hotfire.profile.model import Hold, Move, Script, State
from hotfire.profile.schema import FireKeys, StateKeys
from hotfire.profile.state_tables import StateTables
from hotfire.profile.valves import Valves
from hotfire.wire.packets import EngineState

MAX_STATES = 100


@dataclass
class Draft:
    table: Table
    keys: StateKeys
    moves: dict[str, Move] = field(default_factory=dict)
    exits: tuple[str, ...] = ()
    hold: Hold | None = None
    script: Script | None = None
    reason: str | None = None  # why it is locked: the first of its locks

    @property
    def name(self) -> str:
        return self.keys.name

    @property
    def targets(self) -> tuple[str, ...]:
        """Where its timer or script may lead."""
        return (self.hold.then,) if self.hold else self.script.targets if self.script else ()

    def delay_ms(self, valve: str | None) -> int:
        return self.moves[valve].delay_ms if valve in self.moves else 0

    def lock(self, place: Place, message: str, fix: str) -> None:
        self.table.report.add(Finding("lock", *place, f"{show(self.name)} is locked: {message}", fix))
        self.reason = self.reason or reason_at(place, message)


@dataclass
class States:
    names: Namespace
    drafts: dict[str, Draft]
    boot: Draft
    burn: Draft | None
    flow: Draft | None
    fire_keys: FireKeys


def reason_at(place: Place, message: str) -> str:
    """A lock's message, as a refusal on one line."""
    return f"{message.splitlines()[0].rstrip('.')} ({place.file}:{place.line})"


def read_states(root: Table) -> States:
    names = Namespace("state", root.report)
    drafts = _read_drafts(root, names)
    if not drafts:
        fix = 'Add an entry for each state: the lines `[[states]]`, `id = 1` and `name = "Idle"`, and so on.'
        raise root.report.give_up(root.at("states"), "The profile has no usable [[states]].", fix)
    boots = [draft for draft in drafts.values() if draft.keys.is_boot]
    for extra in boots[1:]:
        message = f"The boot state is {show(boots[0].name)}, which comes first."
        root.report.warn(extra.table.at("is_boot"), message, extra.table.setting("is_boot", False))
    flows = [draft for draft in drafts.values() if draft.keys.is_flow]
    for extra in flows[1:]:
        message = f"[flow] times only the first flow state, {show(flows[0].name)}."
        extra.lock(extra.table.at("is_flow"), message, extra.table.setting("is_flow", False))

    fire = root.child("fire")
    fire_keys = fire.read(FireKeys)
    burn_name = names.find(fire_keys.state, fire.at("state"))
    if fire_keys.state and not names.get(fire_keys.state):
        message = f"There is no state {show(fire_keys.state)}, so the burn would have no timer."
        root.report.error(fire.at("state"), message, names.hint(fire_keys.state))
    boot = boots[0] if boots else min(drafts.values(), key=lambda draft: draft.keys.id)
    states = States(names, drafts, boot, drafts.get(burn_name or ""), next(iter(flows), None), fire_keys)
    _check_roles(states)
    return states


def fill_from_tables(states: States, tables: StateTables, valves: Valves) -> None:
    if grid := tables.transitions:
        for draft in states.drafts.values():
            draft.exits = tuple(to for to in states.drafts if grid.cells.get((draft.name, to)))
    if grid := tables.positions:
        for draft in states.drafts.values():
            _fill_column(draft, tables, valves)
            if valves.live and draft.name not in grid.columns:
                fix = f"Add a column {show(draft.name)}, with OPEN, CLOSE or a blank for each valve."
                draft.lock(grid.header, "it has no column, so entering it would move no valve.", fix)
        for name in valves.live:
            if name not in grid.rows:
                message = f"{show(name)} has no row in {grid.header.file}, so no state moves it."
                fix = "Add a row for it there, with OPEN or CLOSE under each state."
                states.boot.table.report.warn(valves.entries[name].place, message, fix)


def freeze(states: States) -> dict[str, State]:
    return {
        name: State(
            id=draft.keys.id,
            name=name,
            is_abort=draft.keys.is_abort,
            is_safing=draft.keys.is_safing,
            engine_state=_engine_state(draft, states),
            moves=tuple(draft.moves.values()),
            exits=draft.exits,
            hold=draft.hold,
            script=draft.script,
            script_file=draft.keys.script_file or None,
            lock=draft.reason,
            panel=_panel(draft.keys),
            lights=None if draft.keys.stacklight is None else tuple(draft.keys.stacklight),
        )
        for name, draft in states.drafts.items()
    }


def _read_drafts(root: Table, names: Namespace) -> dict[str, Draft]:
    drafts: dict[str, Draft] = {}
    by_id: dict[int, str] = {}
    by_panel: dict[tuple[int, int], str] = {}
    for table in root.array("states", MAX_STATES):
        keys = table.read_entry(StateKeys)
        if keys is None:
            # Its name stays known, so that what refers to it is not reported too.
            if "name" in table.data and "name" not in table.faulty:
                names.admit(table.data["name"])
        elif names.declare(keys.name, table.at("name")):
            drafts[keys.name] = Draft(table, keys)
            if by_id.setdefault(keys.id, keys.name) != keys.name:
                message = f"{show(by_id[keys.id])} and {show(keys.name)} both have the id {keys.id}."
                root.report.error(table.at("id"), message, "Give one an id that no other state has.")
            if (panel := _panel(keys)) and by_panel.setdefault(panel, keys.name) != keys.name:
                message = f"{show(by_panel[panel])} and {show(keys.name)} have one place on the panel."
                root.report.warn(table.at("panel_row"), message, "Change `panel_row` or `panel_col` in one.")
    return drafts


def _check_roles(states: States) -> None:
    """Refuse a state with two jobs whose rules contradict each other."""
    for draft in states.drafts.values():
        table = draft.table
        timed = {"the burn state": draft is states.burn, "the flow state": draft is states.flow}
        busy = {"an abort state": draft.keys.is_abort, "scripted": bool(draft.keys.script_file), **timed}
        for key, role, has_role, others in (
            ("is_boot", "the boot state", draft is states.boot, busy),
            ("is_abort", "an abort state", draft.keys.is_abort, timed),
            ("is_safing", "a safing state", draft.keys.is_safing, timed),
        ):
            if has_role and (clashes := [other for other, is_so in others.items() if is_so]):
                message = f"{show(draft.name)} cannot be both {role} and {clashes[0]}."
                table.report.error(table.at(key), message, f"Give `{key} = true` to another state instead.")


def _fill_column(draft: Draft, tables: StateTables, valves: Valves) -> None:
    assert tables.positions
    report, delays = draft.table.report, tables.delays_ms
    ignored = []
    for name, entry in valves.entries.items():
        position = tables.positions.cells.get((name, draft.name))
        delay_ms = delays.cells.get((name, draft.name), 0) if delays else 0
        if delay_ms and (position is None or draft.keys.is_abort):
            ignored.append(name)
            delay_ms = 0
        if position is None:
            continue
        if entry.board.board:
            draft.moves[name] = Move(name, position, delay_ms)
        elif entry.valve.level(position):
            board = entry.board
            message = f"it must power {show(name)}, whose board {show(board.key)} is disabled."
            draft.lock(tables.positions.at(name), message, board.table.setting("enabled", True))
    if ignored and delays:
        why = "an abort never waits" if draft.keys.is_abort else "its column leaves them blank"
        message = f"The delays of {listing(ignored)} in {show(draft.name)} are ignored, since {why}."
        report.warn(delays.at(ignored[0]), message, "Set those cells to 0.")


def _engine_state(draft: Draft, states: States) -> EngineState:
    def positions(state: Draft) -> dict[str, bool]:
        return {move.valve: move.open for move in state.moves.values()}

    if draft.keys.engine_state:
        return EngineState[draft.keys.engine_state.upper()]
    if draft is states.burn:
        return EngineState.FIRING
    boot = states.boot
    is_like_boot = draft.name in boot.exits and positions(draft) == positions(boot)
    return (
        EngineState.SAFE if draft is boot or draft.keys.is_abort or is_like_boot else EngineState.PRESSURIZING
    )


def _panel(keys: StateKeys) -> tuple[int, int] | None:
    return (keys.panel_row, keys.panel_col) if min(keys.panel_row, keys.panel_col) >= 0 else None
