"""[sensor_types.<NAME>]: kinds of sensor that the profile itself describes."""

import re
from itertools import pairwise
from typing import get_args

from hotfire.profile.config import Table
from hotfire.profile.datasheets import SensorType
from hotfire.profile.findings import show
from hotfire.profile.lookup import Namespace
from hotfire.profile.model import BoardType
from hotfire.profile.schema import SensorTypeKeys
from hotfire.wire.packets import Encoding

MAX_SENSOR_TYPES = 32

_ENCODINGS: dict[str, Encoding] = {"int32": "i", "uint32": "I", "float32": "f"}
_TAKEN = (*get_args(BoardType), "ENC", "ACT", "BV", "ENV", "DERIVED", "SEQUENCER")  # as types or in entities


def read_sensor_types(root: Table) -> dict[str, SensorType]:
    parent = root.child("sensor_types")
    parent.refuse_past(len(parent.data), MAX_SENSOR_TYPES, "sensor types")
    names = Namespace("sensor type", root.report, _TAKEN)
    types = {}
    for name in parent.data:
        table = parent.child(name)
        if not re.fullmatch(r"[A-Za-z]{1,16}", name):
            fix = "Use 1 to 16 letters: it begins its channels' names, as in STRAIN1.CH2."
            root.report.error(table.at(), f"{show(name)} cannot be a sensor type's name.", fix)
        elif names.declare(name, table.at()) and (keys := table.read_entry(SensorTypeKeys)):
            types[name] = _sensor_type(name, table, keys)
    return types


def _sensor_type(name: str, table: Table, keys: SensorTypeKeys) -> SensorType:
    (low, high), points = keys.valid, sorted((code, value) for code, value in keys.conversion)
    if low >= high:
        table.report.error(table.at("valid"), "No value is in this range.", "Put the lower end first.")
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(points)]
    if not any(all(run > 1e-12 and sign * rise > 1e-12 for run, rise in steps) for sign in (1, -1)):
        fix = "Give each code once, with values that all rise or all fall."
        table.report.error(table.at("conversion"), "This conversion does not go one way.", fix)
    return SensorType(
        name=name,
        encoding=_ENCODINGS[keys.encoding],
        quantity=keys.quantity,
        unit=keys.unit,
        valid=(low, high),
        points=tuple(points),
        zero_is_failure=keys.encoding != "float32" if keys.zero_is_failure is None else keys.zero_is_failure,
        rate_hz=keys.rate_hz,
        samples_per_packet=keys.samples_per_packet,
    )
