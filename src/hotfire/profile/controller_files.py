"""The thrust curve and the policy table that [controller] names."""

import csv
from itertools import zip_longest
from math import isfinite
from pathlib import PurePosixPath

from hotfire.profile.config import Table
from hotfire.profile.controller_table import MAX_TABLE_BYTES, POLICY_AXES, LookupTable, TableError, from_bin
from hotfire.profile.findings import LockError, Place, listing, show
from hotfire.profile.folder import MAX_FILE_BYTES, Folder

_HEADER = ["time_s", "thrust_N"]
_BUILD = "Build one with `hotfire lut policy`, or remove `lut_path`."


def _contents(table: Table, key: str, folder: Folder, limit: int) -> tuple[str, bytes]:
    path = PurePosixPath(table.data[key])
    fix = (
        f"Put a file of at most {limit >> 10} KiB in the profile's folder and name it so, or remove `{key}`."
    )
    if path.is_absolute() or ".." in path.parts:
        raise LockError(table.at(key), f"{show(str(path))} is not a path within the profile's folder.", fix)
    data = folder.data(name := str(path), limit)
    if data is None:
        raise LockError(table.at(key), f"{show(name)} cannot be read: {folder.unreadable[name]}.", fix)
    return name, data


def read_curve(table: Table, folder: Folder) -> tuple[tuple[float, float], ...]:
    name, data = _contents(table, "thrust_curve_path", folder, MAX_FILE_BYTES)
    rows = _rows(name, data)
    place, header = rows[0] if rows else (Place(name), [])
    columns = [cell.casefold() for cell in header]
    if any(columns.count(column.casefold()) != 1 for column in _HEADER):
        fix = f"Start it with the line `{','.join(_HEADER)}`, and put commas between its cells."
        raise LockError(place, f"this is not a thrust curve: it starts with {show(','.join(header))}.", fix)
    if len(rows) < 3:
        raise LockError(place, "its thrust curve has fewer than two rows.", "Add rows such as `1.5,6000`.")
    points: list[tuple[float, float]] = []
    for place, cells in rows[1:]:
        point = _point(columns, cells)
        if point is None:
            fix = "Write seconds, a comma, and newtons from 0 to 1e9, such as `1.5,6000`."
            raise LockError(place, f"its thrust curve has the row {show(','.join(cells))}.", fix)
        if points and point[0] <= points[-1][0]:
            raise LockError(place, "its thrust curve's times do not rise.", "Make this later than the last.")
        points.append(point)
    return tuple(points)


def _rows(name: str, data: bytes) -> list[tuple[Place, list[str]]]:
    try:
        reader = csv.reader(data.decode("utf-8-sig").splitlines(), skipinitialspace=True)
        rows = [(Place(name, reader.line_num), [cell.strip() for cell in row]) for row in reader]
    except (UnicodeDecodeError, csv.Error):
        fix = 'Save it with the encoding UTF-8 (in Excel, as "CSV UTF-8").'
        raise LockError(Place(name), "its thrust curve is not CSV in UTF-8.", fix) from None
    return [(place, cells) for place, cells in rows if any(cells)]


def _point(columns: list[str], cells: list[str]) -> tuple[float, float] | None:
    # A cell under no heading may be the rest of a number with a comma in it.
    if any(cell and not column for column, cell in zip_longest(columns, cells)):
        return None
    try:
        time_s, thrust_n = (float(cells[columns.index(column.casefold())]) for column in _HEADER)
    except (ValueError, IndexError):
        return None
    return (time_s, thrust_n) if isfinite(time_s) and 0 <= thrust_n <= 1e9 else None


def read_policy(table: Table, folder: Folder) -> LookupTable:
    place = table.at("lut_path")
    name, data = _contents(table, "lut_path", folder, MAX_TABLE_BYTES)
    if name.lower().endswith(".npz"):
        fix = "Make one with `hotfire lut convert TABLE.npz TABLE.bin`, and name that."
        raise LockError(place, "the controller runs from a .bin table.", fix)
    try:
        policy = from_bin(data)
    except TableError as error:
        raise LockError(place, f"{show(name)} is no lookup table: {error}.", _BUILD) from None
    if unknown := [axis for axis in policy.axes if axis not in POLICY_AXES]:
        raise LockError(place, f"the controller has no value for the axes {listing(unknown)}.", _BUILD)
    if policy.duty_outputs is None:
        raise LockError(place, f"{show(name)} has no duties in it.", _BUILD)
    if failed := max(map(policy.failed_nodes, policy.duty_outputs)):
        message = f"{failed} nodes of {show(name)} failed. Near them the solver runs in the table's place."
        table.report.warn(place, message, _BUILD)
    return policy
