"""[actuator_roles] and [valves."Name"]: each valve's board, channel and polarity."""

from dataclasses import dataclass

from msgspec.structs import replace

from hotfire.profile import schema
from hotfire.profile.boards import BoardEntry
from hotfire.profile.config import Table
from hotfire.profile.findings import Place, listing, show
from hotfire.profile.lookup import Namespace
from hotfire.profile.model import Valve

MAX_VALVES = 100
_BALL_TRAVEL_MS = 3000
_PWM_ROLES = ("pwm_fuel", "pwm_ox")


@dataclass
class ValveEntry:
    """A valve as it is declared, on an enabled board or not."""

    valve: Valve
    board: BoardEntry
    place: Place
    pwm_role: str


@dataclass
class Valves:
    names: Namespace  # of every role, also the broken ones, so that one mistake is reported once
    entries: dict[str, ValveEntry]

    @property
    def live(self) -> dict[str, Valve]:
        return {name: entry.valve for name, entry in self.entries.items() if entry.board.board}


def read_valves(root: Table, boards: list[BoardEntry]) -> Valves:
    table = root.child("actuator_roles")
    table.refuse_past(len(table.data), MAX_VALVES, "valves")
    roles = table.entries(schema.ValveRole)
    valves = Valves(Namespace("valve", root.report), {})
    for name in table.data:
        is_sound = valves.names.declare(name, table.at(name)) and name in roles
        if is_sound and (entry := _read_role(table, name, roles[name], boards)):
            valves.entries[name] = entry
    _apply_settings(root.child("valves"), valves)
    for board in boards:
        _check_board(board, [entry for entry in valves.entries.values() if entry.board is board])
    _check_pwm_roles(table, valves)
    return valves


def _read_role(
    table: Table, name: str, role: tuple[str, int, int, str], boards: list[BoardEntry]
) -> ValveEntry | None:
    polarity, channel, board_id, pwm_role = role
    report, place = table.report, table.at(name)
    # Diablo takes anything but NO and no, even "No", to be normally closed.
    normally_open = polarity in ("NO", "no")
    if not normally_open and polarity.upper() != "NC":
        message = f"The polarity {show(polarity)} of {show(name)} is ambiguous."
        report.error(place, message, 'Write "NC" for a valve that is closed without power, or "NO".')
    board = _valve_board(table, name, board_id, boards)
    if board is None:
        return None
    is_ball = board.type == "BALL_VALVE"
    if is_ball and normally_open:
        report.error(place, f"{show(name)} is a ball valve, which cannot be normally open.", 'Write "NC".')
    if channel not in board.readable:
        message = f"{show(name)} is on channel {show(channel)}, which the board {show(board.key)} lacks."
        report.error(place, message, f"Use a channel from 1 to {board.readable[-1]}.")
        return None
    sensed = channel in board.keys.active_connectors
    valve = Valve(
        name=name,
        entity=f"{'BV' if is_ball else 'ACT'}_CMD.B{board.slot}.CH{channel}",
        board=board_id,
        channel=channel,
        normally_open=normally_open,
        is_ball=is_ball,
        feedback=f"{name} {'position' if is_ball else 'current'}" if sensed else None,
    )
    return ValveEntry(replace(valve, travel_ms=_BALL_TRAVEL_MS) if is_ball else valve, board, place, pwm_role)


def _valve_board(table: Table, name: str, board_id: int, boards: list[BoardEntry]) -> BoardEntry | None:
    drivers = [board for board in boards if board.type in ("ACTUATOR", "BALL_VALVE")]
    board = max((b for b in boards if b.id == board_id), key=lambda b: b.keys.enabled, default=None)
    if board in drivers:
        return board
    problem = "no board has that id" if board is None else f"that board's type is {show(board.type)}"
    ids = listing(driver.id for driver in drivers if driver.id is not None)
    fix = (
        f"Use the id of a valve board: {ids}." if ids else 'Add a board with `type = "ACTUATOR"` and that id.'
    )
    table.report.error(table.at(name), f"{show(name)} is on board {show(board_id)}, but {problem}.", fix)
    return None


def _apply_settings(parent: Table, valves: Valves) -> None:
    seen = Namespace("[valves] table", parent.report)
    for written in parent.data:
        table = parent.child(written)
        keys = table.read(schema.ValveKeys)
        name = valves.names.find(written, table.at())
        if name is None:
            parent.report.error(table.at(), f"There is no valve {show(written)}.", valves.names.hint(written))
        elif seen.declare(name, table.at()) and (entry := valves.entries.get(name)):
            travel_ms = keys.travel_ms or entry.valve.travel_ms
            entry.valve = replace(entry.valve, travel_ms=travel_ms, energised_amps=keys.energised_amps)


def _check_board(board: BoardEntry, entries: list[ValveEntry]) -> None:
    table, report = board.table, board.table.report
    if board.board is None:
        if entries:
            names = listing(entry.valve.name for entry in entries)
            message = f"The board {show(board.key)} is disabled, so these valves are left out: {names}."
            report.warn(table.at("enabled"), message, table.setting("enabled", True) + " Or remove them.")
        return
    by_channel: dict[int, ValveEntry] = {}
    for entry in entries:
        other = by_channel.setdefault(entry.valve.channel, entry)
        if other is not entry:
            pair = f"{show(other.valve.name)} and {show(entry.valve.name)}"
            message = f"{pair} are both on channel {entry.valve.channel} of board {board.id}."
            report.error(entry.place, message, "Move one to a free channel, or remove it.")
    if unsensed := [entry.valve for entry in entries if entry.valve.feedback is None]:
        connectors = sorted({*board.board.connectors, *(valve.channel for valve in unsensed)})
        report.warn(
            table.at("active_connectors"),
            f"These valves have no feedback, and may stick unseen: {listing(v.name for v in unsensed)}.",
            table.setting("active_connectors", connectors),
        )


def _check_pwm_roles(table: Table, valves: Valves) -> None:
    pulsed = [entry for entry in valves.entries.values() if entry.pwm_role]
    if pulsed and sorted(entry.pwm_role for entry in pulsed) != list(_PWM_ROLES):
        table.report.error(
            pulsed[-1].place,
            f"The thrust controller's roles are {listing(entry.pwm_role for entry in pulsed)}.",
            'Give "pwm_fuel" to one valve and "pwm_ox" to one other, or remove them all.',
        )
