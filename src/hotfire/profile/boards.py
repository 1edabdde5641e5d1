"""[boards.<key>]: which boards there are, and whether their firmware can do what is asked."""

from collections.abc import Callable
from dataclasses import dataclass, field
from ipaddress import IPv4Address
from typing import get_args

from hotfire.profile.config import Table
from hotfire.profile.datasheets import SensorType
from hotfire.profile.findings import listing, show
from hotfire.profile.labjack import read_labjack
from hotfire.profile.labjack_inputs import Declared
from hotfire.profile.lookup import Namespace
from hotfire.profile.model import Board, BoardType
from hotfire.profile.rates import packet_period_ms
from hotfire.profile.schema import BoardKeys
from hotfire.profile.sensor_types import read_sensor_types
from hotfire.wire.elodin.diablo import slot_of
from hotfire.wire.labjack import JUNCTION_AIN

MAX_BOARDS = 64

_TYPES: dict[str, BoardType] = {
    name: name for name in get_args(BoardType) if name not in ("CUSTOM", "ELODIN")
}
_TEN = tuple(range(1, 11))
_AIR = (1, 2, 3)  # temperature, pressure and humidity
_CONNECTORS: dict[str, tuple[int, ...]] = {
    "PT": _TEN,
    "TC": _TEN,
    "RTD": (1, 2, 3, 4),
    "LC": (1, 2, 3, 6, 7),  # any other reads another connector's input, or silences the board
    "ENCODER": (1, 2),
    "ACTUATOR": _TEN,
    "BALL_VALVE": (1, 2),
    "T7": tuple(range(JUNCTION_AIN + 1)),
}
_ENTITY_PREFIXES = {"ENCODER": "ENC", "ACTUATOR": "ACT", "BALL_VALVE": "BV"}
_RATIOMETRIC, _LOOP = "0-5V ratiometric", "4-20 mA absolute"


@dataclass
class BoardEntry:
    """A board as it is declared, enabled or not."""

    key: str
    table: Table
    keys: BoardKeys
    type: str
    id: int | None
    is_loop: bool = False  # its pressure sensors are 4-20 mA
    board: Board | None = None  # if it is enabled and of a type that we serve
    sensor_type: SensorType | None = None
    inputs: list[Declared] = field(default_factory=list)  # of a T7

    @property
    def readable(self) -> tuple[int, ...]:
        """The connectors that its firmware can read."""
        if self.type == "ENVIRONMENTAL":
            return _AIR
        return _TEN if self.sensor_type else _CONNECTORS.get(self.type, ())

    @property
    def slot(self) -> int:
        return slot_of(self.id or 0)

    @property
    def ip(self) -> str:
        return self.keys.ip or f"192.168.2.{self.id}"

    def entity(self, connector: int) -> str:
        if self.type == "ENVIRONMENTAL":
            return f"ENV{self.id}.CH{connector}"
        if self.type == "T7":
            return f"T7{self.slot}." + ("CJC" if connector == JUNCTION_AIN else f"AIN{connector}")
        return f"{_ENTITY_PREFIXES.get(self.type, self.type)}{self.slot}.CH{connector}"


def read_boards(root: Table) -> list[BoardEntry]:
    parent = root.child("boards")
    parent.refuse_past(len(parent.data), MAX_BOARDS, "boards")
    names = Namespace("board", root.report)
    sensor_types, entries = read_sensor_types(root), []
    for key in parent.data:
        table = parent.child(key)
        if names.declare(key, table.at()) and (keys := table.read_entry(BoardKeys)):
            entries.append(_read_board(key, table, keys, sensor_types))
    live = [entry for entry in entries if entry.keys.enabled and entry.id is not None]
    _refuse_shared(live, "board_id", lambda entry: f"the id {entry.id}")
    _refuse_shared(live, "ip", lambda entry: f"the address {entry.ip}")
    _refuse_shared(
        [entry for entry in live if entry.readable],
        "board_id",
        lambda entry: f"the type and last digit of their id, and so channels such as {entry.entity(1)}",
    )
    return entries


def choose_survivor(entries: list[BoardEntry]) -> int | None:
    actuators = [entry for entry in entries if entry.board and entry.type == "ACTUATOR"]
    flagged = [entry for entry in actuators if entry.keys.designated_survivor]
    if actuators and not flagged:
        table = actuators[0].table
        message = (
            "No enabled actuator board is the designated survivor, which leads an abort of the boards' own."
        )
        table.report.warn(
            table.at("designated_survivor"), message, table.setting("designated_survivor", True)
        )
    for entry in flagged[1:]:
        entry.table.report.warn(
            entry.table.at("designated_survivor"),
            f"The designated survivor is {show(flagged[0].key)}, which comes first.",
            entry.table.setting("designated_survivor", False),
        )
    return flagged[0].id if flagged else None


