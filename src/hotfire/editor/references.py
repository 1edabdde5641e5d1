"""Where a profile's files name a state, a valve, a sensor or a set of limits. None stands for any key."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from hotfire.editor.draft import Draft
from hotfire.editor.files import EditError
from hotfire.editor.toml_text import TomlText
from hotfire.profile.names import fold
from hotfire.profile.plumbing import FILE as PLUMBING
from hotfire.profile.toml_lines import KeyPath
from hotfire.script.slugs import slug

Kind = Literal["state", "valve", "sensor", "limits"]
_Patterns = dict[Kind, list[tuple[str | None, ...]]]

CALIBRATION_TABLES = "calibration_(?:model|full_scale|sense_resistor|sensitivity|pga)"

_VALUES: _Patterns = {
    "state": [
        *(("states", None, key) for key in ("name", "then", "script_return_target", "script_timeout_target")),
        ("safety", "abort_state"),
        ("fire", "state"),
        ("fire", "expiry_target"),
        ("flow", "return_target"),
        ("redlines", None, "states", None),
        ("redlines", None, "action"),
        ("poll", "required_for", None),
        ("pad_occupied", "allow_states", None),
        ("checkout", "sensors", None, "settle_in", None),
    ],
    "valve": [("fire", "gate_actuator"), ("flow", "gate_actuator"), ("pad_occupied", "allow_valves", None)],
    "sensor": [
        ("redlines", None, "sensor"),
        ("boards", None, "cold_junction"),
        ("gui", "pressure_bars", None, "role"),
        ("gui", "pressure_bars", None, "avg_roles", None),
        ("gui", "groups", None, None),
        ("checkout", "approach", None),
        ("thrust_control", "sensors", None),
    ],
    "limits": [("gui", "pressure_bars", None, "limits")],
}
_TABLES = {  # those that have the names for keys
    "valve": "actuator_roles|valves",
    "sensor": f"sensor_roles.*|{CALIBRATION_TABLES}_.*|abort_pts|smoothing_ms|checkout[.]sensors",
    "limits": "pressure_limits",
}
_PLUMBING_TABLES = {"valve": "valves", "sensor": "sensors"}
_CALLS = {"state": "transition_to", "valve": "open_valve|close_valve", "sensor": "pressure"}
_CONDITIONS = {  # of a checklist: what stands before the name, and what after
    "state": (r"state(?: is | ?==? ?)", r" *`| and "),
    "valve": (r"check: *| and ", r"(?: is | ?==? ?)(?:open|close)"),
    "sensor": (r"check: *| and ", r" ?[<>]| is stable"),
}
_ACTIONS = ("abort", "alarm")  # a redline's own words, which a state may be called too


def rename(draft: Draft, config: TomlText, kind: Kind, old: str, new: str) -> None:
    for pattern in _VALUES[kind]:
        for path, value in config.find(*pattern):
            is_action = path[-1] == "action"
            if _means(value, old) and not (is_action and fold(value) in _ACTIONS):
                if is_action and fold(new) in _ACTIONS:
                    raise EditError(f"a redline leads to {old}, and would take {new} for another action")
                config.set(path, new)
    for path in _keys(config, _TABLES.get(kind), old):
        config.rename(path, new)
    with _plumbing(draft, kind) as plumbing:
        for path in _keys(plumbing, _PLUMBING_TABLES.get(kind), old):
            plumbing.rename(path, new)
        if kind == "valve" and _means(plumbing.get("chamber", "igniter"), old):
            plumbing.set(("chamber", "igniter"), new)
    if kind in _CALLS:
        _rename_in_texts(draft, kind, old, new)
    if kind == "sensor":
        _rename_by_slug(draft, config, old, new)


def remove_settings(draft: Draft, config: TomlText, kind: Kind, name: str) -> None:
    for path in _keys(config, _TABLES.get(kind), name):
        config.remove(path)
    with _plumbing(draft, kind) as plumbing:
        for path in _keys(plumbing, _PLUMBING_TABLES.get(kind), name):
            plumbing.remove(path)


def _rename_in_texts(draft: Draft, kind: Kind, old: str, new: str) -> None:
    call = re.compile(rf"(\b(?:{_CALLS[kind]}) *\( *){re.escape(slug(old))}\b")
    before, after = _CONDITIONS[kind]
    operand = re.compile(rf"({before}){re.escape(old)}(?={after})", re.IGNORECASE)

    def in_condition(condition: re.Match[str]) -> str:
        return operand.sub(lambda found: found[1] + new, condition[0])

    for name in draft.files:
        if name.endswith(".script"):
            draft.put(name, call.sub(rf"\g<1>{slug(new)}", draft.text(name)))
        elif name.endswith(".md"):
            draft.put(name, re.sub(r"`check:[^`\n]*`", in_condition, draft.text(name)))


def _rename_by_slug(draft: Draft, config: TomlText, old: str, new: str) -> None:
    for path, formula in config.find("derived", None, "expression"):
        if isinstance(formula, str):
            config.set(path, re.sub(rf"\b{re.escape(slug(old))}\b", slug(new), formula))
    for path, _ in config.find("pressure_limits", None):
        if slug(str(path[-1])) == slug(old):
            rename(draft, config, "limits", str(path[-1]), new)


def _means(value: object, name: str) -> bool:
    return isinstance(value, str) and fold(value) == fold(name)


def _keys(file: TomlText, tables: str | None, name: str) -> list[KeyPath]:
    paths = [path for depth in (2, 3) for path, _ in file.find(*[None] * depth) if _means(path[-1], name)]
    return [path for path in paths if tables and re.fullmatch(tables, ".".join(map(str, path[:-1])))]


@contextmanager
def _plumbing(draft: Draft, kind: Kind) -> Iterator[TomlText]:
    plumbing = TomlText(PLUMBING, draft.text(PLUMBING) if kind in _PLUMBING_TABLES else "")
    yield plumbing
    if plumbing.text:
        draft.put(PLUMBING, plumbing.text)
