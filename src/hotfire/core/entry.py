"""What one entry into a state does: its moves, and how long it holds."""

from typing import NamedTuple

from hotfire.core.refusal import RefusedError
from hotfire.profile.model import Hold, Move, Profile, State
from hotfire.profile.names import fold

MAX_PLAN_DELAY_MS = 60_000

Plan = tuple[tuple[str, int | None], ...]


class Entry(NamedTuple):
    state: State
    moves: tuple[Move, ...]
    hold_ms: int | None


def plan_entry(profile: Profile, state: State, hold_ms: int | None = None, plan: Plan | None = None) -> Entry:
    """An operator may give the flow state, and no other, a duration and a valve plan."""
    hold = state.hold
    if hold_ms is not None:
        _check_duration(state, hold_ms)
    if plan is not None and (hold is None or hold.kind != "flow"):
        raise RefusedError(f"{state.name} takes no valve plan", "plan not permitted")
    if hold is None:
        return Entry(state, state.moves, None)
    if hold_ms is None and plan is None and hold.gate is None and not state.is_burn:  # as for an abort
        return Entry(state, state.moves, hold.duration_ms)
    planned = {} if plan is None else _planned_moves(state, plan)
    moves = tuple(planned.get(move.valve, move) for move in state.moves)
    if state.is_burn and profile.pulsing:  # shut until they are pulsed, whatever their cells say
        shut = {feed.valve: Move(feed.valve, False) for feed in profile.pulsing.feeds}
        moves = (*(move for move in moves if move.valve not in shut), *shut.values())
    gate = _gate(hold, moves)
    if gate and gate.valve in planned and gate.delay_ms > hold.max_ms:
        # The others would be open all that time.
        raise RefusedError(f"the delay of {gate.valve} is over the longest flow, {hold.max_ms} ms")
    total_ms = hold_ms or hold.duration_ms
    if gate:
        total_ms = max(1, total_ms + gate.delay_ms - profile.states[hold.then].delay_ms(gate.valve))
    for move in [*planned.values(), *([gate] if gate and hold_ms else [])]:
        if move.delay_ms >= total_ms:
            raise RefusedError(
                f"{move.valve} would open at {move.delay_ms} ms, and the hold ends at {total_ms} ms"
            )
    return Entry(state, moves, total_ms)


def _check_duration(state: State, hold_ms: int) -> None:
    if state.hold is None:
        raise RefusedError(f"{state.name} is not a timed state", "not holdable")
    if state.hold.kind != "flow":
        raise RefusedError(f"only the profile sets the duration of {state.name}", "duration not permitted")
    if hold_ms > state.hold.max_ms:
        raise RefusedError(f"duration exceeds max ({state.hold.max_ms} ms)", "duration too long")
    if hold_ms < 1:
        raise RefusedError("a duration is at least 1 ms")


def _planned_moves(state: State, plan: Plan) -> dict[str, Move]:
    opening = {fold(move.valve): move.valve for move in state.moves if move.open}
    planned: dict[str, Move] = {}
    if not plan:
        raise RefusedError("the valve plan is empty")
    for name, delay_ms in plan:
        valve = opening.get(fold(name))
        if valve is None:
            raise RefusedError(f"{name} is not a valve that {state.name} opens")
        if valve in planned:
            raise RefusedError(f"the valve plan names {valve} twice")
        if delay_ms is not None and not 0 <= delay_ms <= MAX_PLAN_DELAY_MS:
            raise RefusedError(f"the delay of {valve} must be from 0 to {MAX_PLAN_DELAY_MS} ms")
        planned[valve] = Move(valve, delay_ms is not None, delay_ms or 0)
    if len(planned) == len(opening) and not any(move.open for move in planned.values()):
        raise RefusedError("the valve plan shuts every valve")
    return planned


def _gate(hold: Hold, moves: tuple[Move, ...]) -> Move | None:
    """The move that the duration counts from. The first valve to open stands in for a gate held shut."""
    if hold.gate is None:
        return None
    opening = [move for move in moves if move.open]
    return min(opening, key=lambda move: (move.valve != hold.gate, move.delay_ms, move.valve))
