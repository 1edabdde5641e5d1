"""A channel for every active connector: its role, and the datasheet that turns its codes into units."""

import re
from typing import Any

from msgspec.structs import replace

from hotfire.profile import datasheets, model, schema
from hotfire.profile.boards import BoardEntry
from hotfire.profile.channels import Channels
from hotfire.profile.config import Table
from hotfire.profile.datasheets import Datasheet
from hotfire.profile.findings import Place, show
from hotfire.profile.labjack_inputs import roles_of
from hotfire.profile.lookup import Namespace, closest, near_miss
from hotfire.profile.model import Board, Channel
from hotfire.profile.names import fold
from hotfire.profile.rates import hold_ms
from hotfire.profile.valves import Valves
from hotfire.wire.labjack import JUNCTION_AIN

_MEASURES = {  # quantity and unit
    "PT": ("pressure", "psi"),
    "LC": ("load", "kg"),
    "TC": ("temperature", "°C"),
    "RTD": ("temperature", "°C"),
    "ENCODER": ("angle", "°"),
    "ACTUATOR": ("current", "A"),
    "BALL_VALVE": ("position", "%"),
    "VOLTAGE": ("voltage", "V"),
    "CJC": ("temperature", "°C"),
}
_AIR_MEASURES = {1: ("temperature", "°C"), 2: ("pressure", "Pa"), 3: ("humidity", "%RH")}
_USUAL_MODELS: dict[str, model.Model] = {"PT": "cubic", "LC": "linear"}
_OVERRIDES = ("full_scale", "sense_resistor", "sensitivity", "pga")
_BOARD_TABLE = re.compile(rf"(sensor_roles|calibration_(?:model|{'|'.join(_OVERRIDES)}))_(.+)")
_RATIOMETRIC_FULL_SCALE_PSI = 1000


def read_channels(root: Table, boards: list[BoardEntry], valves: Valves) -> Channels:
    reader = _Reader(root)
    # Valves come first, so that a clash of names is reported at the sensor's role.
    for entry in boards:
        if entry.board and entry.board.has_valves:
            reader.add_feedback(entry, entry.board, valves)
    for entry in boards:
        if entry.type == "T7":
            reader.add_inputs(entry)
        elif not (entry.board and entry.board.has_valves):
            reader.add_sensors(entry)
    _check_board_tables(root)
    order = [entry.id for entry in boards]
    channels = reader.channels
    channels.by_name = dict(sorted(channels.by_name.items(), key=lambda item: order.index(item[1].board)))
    return channels


