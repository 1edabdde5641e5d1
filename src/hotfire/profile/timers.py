"""The burn timer, the flow-test hold and `hold_ms`. A state whose timer is faulty is locked."""

from msgspec.structs import replace

from hotfire.profile.config import Table
from hotfire.profile.findings import show
from hotfire.profile.model import Hold
from hotfire.profile.names import fold
from hotfire.profile.schema import MAX_MS, ControllerServiceKeys, FlowKeys
from hotfire.profile.state_tables import StateTables
from hotfire.profile.states import Draft, States
from hotfire.profile.valves import Valves

_SUGGESTED_MS = 1000


def add_timers(root: Table, states: States, tables: StateTables, valves: Valves) -> None:
    timers = _Timers(states, tables, valves)
    timers.add_burn(root.child("fire"), root.child("controller_service"))
    timers.add_flow(root.child("flow"))
    for draft in states.drafts.values():
        timers.add_plain(draft)
    timers.refuse_cycles()


class _Timers:
    def __init__(self, states: States, tables: StateTables, valves: Valves) -> None:
        self._states = states
        self._tables = tables
        self._valves = valves

    def add_burn(self, table: Table, controller_table: Table) -> None:
        controller = controller_table.read(ControllerServiceKeys)
        burn, keys = self._states.burn, self._states.fire_keys
        for draft in self._states.drafts.values():
            if fold(draft.name) == "fire" and draft is not burn:
                fix = table.setting("state", draft.name) + (" Or rename this state." if burn else "")
                if not keys.expiry_target:
                    fix += " " + self._target_fix(draft, table, "expiry_target")
                draft.lock(table.at("state"), "it has no burn timer, so nothing would end the burn.", fix)
        if burn is None:
            if keys.expiry_target and not self._states.names.get("fire") and not keys.state:
                message = "[fire] names no state, so no state has the burn timer."
                table.report.warn(table.at("state"), message, "Set `state` to the state that burns.")
            return
        duration_ms = controller.fire_duration_ms if keys.duration_ms is None else keys.duration_ms
        extended_ms = controller.fire_extended_ms if keys.extended_ms is None else keys.extended_ms
        if then := self._next_state(
            burn, table, "expiry_target", keys.expiry_target, "duration_ms", duration_ms
        ):
            max_ms = max(duration_ms, extended_ms)
            hold = Hold(
                kind="burn", duration_ms=duration_ms, then=then, max_ms=max_ms, extendable=extended_ms > 0
            )
            burn.hold = self._gated(burn, hold, table, keys.gate_actuator)

    def add_flow(self, table: Table) -> None:
        flow, keys = self._states.flow, table.read(FlowKeys)
        if flow is None:
            return
        if flow is self._states.burn:
            message = "it cannot be both the burn state and the flow state."
            flow.lock(flow.table.at("is_flow"), message, flow.table.setting("is_flow", False))
        elif then := self._next_state(
            flow, table, "return_target", keys.return_target, "duration_ms", keys.duration_ms
        ):
            max_ms = max(keys.duration_ms, keys.max_ms)
            hold = Hold(kind="flow", duration_ms=keys.duration_ms, then=then, max_ms=max_ms)
            flow.hold = self._gated(flow, hold, table, keys.gate_actuator)
            if keys.max_ms not in (0, max_ms):
                message = f"`max_ms` is under `duration_ms`, so a flow may last {max_ms} ms."
                table.report.warn(table.at("max_ms"), message, table.setting("max_ms", max_ms))

    def add_plain(self, draft: Draft) -> None:
        table, keys = draft.table, draft.keys
        if (keys.hold_ms is None and not keys.then) or table.faulty & {"hold_ms", "then"}:
            return
        conflicts = {
            "the boot state cannot be timed": draft is self._states.boot,
            "[fire] times the burn state": draft is self._states.burn,
            "[flow] times the flow state": draft is self._states.flow,
            "a scripted state is timed by `script_timeout_ms`": bool(keys.script_file),
        }
        if why := next((why for why, applies in conflicts.items() if applies), None):
            place = table.at("then" if keys.hold_ms is None else "hold_ms")
            draft.lock(place, f"{why}.", f"Remove `hold_ms` and `then` from {table.title}.")
            return
        hold_ms = keys.hold_ms or 0
        if then := self._next_state(draft, table, "then", keys.then, "hold_ms", hold_ms):
            draft.hold = Hold(duration_ms=hold_ms, then=then, max_ms=hold_ms)
            if keys.is_abort and not self._states.drafts[then].keys.is_abort:
                table.report.error(
                    table.at("then"),
                    f"Only an operator may end an abort, and {show(then)} is not an abort state.",
                    f"Remove `hold_ms` and `then`, or give {show(then)} `is_abort = true`.",
                )

    def refuse_cycles(self) -> None:
        drafts = self._states.drafts
        for draft in drafts.values():
            path = [draft.name]
            while (hold := drafts[path[-1]].hold) and len(set(path)) == len(path):
                path.append(hold.then)
            if len(path) > 1 and path[-1] == draft.name:
                message = f"These timers would run for ever: {' -> '.join(path)}."
                fix = "Make one of them lead to a state that has no timer."
                draft.table.report.error(draft.table.at("then"), message, fix)
                draft.hold = None

    def _next_state(
        self, draft: Draft, table: Table, key: str, written: str, duration_key: str, duration_ms: int
    ) -> str | None:
        """Where a timer leads; None, with a lock, if its target or its duration is faulty."""
        if not duration_ms:
            fix = table.setting(duration_key, _SUGGESTED_MS) + " Or as long as it should last."
            draft.lock(table.at(duration_key), f"its timer needs a `{duration_key}` above 0.", fix)
        name = self._states.names.find(written, table.at(key))
        if not written or name == draft.name:
            problem = "its timer leads back to itself." if written else f"its timer has no `{key}`."
            draft.lock(table.at(key), problem, self._target_fix(draft, table, key))
            return None
        if name is None:
            message = f"its timer leads to {show(written)}, which is no state."
            draft.lock(table.at(key), message, self._states.names.hint(written))
        if name not in self._states.drafts or not duration_ms:
            return None
        grid = self._tables.transitions
        if grid and name not in draft.exits and not self._states.drafts[name].keys.is_abort:
            table.report.warn(
                grid.at(draft.name),
                f"The timer of {show(draft.name)} leads to {show(name)}, though this table has no 1 there.",
                f"Put a 1 in the row {show(draft.name)}, under {show(name)}.",
            )
        return name

    def _target_fix(self, draft: Draft, table: Table, key: str) -> str:
        """Suggest the exit that opens the fewest valves."""
        exits = [self._states.drafts[name] for name in draft.exits if name != draft.name]
        fitting = [state for state in exits if state.keys.is_abort == draft.keys.is_abort]
        best = min(fitting, key=lambda state: sum(move.open for move in state.moves.values()), default=None)
        return table.setting(key, best.name) if best else f"Set `{key}` in {table.title} to the next state."

    def _gated(self, draft: Draft, hold: Hold, table: Table, written: str) -> Hold:
        place, grid, delays = table.at("gate_actuator"), self._tables.positions, self._tables.delays_ms
        gate = self._valves.names.find(written, place)
        if written and gate is None:
            draft.lock(place, f"its gate {show(written)} is no valve.", self._valves.names.hint(written))
        if gate is None or grid is None or gate not in self._valves.entries:
            return hold
        after = self._states.drafts[hold.then]
        opening, closing = draft.moves.get(gate), after.moves.get(gate)
        cell = f"the row {show(gate)}, under"
        if gate not in self._valves.live:
            fix = self._valves.entries[gate].board.table.setting("enabled", True)
            draft.lock(place, f"its gate {show(gate)} is on a disabled board.", fix)
        elif not (opening and opening.open):
            fix = f"Write OPEN in {cell} {show(draft.name)}, or name another `gate_actuator`."
            draft.lock(grid.at(gate), f"it does not open its gate, {show(gate)}.", fix)
        elif closing is None or closing.open:
            message = f"{show(after.name)}, which follows it, does not close its gate, {show(gate)}."
            draft.lock(grid.at(gate), message, f"Write CLOSE in {cell} {show(after.name)}.")
        elif delays and closing.delay_ms >= (limit_ms := min(hold.duration_ms, after.keys.hold_ms or MAX_MS)):
            message = (
                f"{show(after.name)}, which follows it, waits {closing.delay_ms} ms to close its gate, "
                f"{show(gate)}, which is too late."
            )
            fix = f"Write less than {limit_ms / 1000:g} in {cell} {show(after.name)}."
            draft.lock(delays.at(gate), message, fix)
        else:
            return replace(hold, gate=gate)
        return hold
