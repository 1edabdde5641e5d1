"""Scripted states. A fault in the script, or in the keys round it, locks that state alone."""

import re

from hotfire.profile.channels import Channels
from hotfire.profile.findings import Place, show
from hotfire.profile.folder import Folder
from hotfire.profile.lookup import closest
from hotfire.profile.model import Script
from hotfire.profile.state_tables import StateTables
from hotfire.profile.states import Draft, States
from hotfire.profile.valves import Valves
from hotfire.script.compiler import Names, compile_script
from hotfire.script.faults import ScriptError
from hotfire.script.program import Program

MAX_TIMEOUT_MS = 600_000
_SUGGESTED_TIMEOUT_MS = 10_000
_MAX_FAULTS_SHOWN = 10
_OTHER_KEYS = ("script_timeout_ms", "script_return_target", "script_timeout_target")


def add_scripts(
    folder: Folder, states: States, tables: StateTables, valves: Valves, channels: Channels
) -> None:
    for draft in states.drafts.values():
        table, keys = draft.table, draft.keys
        if not keys.script_file:
            if unused := [key for key in _OTHER_KEYS if getattr(keys, key)]:
                message = f"{show(draft.name)} has no `script_file`, so it runs no script and has no timeout."
                table.report.warn(table.at(unused[0]), message, f"Add one, or remove {', '.join(unused)}.")
            continue
        may_run = _may_be_scripted(draft, states)
        on_return = _target(draft, "script_return_target", states, tables)
        on_timeout = _target(draft, "script_timeout_target", states, tables)
        exits = draft.exits if tables.transitions else states.names.names
        names = Names(list(valves.live), channels.pressure_roles, states.names.names, exits)
        program = _compile(draft, folder, names)
        if may_run and on_return and on_timeout and program:
            draft.script = Script(
                program=program, timeout_ms=keys.script_timeout_ms, on_return=on_return, on_timeout=on_timeout
            )
            _check_program(draft, program, channels)


def _may_be_scripted(draft: Draft, states: States) -> bool:
    table = draft.table
    is_free = not (draft.keys.is_abort or draft is states.burn or draft is states.flow)
    if not is_free:
        message = "a burn, flow or abort state cannot run a script."
        draft.lock(table.at("script_file"), message, f"Remove `script_file` from {table.title}.")
    has_timeout = 1 <= draft.keys.script_timeout_ms <= MAX_TIMEOUT_MS
    if not has_timeout:
        message = f"its script needs a timeout from 1 to {MAX_TIMEOUT_MS} ms."
        fix = table.setting("script_timeout_ms", _SUGGESTED_TIMEOUT_MS)
        draft.lock(table.at("script_timeout_ms"), message, fix)
    return is_free and has_timeout


def _target(draft: Draft, key: str, states: States, tables: StateTables) -> str | None:
    table, written = draft.table, getattr(draft.keys, key)
    name = states.names.find(written, table.at(key))
    if not written or name == draft.name:
        other = next((name for name in draft.exits if name != draft.name), None)
        fix = table.setting(key, other) if other else f"Set `{key}` to the state that should follow."
        draft.lock(table.at(key), f"its script needs a `{key}` other than the state itself.", fix)
    elif name is None:
        message = f"its script leads to {show(written)}, which is no state."
        draft.lock(table.at(key), message, states.names.hint(written))
    elif tables.transitions and name in states.drafts and name not in draft.exits:
        message = f"its script leads to {show(name)}, which this table does not allow."
        fix = f"Put a 1 in the row {show(draft.name)}, under {show(name)}."
        draft.lock(tables.transitions.at(draft.name), message, fix)
    else:
        return name
    return None


def _compile(draft: Draft, folder: Folder, names: Names) -> Program | None:
    place, written = draft.table.at("script_file"), draft.keys.script_file
    file = f"scripts/{written}"
    if not re.fullmatch(r"[A-Za-z0-9_-]+\.script", written):
        fix = "Name a file in scripts/, with only letters, digits, _ and - before `.script`."
        draft.lock(place, f"{show(written)} cannot be a script's name.", fix)
        return None
    if file not in folder.files:
        guess = closest(
            written, [n.removeprefix("scripts/") for n in folder.files if n.endswith(".script")], 0.8
        )
        fix = f"Create {file}, or remove `script_file` from {draft.table.title}."
        why = folder.unreadable.get(file, "there is no such file")
        draft.lock(
            place,
            f"{file} cannot be read: {why}.",
            draft.table.setting("script_file", guess) if guess else fix,
        )
        return None
    # The compiler refuses a replacement character, with its position, anywhere but in a comment.
    text = folder.files[file].decode("utf-8-sig", errors="replace")
    try:
        return compile_script(text, names)
    except ScriptError as error:
        for fault in error.faults[:_MAX_FAULTS_SHOWN]:
            draft.lock(Place(file, fault.line), f"its script has a fault at {fault.render(text)}", fault.fix)
        return None


def _check_program(draft: Draft, program: Program, channels: Channels) -> None:
    report, place = draft.table.report, draft.table.at("script_file")
    for sensor in program.sensors:
        for blind, why, fix in channels.why_blind(sensor):
            message = f"The sensor {why}; while it is, the script of {show(draft.name)} cannot start."
            report.warn(place, message, fix, blind)
    if draft.name in program.targets:
        message = f"The script of {show(draft.name)} can enter its own state, which restarts its timeout."
        report.warn(place, message, "Repeat with `while`, and not with `transition_to`.")
