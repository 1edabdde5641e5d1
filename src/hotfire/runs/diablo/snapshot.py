"""The config that a run was recorded with.

A snapshot is history, and cannot be corrected. So, unlike a profile, it is never refused for what it says:
each entry that makes sense is used, and the others are passed over.
"""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from hotfire.profile.names import fold
from hotfire.profile.toml_lines import line_past_limits
from hotfire.runs import store
from hotfire.runs.channels import RunChannel
from hotfire.telemetry.layout import StateLayout
from hotfire.wire.elodin.diablo import slot_of

MAX_FILE_BYTES = 16 << 20
MAX_CONFIG_BYTES = 1 << 20
_SENSOR_PREFIXES = {"PT": "PT", "TC": "TC", "RTD": "RTD", "LC": "LC", "ENCODER": "ENC"}
_SUFFIXES = {"ACT": " current", "BV": " position", "ACT_CMD": " command", "BV_CMD": " command"}
_DEFAULT_VALVE_BOARD = 11
_BROKEN_LOOP_MA = 3.6
# The Diablo stack's built-in states, from id 0. Profiles give these ids to other states.
_FALLBACK_STATES = (
    "Debug", "Idle", "Armed", "Fuel Fill", "Ox Fill", "GN2 Low Press", "GN2 Low Vent", "Fuel Press",
    "Fuel Vent", "Ox Press", "Ox Vent", "GN2 High Press", "GN2 High Vent", "Vent", "Calibrate", "Ready",
    "Fire", "Engine Abort", "GSE Abort", "Emergency Abort", "Press Standby",
)  # fmt: skip
_UNKNOWN_STATE = 255

_Table = dict[str, Any]


@dataclass(slots=True)
class Snapshot:
    """With no arguments, that of a run that has none."""

    text: bytes | None = None
    roles: dict[str, str] = field(default_factory=dict)  # by entity: PT1.CH5, ACT_CMD.B2.CH3
    loop_floors: dict[str, float] = field(default_factory=dict)  # the least code of a live loop, by PT2
    declared_states: dict[int, StateLayout] = field(default_factory=dict)

    def named(self, channels: Iterable[RunChannel]) -> list[RunChannel]:
        """A role that would give two channels one name is kept as the role of both, and names the first."""
        channels = [_unnamed(channel) for channel in channels]
        taken = {fold(name) for channel in channels for name in (channel.name, channel.component)}
        for index, channel in enumerate(channels):
            if channel.name == channel.entity and (role := self.roles.get(channel.entity, "").strip()):
                name = role + _SUFFIXES.get(channel.family, "")
                channels[index] = replace(
                    channel, role=role, name=channel.name if fold(name) in taken else name
                )
                taken.add(fold(name))
        return channels

    @property
    def states(self) -> tuple[StateLayout, ...]:
        states = dict(self.declared_states)
        if not states:
            # A config that declares no states ran on the built-in ones. With no config, nothing is known.
            known = self.text is not None
            for number, name in enumerate(_FALLBACK_STATES):
                is_abort, is_burn = known and name.endswith("Abort"), known and name == "Fire"
                states[number] = _state(number, f"{name} (guess)", is_abort, is_burn)
        states.setdefault(_UNKNOWN_STATE, _state(_UNKNOWN_STATE, "Unknown"))
        return tuple(states.values())


