"""[[redlines]]: what each watches, and whether it can do what its author expects."""

from collections.abc import Mapping

from msgspec.structs import replace

from hotfire.profile.channels import Channels
from hotfire.profile.config import Table
from hotfire.profile.findings import listing, show
from hotfire.profile.model import Limits, Redline
from hotfire.profile.names import fold
from hotfire.profile.paths import walk
from hotfire.profile.schema import RedlineKeys
from hotfire.profile.states import States

MAX_REDLINES = 200


def read_redlines(
    root: Table, states: States, abort_state: str | None, channels: Channels, limits: Mapping[str, Limits]
) -> tuple[Redline, ...]:
    redlines: dict[str, Redline] = {}
    for table in root.array("redlines", MAX_REDLINES):
        keys = table.read_entry(RedlineKeys)
        if keys and (redline := _read_redline(table, keys, states, abort_state, channels)):
            name = _unique_name(redline, keys, redlines)
            redlines[fold(name)] = replace(redline, name=name)
            _check_limits(table, redline, channels, limits.get(redline.sensor, Limits()))
            _check_states(table, redline, states)
    can_stop = any(redline.action != "alarm" for redline in redlines.values())
    if can_stop and not any(draft.keys.is_safing for draft in states.drafts.values()):
        root.report.warn(
            root.at("redlines"),
            "There is no safing state to retreat to, so a redline that is over or blind can refuse a vent.",
            "Add `is_safing = true` to each state that only makes the stand safer.",
        )
    return tuple(redlines.values())


def _read_redline(
    table: Table, keys: RedlineKeys, states: States, abort_state: str | None, channels: Channels
) -> Redline | None:
    report = table.report
    channel = channels.find(keys.sensor, table.at("sensor"))
    if channel is None:
        problem, fix = channels.why_not(keys.sensor)
        report.error(table.at("sensor"), f"This redline watches nothing: {problem}.", fix)
    if keys.above is None and keys.below is None and not table.faulty:
        report.error(table.at(), "This redline has no limit.", "Add `above = ...`, `below = ...` or both.")
    elif keys.above is not None and keys.below is not None and keys.below >= keys.above:
        message = f"Every reading is above {keys.above:g} or below {keys.below:g}."
        report.error(table.at("below"), message, "Make `below` the lower limit and `above` the upper one.")
    watched = _watched_states(table, keys, states)
    target = _target(table, keys.action, states)
    if channel is None or table.faulty:
        return None
    bounds = [
        f"{side} {limit:g}" for side in ("below", "above") if (limit := getattr(keys, side)) is not None
    ]
    redline = Redline(
        name=f"{channel.name} {' or '.join(bounds)} {channel.unit}",
        sensor=channel.name,
        above=keys.above,
        below=keys.below,
        for_ms=keys.for_ms,
        after_ms=keys.after_ms,
        states=watched,
    )
    if target is None:
        return replace(redline, action="alarm") if fold(keys.action) == "alarm" else redline
    return redline if target == abort_state else replace(redline, action="state", target=target)


def _watched_states(table: Table, keys: RedlineKeys, states: States) -> tuple[str, ...]:
    if keys.states is None:
        return tuple(states.drafts)
    if not keys.states:
        fix = "List some, or remove the line to watch in every state."
        table.report.error(table.at("states"), "This redline watches in no state.", fix)
    watched = []
    for index, written in enumerate(keys.states):
        place = table.at("states", index)
        watched.append(states.names.find(written, place))
        if watched[-1] is None:
            table.report.error(place, f"There is no state {show(written)}.", states.names.hint(written))
    return tuple(name for name in states.drafts if name in watched)


def _target(table: Table, action: str, states: States) -> str | None:
    """The state that an action names. A state called Abort never takes the place of a real abort."""
    if fold(action) in ("abort", "alarm"):
        return None
    place = table.at("action")
    name = states.names.find(action, place)
    if name is None:
        fix = states.names.hint(action) + ' The other actions are "abort" and "alarm".'
        table.report.error(place, f"The action {show(action)} is no state.", fix)
    elif states.burn and states.burn.name in _following(name, states):
        message = f"A redline cannot lead to the burn state, {show(states.burn.name)}."
        table.report.error(place, message, table.setting("action", "abort"))
    return name


def _following(start: str, states: States) -> set[str]:
    """A state, and all that timers and scripts can lead to from it."""
    targets = {name: draft.targets for name, draft in states.drafts.items()}
    return {path[-1] for path in walk(start, lambda name: targets.get(name, ()))}


def _unique_name(redline: Redline, keys: RedlineKeys, taken: Mapping[str, Redline]) -> str:
    names = [redline.name]
    if keys.states:
        names.append(f"{redline.name} in {redline.states[0]}" if len(redline.states) == 1 else redline.name)
    names.append(f"{redline.name} ({len(taken) + 1})")
    return next(name for name in names if fold(name) not in taken)


def _check_limits(table: Table, redline: Redline, channels: Channels, limits: Limits) -> None:
    report, channel = table.report, channels.by_name[redline.sensor]
    for blind, why, fix in channels.why_blind(channel.name):
        effect = (
            "this redline never alarms"
            if redline.action == "alarm"
            else "the states that this redline guards are refused"
        )
        report.warn(table.at("sensor"), f"The sensor {why}; while it is, {effect}.", fix, blind)
    low, high = channel.span
    for key, limit in (("above", redline.above), ("below", redline.below)):
        if limit is not None and not low < limit < high:
            message = f"{limit:g} is not inside this sensor's range, {low:g} to {high:g} {channel.unit}."
            report.warn(
                table.at(key), message, f"Set `{key}` inside that range, or correct the sensor's full scale."
            )
    if redline.above is not None and limits.pop is not None and redline.above > limits.pop:
        message = f"This redline is above the proof pressure of {show(channel.name)}, {limits.pop:g} psi."
        report.warn(table.at("above"), message, f"Set `above` under {limits.pop:g}.")


def _check_states(table: Table, redline: Redline, states: States) -> None:
    report = table.report
    watched = [states.drafts[name] for name in redline.states]
    if watched and redline.action != "alarm" and all(d.keys.is_safing or d.keys.is_abort for d in watched):
        message = "In safing and abort states a redline only alarms, and this one watches in no other."
        report.warn(table.at("states"), message, table.setting("action", "alarm"))
    wait_ms = redline.after_ms + redline.for_ms
    too_short = [
        draft.name
        for draft in watched
        if draft.hold and wait_ms >= draft.hold.duration_ms + draft.delay_ms(draft.hold.gate)
    ]
    if too_short and (redline.after_ms or len(too_short) == len(watched)):
        message = f"{listing(too_short)} ends before this redline can trip, which takes {wait_ms} ms."
        report.warn(table.at("after_ms" if redline.after_ms else "for_ms"), message, "Shorten that wait.")
    target = states.drafts.get(redline.target or "")
    if target and not (target.keys.is_safing or target.keys.is_abort):
        message = (
            f"This redline retreats to {show(target.name)}, which is not a safing state and may be refused."
        )
        report.warn(table.at("action"), message, target.table.setting("is_safing", True))
    if target and target.reason and not states.boot.reason:
        message = f"This redline would abort, since {show(target.name)} is locked."
        report.warn(table.at("action"), message, f"Clear the lock on {show(target.name)}.")