def _read_board(key: str, table: Table, keys: BoardKeys, sensor_types: dict[str, SensorType]) -> BoardEntry:
    board_id = keys.id if keys.board_id is None else keys.board_id
    entry = BoardEntry(key, table, keys, keys.type, board_id)
    types = Namespace("board type", table.report, [*_TYPES, *sensor_types])
    if not keys.enabled:
        entry.type = types.get(keys.type) or keys.type
        return entry
    entry.type = types.find(keys.type, table.at("type")) or keys.type
    entry.id = _checked_id(entry)
    _check_address(entry)
    entry.sensor_type = sensor_types.get(entry.type)
    if entry.type not in _TYPES and not entry.sensor_type:
        message = f"Boards of type {show(keys.type)} are not served, so {show(key)} gives no channels."
        table.report.warn(table.at("type"), message, types.hint(keys.type))
    elif entry.id is not None:
        entry.is_loop = entry.type == "PT" and _is_loop(entry)
        entry.board = Board(
            id=entry.id,
            key=key,
            type=_TYPES.get(entry.type, "CUSTOM"),
            ip=entry.ip,
            listen_port=keys.listen_port,
            connectors=_connectors(entry),
            reference=keys.voltage_reference,
            log_mode=_log_mode(entry),
            necessary_for_abort=keys.necessary_for_abort,
            stale_ms=keys.stale_ms,
            sensor_type=entry.sensor_type,
        )
        _check_reference(entry, entry.board)
        if entry.type == "T7":
            entry.board, entry.inputs = read_labjack(table, entry.board)
        if entry.board:
            _check_stale(table, entry.board)
    return entry


def _checked_id(entry: BoardEntry) -> int | None:
    table = entry.table
    place = table.at("board_id" if "board_id" in table.data else "id")
    if entry.keys.id not in (None, entry.id):
        table.report.error(table.at("id"), "`id` and `board_id` are one key, and differ.", "Remove `id`.")
    if entry.id is not None and 1 <= entry.id <= 255:
        return entry.id
    if not table.faulty & {"board_id", "id"}:
        problem = "no id" if entry.id is None else f"the id {show(entry.id)}"
        fix = "Set `board_id` to a whole number from 1 to 255, usually the last part of its address."
        table.report.error(place, f"The board {show(entry.key)} has {problem}.", fix)
    return None


def _check_address(entry: BoardEntry) -> None:
    if not entry.keys.ip:
        return
    address = IPv4Address(entry.keys.ip)
    if address.is_unspecified or address.is_multicast or address.is_reserved:
        message = f"{address} cannot be one board's address."
        entry.table.report.error(entry.table.at("ip"), message, "Set `ip` to the address that it sends from.")


def _connectors(entry: BoardEntry) -> tuple[int, ...]:
    if entry.type in ("ENVIRONMENTAL", "STACKLIGHT", "T7"):
        return entry.readable
    table, wanted, valid = entry.table, entry.keys.active_connectors, entry.readable
    place = table.at("active_connectors")
    usable = [connector for connector in dict.fromkeys(wanted) if connector in valid]
    if wrong := [connector for connector in wanted if connector not in valid]:
        message = f"{entry.type} firmware cannot read connector {listing(wrong)}."
        table.report.error(place, message, f"List only connectors among {show(valid)}.")
    elif len(usable) < len(wanted):
        table.report.error(place, "A connector is listed twice.", table.setting("active_connectors", usable))
    elif not wanted and entry.type not in ("ACTUATOR", "BALL_VALVE"):
        message = f"The board {show(entry.key)} has no active connectors, so it gives no channels."
        table.report.warn(place, message, table.setting("active_connectors", valid))
    return tuple(usable)


def _is_loop(entry: BoardEntry) -> bool:
    table, written = entry.table, entry.keys.pt_type
    if not written:
        return "hp_pt_full_scale_psi" in table.data or "hp_pt_connectors" in table.data
    kind = Namespace("sensor type", table.report, (_RATIOMETRIC, _LOOP)).find(written, table.at("pt_type"))
    if kind is None:
        message = f"There is no conversion for pressure sensors of type {show(written)}."
        table.report.error(table.at("pt_type"), message, f'Set it to "{_RATIOMETRIC}" or "{_LOOP}".')
    return kind == _LOOP


def _log_mode(entry: BoardEntry) -> int:
    key = "enable_serial_printing"
    mode = min(max(int(entry.keys.enable_serial_printing), 0), 3)
    if mode != entry.keys.enable_serial_printing:
        message = f"Log modes go from 0 to 3, so {mode} is used."
        entry.table.report.warn(entry.table.at(key), message, entry.table.setting(key, mode))
    return mode


def _check_reference(entry: BoardEntry, board: Board) -> None:
    """The datasheet formulas each assume one reference. Firmware takes 2 to mean 0."""
    needs_supply = board.type == "LC" or (board.type == "PT" and not entry.is_loop)
    if board.encoding == "i" and not board.sensor_type and needs_supply != (board.reference == 1):
        table = entry.table
        used, needed = ("the internal 2.5 V", "its supply")[:: 1 if needs_supply else -1]
        table.report.warn(
            table.at("voltage_reference"),
            f"The board {show(board.key)} measures against {used}, but its sensors' datasheet formula "
            f"assumes {needed}, so their values are off by about a factor of two.",
            table.setting("voltage_reference", int(needs_supply)) + " Then redo any calibration of them.",
        )


def _check_stale(table: Table, board: Board) -> None:
    period_ms = packet_period_ms(board)
    if board.stale_ms is not None and board.stale_ms <= period_ms:
        message = f"This board sends about every {period_ms} ms, so it would go stale between packets."
        table.report.warn(table.at("stale_ms"), message, table.setting("stale_ms", period_ms * 5 // 2))


def _refuse_shared(entries: list[BoardEntry], key: str, what: Callable[[BoardEntry], str]) -> None:
    first: dict[str, BoardEntry] = {}
    for entry in entries:
        other = first.setdefault(what(entry), entry)
        if other is not entry and key not in entry.table.faulty:
            entry.table.faulty.add(key)
            entry.table.report.error(
                entry.table.at(key),
                f"The boards {show(other.key)} and {show(entry.key)} share {what(entry)}.",
                f"Change `{key}` in one of them, or give one `enabled = false`.",
            )