def read_small(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    with store.reading(path), path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise store.RunError(f"{path} is larger than {limit >> 20} MiB")
    return content


def read_snapshot(path: Path) -> Snapshot:
    text = read_small(path, MAX_CONFIG_BYTES)
    if line := line_past_limits(text.decode(errors="replace")):
        raise store.RunError(f"{path} nests too deeply or has too long a word, at line {line}")
    try:
        config = tomllib.loads(text.decode("utf-8-sig"))
    except ValueError as error:
        raise store.RunError(f"{path} is not TOML in UTF-8: {error}") from error
    if not config.keys() & {"boards", "actuator_roles", "states"}:
        raise store.RunError(f"{path} is not a stand's config: it has no boards, actuator_roles or states")
    snapshot = Snapshot(text, declared_states=_states(config))
    ball_valve_boards = set()
    for key, board, number in _boards(config):
        if board["type"] == "BALL_VALVE":
            ball_valve_boards.add(number)
        for entity, role in _sensor_roles(config, key, board, slot_of(number)):
            snapshot.roles.setdefault(entity, role)
        if board["type"] == "PT":
            snapshot.loop_floors.setdefault(f"PT{slot_of(number)}", _loop_floor(board))
    for entity, role in _valve_roles(config, ball_valve_boards):
        snapshot.roles.setdefault(entity, role)
    return snapshot


def _unnamed(channel: RunChannel) -> RunChannel:
    return replace(channel, name=channel.entity, role=None) if channel.role else channel


def _boards(config: _Table) -> list[tuple[str, _Table, int]]:
    """The enabled ones first, as it is their data that a shared slot holds."""
    boards = [
        (key, board | {"type": board["type"].strip().upper()}, number)
        for key, board in _table(config, "boards").items()
        if isinstance(board, dict) and isinstance(board.get("type"), str)
        if (number := _whole(board.get("board_id", board.get("id")))) is not None
    ]
    return sorted(boards, key=lambda entry: entry[1].get("enabled") is False)


def _sensor_roles(config: _Table, key: str, board: _Table, slot: int) -> Iterator[tuple[str, str]]:
    if prefix := _SENSOR_PREFIXES.get(board["type"]):
        bare = _table(config, "sensor_roles") if prefix == "PT" else {}
        for role, connector in (_table(config, f"sensor_roles_{key}") or bare).items():
            yield f"{prefix}{slot}.CH{_whole(connector)}", role
    elif board["type"] == "T7":
        for channel in _tables(board, "channels"):
            if isinstance(channel.get("role"), str):
                yield f"T7{slot}.AIN{_whole(channel.get('ain'))}", channel["role"]


def _valve_roles(config: _Table, ball_valve_boards: set[int]) -> Iterator[tuple[str, str]]:
    for role, entry in _table(config, "actuator_roles").items():
        if isinstance(entry, list) and len(entry) >= 2:
            channel, board = _whole(entry[1]), _whole(entry[2]) if len(entry) > 2 else _DEFAULT_VALVE_BOARD
            if board is not None:
                prefix = "BV" if board in ball_valve_boards else "ACT"
                yield f"{prefix}{slot_of(board)}.CH{channel}", role
                yield f"{prefix}_CMD.B{slot_of(board)}.CH{channel}", role


def _loop_floor(board: _Table) -> float:
    implied = "pt_type" not in board and board.keys() & {"hp_pt_full_scale_psi", "hp_pt_connectors"}
    if not implied and board.get("pt_type") != "4-20 mA absolute":
        return float("-inf")
    ohms, volts = _positive(board, "hp_pt_sense_resistor_ohms", 120), _positive(board, "adc_ref_voltage", 2.5)
    return _BROKEN_LOOP_MA / 1000 * ohms / volts * 2**31


def _states(config: _Table) -> dict[int, StateLayout]:
    burn = fold(str(_table(config, "fire").get("state", "")))
    states: dict[int, StateLayout] = {}
    for entry in _tables(config, "states"):
        number, name = _whole(entry.get("id")), entry.get("name")
        if number is not None and isinstance(name, str) and name.strip():
            states.setdefault(number, _state(number, name, entry.get("is_abort") is True, fold(name) == burn))
    return states


def _state(number: int, name: str, is_abort: bool = False, is_burn: bool = False) -> StateLayout:
    return StateLayout(id=number, name=name, is_abort=is_abort, is_safing=False, is_burn=is_burn)


def _table(parent: _Table, key: str) -> _Table:
    return table if isinstance(table := parent.get(key), dict) else {}


def _tables(parent: _Table, key: str) -> list[_Table]:
    entries = parent.get(key)
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def _whole(value: object) -> int | None:
    """An id, a connector or a channel: 5, 5.0 or "5"."""
    text = str(value).strip().removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) <= 3 else None


def _positive(table: _Table, key: str, default: float) -> float:
    value = table.get(key)
    return value if isinstance(value, int | float) and 0 < value < 1e9 else default
