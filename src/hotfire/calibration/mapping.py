"""Which of a file's calibrations goes to which sensor.

Only a role says for sure. A bare key may be a connector, a logical number or a uid with an obsolete board id,
so it gives suggestions and nothing more.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from hotfire.calibration import edits
from hotfire.calibration.actions import Import, Imported
from hotfire.calibration.book import Book
from hotfire.calibration.desk import Desk
from hotfire.calibration.diablo_files import logical_of, uid_of
from hotfire.calibration.entry import CalibrationError, Inherited, Sensor
from hotfire.calibration.import_files import Found
from hotfire.profile.findings import show
from hotfire.profile.names import fold


@dataclass(slots=True)
class Match:
    key: str
    role: str  # in the file
    holds: str
    state: Literal["mapped", "undecided", "skipped", "refused", "unusable"]
    sensor: str | None
    note: str  # what it would do, or why not
    suggestions: list[str]
    choices: list[str]  # every sensor of its unit


def match(desk: Desk, book: Book, found: list[Found], chosen: Mapping[str, str | None]) -> list[Match]:
    """`chosen` gives a key its sensor, or None to skip it."""
    keys = {fold(item.key) for item in found}
    if unknown := [key for key in chosen if fold(key) not in keys]:
        known = ", ".join(item.key for item in found)
        raise CalibrationError(f"the file has no key {show(unknown[0])}; it has {known}")
    folded = {fold(key): name for key, name in chosen.items()}
    matches = [_match(desk, book, item, folded) for item in found]
    for each in matches:
        rivals = [other.key for other in matches if other is not each and other.sensor == each.sensor]
        if each.sensor and rivals:
            each.state, each.note = "refused", f"{', '.join(rivals)} would go to this sensor too"
    return matches


def import_action(desk: Desk, file: str, found: list[Found], matches: list[Match]) -> Import:
    """Nothing is left out unless the user has said so."""
    if open_keys := [each.key for each in matches if each.state in ("undecided", "refused")]:
        raise CalibrationError(
            f"nothing is imported until these are mapped or skipped: {', '.join(open_keys)}"
        )
    pairs = zip(found, matches, strict=True)
    items = tuple(_imported(item, desk.sensors[each.sensor]) for item, each in pairs if each.sensor)
    if not items:
        raise CalibrationError("there is nothing to import")
    return Import(file, items)


def _match(desk: Desk, book: Book, item: Found, chosen: Mapping[str, str | None]) -> Match:
    alike = [sensor for sensor in desk.sensors.values() if sensor.unit == item.unit]
    holds = edits.contents(item.points, item.polynomial is not None)
    suggestions, choices = _suggestions(item, alike), [sensor.name for sensor in alike]
    found = Match(item.key, item.role, holds, "undecided", None, "", suggestions, choices)
    by_role = next((name for name in desk.sensors if fold(name) == fold(item.role)), None)
    name = chosen.get(fold(item.key), by_role)
    if item.unusable:
        found.state, found.note = "unusable", item.unusable
    elif name is not None:
        sensor = desk.find(name)
        found.sensor = sensor.name
        try:
            result = edits.take_import(sensor, book.entry(sensor), _imported(item, sensor))[1]
            found.state, found.note = (
                "mapped",
                " ".join([result.text.partition("; now ")[2] + ".", *result.warnings]),
            )
        except CalibrationError as error:
            found.state, found.note = "refused", str(error)
    elif fold(item.key) in chosen:
        found.state = "skipped"
    else:
        found.note = "this stand has no such role" if item.role else "the file names no role"
    return found


def _suggestions(item: Found, sensors: list[Sensor]) -> list[str]:
    digits = re.fullmatch(r"[A-Z]*([0-9]{1,9})", item.key)
    number = int(digits[1]) if digits else 0
    exact = [sensor.name for sensor in sensors if number in (uid_of(sensor), logical_of(sensor))]
    return exact + [s.name for s in sensors if s.channel.connector == number % 100 and s.name not in exact]


def _imported(item: Found, sensor: Sensor) -> Imported:
    low, high = item.codes or (sensor.datasheet.codes[0], sensor.datasheet.codes[-1])
    formula = Inherited(item.polynomial, low, high) if item.polynomial else None
    return Imported(sensor.name, item.unit, item.points, formula)