class _Reader:
    def __init__(self, root: Table) -> None:
        self.channels = Channels(Namespace("channel", root.report), Namespace("sensor", root.report))
        self._root = root
        self._report = root.report
        calibration = root.child("calibration")
        self._tc = calibration.child("tc").read(schema.ThermocoupleKeys)
        self._rtd = calibration.child("rtd").read(schema.RtdKeys)
        self._lc = calibration.child("lc").read(schema.LoadCellKeys)

    def add_feedback(self, entry: BoardEntry, board: Board, valves: Valves) -> None:
        names = {v.channel: v.feedback for v in valves.live.values() if v.board == board.id}
        datasheet = datasheets.BallPosition() if board.type == "BALL_VALVE" else datasheets.CoilCurrent()
        for connector in board.connectors:
            self._add(entry, board, connector, names.get(connector), datasheet, "physics")

    def add_sensors(self, entry: BoardEntry) -> None:
        table = self._root.child(f"sensor_roles_{entry.key}")
        board = entry.board
        if board and board.encoding and not table.data:
            table = self._root.child("sensor_roles")
        connectors = table.entries(schema.Whole)
        if board is None or not entry.readable:
            self._note_absent(entry, list(connectors))
            return
        roles = self._roles(entry, board, table, connectors)
        if board.type == "ENVIRONMENTAL":
            roles = {number: f"{board.key} {air[0]}" for number, air in _AIR_MEASURES.items()} | roles
        known = Namespace("sensor", self._report, table.data)
        models = self._by_role("model", schema.Model, entry, known)
        overrides = {what: self._by_role(what, schema.Positive, entry, known) for what in _OVERRIDES}
        usual_model = "physics" if entry.is_loop else _USUAL_MODELS.get(board.type, "physics")
        for connector in board.connectors:
            role = roles.get(connector, "")
            given = {what: values[role] for what, values in overrides.items() if role in values}
            chosen = models.get(role, usual_model)
            name = self._add(
                entry, board, connector, role, self._datasheet(entry, given), chosen, table.at(role)
            )
            if role and chosen == "physics" and "full_scale" not in given:
                self._check_full_scale(entry, role, table.at(role))
            fix = self._root.child(f"calibration_model_{entry.key}").setting(role, "physics")
            self.channels.unblind[name] = fix if role else 'Give it a role, with the model "physics".'

    def add_inputs(self, entry: BoardEntry) -> None:
        """A T7's inputs each have a table of their own, which holds all but the model."""
        board = entry.board
        if board is None:
            self._note_absent(entry, roles_of(entry.table))
            return
        for prefix in ("sensor_roles", *(f"calibration_{what}" for what in _OVERRIDES)):
            if (table := self._root.child(f"{prefix}_{entry.key}")).data:
                fix = f"Say it in the input's own [[boards.{entry.key}.channels]] entry, and remove this."
                self._report.warn(table.at(), f"{table.title} has no effect on a T7.", fix)
        known = Namespace("sensor", self._report, roles_of(entry.table))
        models = self._by_role("model", schema.Model, entry, known)
        junction = datasheets.ColdJunction(channel=entry.entity(JUNCTION_AIN), hold_ms=hold_ms(board))
        for table, role, sheet in entry.inputs:
            if role and _is_other_entity(role, entry.entity(sheet.ain)):
                self._report.error(table.at("role"), f"{show(role)} is another channel's name.", "Rename it.")
            datasheet = replace(sheet, junction=junction) if sheet.kind == "TC" else sheet
            chosen = models.get(role or "", "physics")
            name = self._add(entry, board, sheet.ain, role, datasheet, chosen, table.at("role"))
            fix = self._root.child(f"calibration_model_{entry.key}").setting(name, "physics")
            self.channels.unblind[name] = fix

    def _add(
        self,
        entry: BoardEntry,
        board: Board,
        connector: int,
        role: str | None,
        datasheet: Datasheet,
        chosen: model.Model,
        role_at: Place | None = None,
    ) -> str:
        entity = entry.entity(connector)
        name = role or entity
        if role_at and role:
            is_new = self.channels.names.declare(role, role_at)
            self.channels.roles.admit(role)
        else:
            is_new = self.channels.names.admit(name)
        if is_new:
            quantity, unit = _measure(board, connector, datasheet)
            self.channels.by_name[name] = Channel(
                name=name,
                entity=entity,
                board=board.id,
                connector=connector,
                unit=unit,
                quantity=quantity,
                datasheet=datasheet,
                role=role or None,
                model=chosen,
            )
            self._check_model(entry, self.channels.by_name[name])
        return name

    def _check_full_scale(self, entry: BoardEntry, role: str, place: Place) -> None:
        """A datasheet value counts as calibrated, so its scale must not be a guess."""
        match self._datasheet(entry, {}):
            case datasheets.Ratiometric(full_scale):
                unit = "psi"
            case datasheets.CurrentLoop(full_scale) if "hp_pt_full_scale_psi" not in entry.table.data:
                unit = "psi"
            case datasheets.LoadCell(full_scale) if "full_scale_value" not in self._lc.model_fields_set:
                unit = "kg"
            case _:
                return
        fix = self._root.child(f"calibration_full_scale_{entry.key}").setting(role, full_scale)
        message = f"{show(role)} has no full scale, so it is taken for a {full_scale:g} {unit} sensor."
        self._report.warn(place, message, f"{fix} Use the figure on its datasheet.")

    def _check_model(self, entry: BoardEntry, channel: Channel) -> None:
        if channel.model != "physics" and not channel.can_be_fitted:
            table = self._root.child(f"calibration_model_{entry.key}")
            message = f"{show(channel.name)} cannot be fitted to points, so it stays uncalibrated."
            self._report.warn(table.at(channel.name), message, table.setting(channel.name, "physics"))

    def _roles(
        self, entry: BoardEntry, board: Board, table: Table, connectors: dict[str, int]
    ) -> dict[int, str]:
        roles: dict[int, str] = {}
        for role, connector in connectors.items():
            place, where = table.at(role), f"connector {show(connector)} of the board {show(entry.key)}"
            if connector not in entry.readable:
                fix = f"Use one of {show(entry.readable)}."
                self._report.error(place, f"{show(role)} is on {where}, which cannot be read.", fix)
            elif roles.setdefault(connector, role) != role:
                message = f"{show(roles[connector])} and {show(role)} are both on {where}."
                self._report.error(place, message, "Move one to a free connector, or remove it.")
            elif not role or _is_other_entity(role, entry.entity(connector)):
                self._report.error(place, f"{show(role)} cannot be the role of {where}.", "Rename it.")
                del roles[connector]
            elif connector not in board.connectors:
                reason = f"is on {where}, which is not active"
                fix = entry.table.setting(
                    "active_connectors", sorted([*entry.keys.active_connectors, connector])
                )
                self.channels.absent[fold(role)] = reason, fix
                if "active_connectors" not in entry.table.faulty:
                    self._report.warn(place, f"{show(role)} {reason}.", fix)
        return roles

    def _note_absent(self, entry: BoardEntry, roles: list[str]) -> None:
        if entry.keys.enabled:
            why = f"is on the board {show(entry.key)}, which gives no channels", "Name another sensor."
        else:
            why = f"is on the disabled board {show(entry.key)}", entry.table.setting("enabled", True)
        self.channels.absent.update(dict.fromkeys(map(fold, roles), why))

    def _by_role(self, what: str, kind: Any, entry: BoardEntry, roles: Namespace) -> dict[str, Any]:
        table = self._root.child(f"calibration_{what}_{entry.key}")
        values: dict[str, Any] = {}
        for written, value in table.entries(kind).items():
            role = roles.find(written, table.at(written))
            if role is None:
                message = f"{show(written)} is no role on the board {show(entry.key)}, so this has no effect."
                self._report.warn(table.at(written), message, roles.hint(written))
            elif values.setdefault(role, value) != value:
                self._report.error(table.at(written), f"{show(role)} is listed twice.", "Remove one.")
        return values

    def _datasheet(self, entry: BoardEntry, given: dict[str, float]) -> Datasheet:
        keys, lc, rtd = entry.keys, self._lc, self._rtd
        match entry.type:
            case "PT" if entry.is_loop:
                return datasheets.CurrentLoop(
                    given.get("full_scale", keys.hp_pt_full_scale_psi),
                    given.get("sense_resistor", keys.hp_pt_sense_resistor_ohms),
                    keys.adc_ref_voltage,
                )
            case "PT":
                return datasheets.Ratiometric(given.get("full_scale", _RATIOMETRIC_FULL_SCALE_PSI))
            case "LC":
                return datasheets.LoadCell(
                    given.get("full_scale", lc.full_scale_value),
                    given.get("sensitivity", lc.sensitivity_mv_per_v),
                    given.get("pga", lc.pga_gain),
                )
            case "TC":
                return datasheets.Thermocouple(self._tc.adc_ref_voltage)
            case "RTD":
                return datasheets.Rtd(rtd.adc_ref_voltage, rtd.excitation_ua, rtd.r0_ohm)
            case "ENVIRONMENTAL":
                return datasheets.Air()
        return entry.sensor_type or datasheets.Encoder()


