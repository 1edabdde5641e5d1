"""The abort state, and locks that follow from other locks."""

from hotfire.profile.config import Table
from hotfire.profile.findings import Finding, Place, listing, show
from hotfire.profile.names import fold
from hotfire.profile.schema import SafetyKeys
from hotfire.profile.states import Draft, States, reason_at


def spread_locks(states: States) -> None:
    """A state cannot be entered if it would then have to enter one that cannot."""
    while found := _next_to_lock(states.drafts):
        draft, target = found
        key, how = ("then", "timer") if draft.hold else ("script_file", "script")
        fix = f"Clear the lock on {show(target)}, or lead to another state."
        draft.lock(draft.table.at(key), f"its {how} leads to {show(target)}, which is locked.", fix)


def settle_abort_state(root: Table, states: States, has_valves: bool) -> str | None:
    """Where an abort leads. A stand with valves and no working abort has all its states locked."""
    _warn_of_misleading_names(states)
    table = root.child("safety")
    written = table.read(SafetyKeys).abort_state
    flagged = [draft for draft in states.drafts.values() if draft.keys.is_abort]
    if written is not None:
        abort = _named_abort_state(table, written, states)
    elif len(flagged) == 1:
        abort = flagged[0]
    else:
        if has_valves and flagged:
            _lock_all_for_a_choice(states, flagged, table)
        elif has_valves:
            _lock_all_for_want_of_one(states, root)
        return None
    if abort is None:
        return None
    place = abort.table.at("is_abort")
    if abort.reason:  # by now also when a later step is locked
        message = f"the abort state, {show(abort.name)}, is locked."
        _lock_all(states, place, message, f"Clear the lock on {show(abort.name)}.")
    elif has_valves and not abort.moves and not root.report.error_count:
        fix = f"Write OPEN or CLOSE for each valve in the column {show(abort.name)}."
        _lock_all(states, place, f"the abort state, {show(abort.name)}, moves no valve.", fix)
    return abort.name


def _next_to_lock(drafts: dict[str, Draft]) -> tuple[Draft, str] | None:
    for draft in drafts.values():
        for target in draft.targets:
            if not draft.reason and target in drafts and drafts[target].reason:
                return draft, target
    return None


def _lock_all(states: States, place: Place, message: str, fix: str) -> None:
    states.boot.table.report.add(Finding("lock", *place, f"Every state is locked: {message}", fix))
    for draft in states.drafts.values():
        draft.reason = draft.reason or reason_at(place, message)


def _warn_of_misleading_names(states: States) -> None:
    for draft in states.drafts.values():
        table = draft.table
        if "abort" in fold(draft.name) and not draft.keys.is_abort and not table.faulty:
            message = f"{show(draft.name)} is not an abort state: only `is_abort` counts, never the name."
            table.report.warn(table.at("name"), message, table.setting("is_abort", True))


def _named_abort_state(table: Table, written: str, states: States) -> Draft | None:
    place = table.at("abort_state")
    name = states.names.find(written, place)
    if name is None:
        table.report.error(place, f"There is no state {show(written)}.", states.names.hint(written))
    elif (draft := states.drafts.get(name)) and not draft.keys.is_abort:
        table.report.error(
            place, f"{show(name)} is not an abort state.", draft.table.setting("is_abort", True)
        )
    else:
        return draft
    return None


def _lock_all_for_a_choice(states: States, flagged: list[Draft], safety: Table) -> None:
    later_steps = [draft.hold.then for draft in flagged if draft.hold]
    first = max(flagged, key=lambda draft: (draft.name not in later_steps, _vents_opened(draft)))
    message = f"nothing says which of {listing(draft.name for draft in flagged)} an abort leads to."
    _lock_all(states, flagged[1].table.at("is_abort"), message, safety.setting("abort_state", first.name))


def _lock_all_for_want_of_one(states: States, root: Table) -> None:
    def promise(draft: Draft) -> tuple[bool, bool, int]:
        return "abort" in fold(draft.name), draft.keys.is_safing, _vents_opened(draft)

    def is_free(draft: Draft) -> bool:
        has_job = any(draft is other for other in (states.boot, states.burn, states.flow))
        return bool(draft.moves) and not (has_job or draft.reason or draft.hold or draft.script)

    message = "no state has `is_abort = true`, so an abort would have nowhere to go."
    best = max(filter(is_free, states.drafts.values()), key=promise, default=None)
    if best and any(promise(best)):
        opened = [move.valve for move in best.moves.values() if move.open]
        fix = (
            f"{best.table.setting('is_abort', True)} First make sure that its column is safe from any state: "
        )
        _lock_all(states, best.table.at("name"), message, f"{fix}it opens {listing(opened) or 'nothing'}.")
    else:
        used = {draft.keys.id for draft in states.drafts.values()}
        fix = (
            f'Add a [[states]] entry with `id = {min(set(range(1, 256)) - used)}`, `name = "Abort"` and '
            "`is_abort = true`. Give it a column of safe valve positions, and a row of transitions."
        )
        _lock_all(states, root.at("states"), message, fix)


def _vents_opened(draft: Draft) -> int:
    """Names only ever rank suggestions, which a person then judges."""
    return sum(move.open and "vent" in fold(move.valve) for move in draft.moves.values())
