"""Warnings that come from walking a sound profile's state machine. Locks are ignored, as if cleared."""

from collections.abc import Callable, Collection
from itertools import islice

from hotfire.profile.findings import Place, Report, listing, show
from hotfire.profile.model import Profile, State
from hotfire.profile.paths import Graph, Path, draw, walk
from hotfire.profile.state_tables import StateTables

# With many blank cells the combinations of positions have no useful bound.
_MAX_ARRIVALS = 2000

SealedTanks = Callable[[Collection[str]], list[str]]


def explore(profile: Profile, tables: StateTables, sealed_tanks: SealedTanks | None, report: Report) -> None:
    explorer = _Explorer(profile, tables, report)
    explorer.find_unreachable()
    explorer.find_dead_ends()
    explorer.find_ways_in_that_matter()
    for state in profile.states.values():
        explorer.check_delays(state)
        if state.is_burn:
            explorer.check_burn(state)
        if state.hold and state.hold.gate:
            explorer.check_gate(state, state.hold.gate)
        if state.is_abort:
            explorer.check_abort(state, sealed_tanks)


class _Explorer:
    def __init__(self, profile: Profile, tables: StateTables, report: Report) -> None:
        assert tables.transitions
        self._profile = profile
        self._tables = tables
        self._transitions = tables.transitions
        self._report = report
        self._graph = Graph(profile)
        self._paths = {path[-1]: path for path in walk(profile.boot_state, self._graph.possible.__getitem__)}

    def find_unreachable(self) -> None:
        for name in self._profile.states:
            if name not in self._paths:
                message = f"Nothing leads from {show(self._profile.boot_state)} to {show(name)}."
                fix = f"Put a 1 under {show(name)} in the row of a state that should lead to it."
                self._report.warn(self._transitions.at(name), message, fix)

    def find_dead_ends(self) -> None:
        """The groups of states that lead only to each other. Aborting does not count as a way out."""
        boot, planned = self._profile.boot_state, self._graph.planned
        reach = {name: {path[-1] for path in walk(name, planned.__getitem__)} for name in planned}
        reported = {boot}
        for name, path in self._paths.items():
            if not reach[name] & reported and all(name in reach[other] for other in reach[name]):
                reported |= reach[name]
                message = f"{show(name)} is a dead end, with no way back to {show(boot)}: {draw(path)}."
                fix = f"Put a 1 in the row {show(name)}, under {show(boot)} or a state that leads there."
                self._report.warn(self._transitions.at(name), message, fix)

    def find_ways_in_that_matter(self) -> None:
        states = self._profile.states
        doubts: dict[str, dict[str, dict[bool, Path]]] = {name: {} for name in states}
        for valve in self._profile.valves:
            blank = {s.name for s in states.values() if all(move.valve != valve for move in s.moves)}
            for path, opened in self._graph.arrivals(frozenset([valve])) if blank else ():
                if path[-1] in blank:
                    doubts[path[-1]].setdefault(valve, {}).setdefault(bool(opened), path)
        for name, by_valve in doubts.items():
            # What a whole abort leaves uncommanded has a warning of its own.
            known = self._uncommanded(states[name]) if states[name].is_abort else []
            valves = [valve for valve, paths in by_valve.items() if len(paths) == 2 and valve not in known]
            if valves:
                paths = by_valve[valves[0]]
                self._report.warn(
                    self._cell(valves[0]),
                    f"In {show(name)}, the position of {listing(valves)} depends on the way in: "
                    f"{show(valves[0])} is open after {draw(paths[True])}, "
                    f"and closed after {draw(paths[False])}.",
                    f"Write OPEN or CLOSE for each under {show(name)}.",
                )

    def check_delays(self, state: State) -> None:
        if hold := state.hold:
            closing_ms = self._profile.states[hold.then].delay_ms(hold.gate)
            stay_ms = hold.duration_ms + state.delay_ms(hold.gate) - closing_ms
        elif state.script:
            stay_ms = state.script.timeout_ms
        else:
            return
        late = [move.valve for move in state.moves if move.delay_ms >= stay_ms]
        if late and (delays := self._tables.delays_ms):
            message = f"{show(state.name)} ends after {stay_ms} ms, before it has moved {listing(late)}."
            fix = f"Write less than {stay_ms / 1000:g} under {show(state.name)}, or lengthen its timer."
            self._report.warn(delays.at(late[0]), message, fix)

    def check_burn(self, burn: State) -> None:
        boot, automatic = self._profile.boot_state, self._graph.automatic

        def path_to_burn(start: str) -> Path | None:
            return next((path for path in walk(start, automatic.__getitem__) if path[-1] == burn.name), None)

        for first in self._profile.states[boot].exits:
            if path := path_to_burn(first):
                message = f"One command starts a burn from the boot state: {draw((boot, *path))}."
                fix = f"Put a 0 in the row {show(boot)}, under {show(first)}."
                self._report.warn(self._transitions.at(boot), message, fix)
        after = self._profile.states[automatic[burn.name][0]]
        opened = [move.valve for move in burn.moves if move.open]
        if opened and not any(move.valve in opened and not move.open for move in after.moves):
            message = f"{show(after.name)} closes nothing that {show(burn.name)} opens, so the burn goes on."
            fix = (
                f"Write CLOSE under {show(after.name)} for the main valves, and name one as `gate_actuator`."
            )
            self._report.warn(self._cell(opened[0]), message, fix)
        if path := path_to_burn(after.name):
            message = f"A burn can follow a burn with no command: {draw((burn.name, *path))}."
            fix = f"Make the timer or script of {show(path[-2])} lead elsewhere."
            self._report.warn(self._transitions.at(path[-2]), message, fix)

    def check_gate(self, state: State, gate: str) -> None:
        for path, opened in self._graph.arrivals(frozenset([gate])):
            if opened and path[-1] != state.name and state.name in self._graph.planned[path[-1]]:
                self._report.warn(
                    self._cell(gate),
                    f"The gate {show(gate)} can be open before {show(state.name)} starts to time it: "
                    f"{draw((*path, state.name))}.",
                    f"Write CLOSE in the row {show(gate)}, under {show(path[-1])}.",
                )
                return

    def check_abort(self, abort: State, sealed_tanks: SealedTanks | None) -> None:
        chain = self._profile.chain(abort.name)
        if loose := self._uncommanded(abort):
            message = f"An abort through {draw(step.name for step in chain)} never commands {listing(loose)}."
            if path := self._path_into(abort, frozenset(loose[:1]), bool):
                message += f" {show(loose[0])} stays open after {draw(path)}."
            self._report.warn(
                self._cell(loose[0]), message, f"Write OPEN or CLOSE for each under {show(abort.name)}."
            )
        gates = {state.hold.gate for state in self._profile.states.values() if state.hold and state.is_burn}
        for move in abort.moves:
            if move.open and move.valve in gates:
                message = (
                    f"{show(abort.name)} opens the burn's gate, {show(move.valve)}, so it may not end a burn."
                )
                self._report.warn(self._cell(move.valve), message, f"Write CLOSE under {show(abort.name)}.")
        if sealed_tanks:
            self._check_sealed(chain, frozenset(loose), sealed_tanks)

    def _check_sealed(self, chain: list[State], loose: frozenset[str], sealed_tanks: SealedTanks) -> None:
        final = {move.valve: move.open for step in chain for move in step.moves}
        opened = {valve for valve, is_open in final.items() if is_open}
        # Opening a valve never seals a tank, so the worst case has every uncommanded valve closed.
        for tank in sealed_tanks(opened):

            def is_sealed(others: frozenset[str], tank: str = tank) -> bool:
                return tank in sealed_tanks(opened | others)

            path = self._path_into(chain[0], loose, is_sealed)
            if path is not None:
                route = draw([*(path or [chain[0].name]), *(step.name for step in chain[1:])])
                vents = [valve for valve in self._profile.valves if not is_sealed(frozenset([valve]))]
                which = f"for one of {listing(vents)}" if vents else "for the valves that vent it"
                self._report.warn(
                    self._cell(next(iter(vents), "")),
                    f"An abort can leave the tank {show(tank)} sealed: {route}.",
                    f"Write OPEN under {show(chain[-1].name)} {which}.",
                )

    def _path_into(
        self, state: State, valves: frozenset[str], is_bad: Callable[[frozenset[str]], bool]
    ) -> Path | None:
        """A way in with these valves standing badly. None if there is none; empty if there are too many."""
        arrivals = self._graph.arrivals(valves)
        for path, opened in islice(arrivals, _MAX_ARRIVALS):
            if path[-1] == state.name and is_bad(opened):
                return path
        return () if next(arrivals, None) else None

    def _uncommanded(self, abort: State) -> list[str]:
        commanded = {move.valve for step in self._profile.chain(abort.name) for move in step.moves}
        return [valve for valve in self._profile.valves if valve not in commanded]

    def _cell(self, valve: str) -> Place:
        return (self._tables.positions or self._transitions).at(valve)