def _measure(board: Board, connector: int, datasheet: Datasheet) -> tuple[str, str]:
    if isinstance(datasheet, datasheets.AnalogInput):
        return _MEASURES[datasheet.kind]
    if board.sensor_type:
        return board.sensor_type.quantity, board.sensor_type.unit
    return _AIR_MEASURES[connector] if board.type == "ENVIRONMENTAL" else _MEASURES[board.type]


def _is_other_entity(role: str, entity: str) -> bool:
    """A run's channels can be asked for by role or by entity, so a role must not look like another's."""
    return fold(role) != fold(entity) and bool(re.fullmatch(r"[a-z]+\d+\.(ch\d+|ain\d+|cjc)", fold(role)))


def _check_board_tables(root: Table) -> None:
    boards = root.child("boards").data
    prefixes = ("sensor_roles", "calibration_model", *(f"calibration_{what}" for what in _OVERRIDES))
    known = [f"{prefix}_{board}" for prefix in prefixes for board in boards]
    for key in root.data:
        match = _BOARD_TABLE.fullmatch(key)
        if match and match[2] not in boards and root.data[key]:
            guess = closest(match[2], boards)
            fix = f"Did you mean [{match[1]}_{guess}]? If so, write that." if guess else "Remove this table."
            root.report.warn(root.at(key), f"There is no board {show(match[2])}, so this has no effect.", fix)
        elif not match and key != "sensor_roles" and (guess := near_miss(key, known)):
            fix = f"Did you mean [{guess}]? If so, write that."
            root.report.error(root.at(key), f"[{key}] is not a known table.", fix)
