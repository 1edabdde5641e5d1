"""Reading the Diablo stack's calibration files: its store, the older JSON shapes and the bench CSV."""

import csv
import io
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from hotfire.calibration.entry import LARGEST, CalibrationError, Number, Point, Polynomial, UnixTime
from hotfire.profile.findings import show

MAX_FILE_BYTES = 1024 * 1024
_MAX_KEYS = 500
_UNITS = {"PT": "psi", "LC": "kg", "RTD": "°C", "TC": "°C"}
_PLACEHOLDERS = ((0, 0, 0, 0), (0, 0, 1e-8, 0))
_COLUMN = re.compile(r"(PT|LC|RTD|TC) ?(\d+) (.+)")
_REFERENCES = ("PRESSURE", "FORCE", "LOAD", "WEIGHT", "MASS", "TEMPERATURE")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")

_Terms = Annotated[tuple[Number, ...], Meta(max_length=4)]
_Raw = Annotated[tuple[Number, ...], Meta(min_length=4, max_length=4)]


@dataclass(frozen=True, slots=True)
class Found:
    """One sensor's calibration in a file."""

    key: str
    kind: str
    role: str = ""
    points: tuple[Point, ...] = ()
    polynomial: Polynomial | None = None  # of the code
    codes: tuple[float, float] | None = None  # between which the polynomial was fitted, where that is known
    unusable: str | None = None  # why it is no calibration

    @property
    def unit(self) -> str:
        return _UNITS[self.kind]


class _StoredPoint(Struct):
    adc: Number
    psi: Number
    t: UnixTime = 0


class _Stored(Struct, rename={"raw_unit": "rawUnit", "terms": "polyCoeffs", "codes": "polynomialCodes"}):
    points: list[_StoredPoint]
    role: str = ""
    kind: str = "PT"
    raw_unit: str = "adc"
    active_model: str = ""
    terms: _Terms = ()
    codes: tuple[Number, Number] | None = None
    centre: Number = msgspec.field(default=0, name="adcNormMin")
    scale: Number = msgspec.field(default=1, name="adcNormScale")


class _Sitting(Struct):
    adc_codes: dict[str, Number]
    reference_pressures: dict[str, Number]


class _File(Struct):
    sensor_type: str = "PT"
    cubic_state: dict[str, _Stored] = {}
    calibration_polynomials: dict[str, _Raw] = {}
    calibration_poly_coeffs: dict[str, _Terms] = {}
    calibration_adc_norm_min: dict[str, Number] = {}
    calibration_adc_norm_scale: dict[str, Number] = {}
    calibration_points: list[_Sitting] = []


def read_calibrations(content: bytes) -> list[Found]:
    if len(content) > MAX_FILE_BYTES:
        raise CalibrationError(f"the file is over {MAX_FILE_BYTES >> 20} MiB")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise CalibrationError("the file is not UTF-8 text; save it as that") from None
    try:
        reader = _from_json if text.lstrip().startswith(("{", "[")) else _from_csv
        found = list(islice(reader(text), _MAX_KEYS + 1))
    except (msgspec.DecodeError, csv.Error, RecursionError) as error:
        raise CalibrationError(f"the file is damaged: {error}") from None
    if not 0 < len(found) <= _MAX_KEYS:
        raise CalibrationError(f"the file holds {f'over {_MAX_KEYS}' if found else 'no'} calibrations")
    return found


def _from_json(text: str) -> Iterator[Found]:
    file = msgspec.json.decode(text, type=_File)
    for kind in (file.sensor_type, *(stored.kind for stored in file.cubic_state.values())):
        if kind not in _UNITS:
            raise CalibrationError(f"the sensor type {show(kind)} is none of {', '.join(_UNITS)}")
    if file.cubic_state:
        yield from (_from_store(key, stored) for key, stored in file.cubic_state.items())
        return
    sat = [key for sitting in file.calibration_points for key in sitting.adc_codes]
    for key in dict.fromkeys([*file.calibration_polynomials, *file.calibration_poly_coeffs, *sat]):
        yield _from_older(key, file)


def _from_store(key: str, stored: _Stored) -> Found:
    if stored.raw_unit != "adc":
        return Found(key, stored.kind, stored.role, unusable="its points are volts, not ADC codes")
    found = _of_points(key, stored.kind, stored.role, [Point(p.adc, p.psi, p.t) for p in stored.points])
    # Under physics, the terms are the datasheet's.
    has_polynomial = any(stored.terms[1:]) and stored.scale and stored.active_model != "physics"
    if has_polynomial and (stored.codes or not stored.points):
        polynomial = Polynomial(stored.terms, stored.centre, stored.scale)
        return replace(found, polynomial=polynomial, codes=stored.codes, unusable=None)
    return found


def _from_older(key: str, file: _File) -> Found:
    kind, now_s = file.sensor_type, time.time()
    points = [
        Point(sitting.adc_codes[key], sitting.reference_pressures[key], now_s)
        for sitting in file.calibration_points
        if key in sitting.adc_codes and key in sitting.reference_pressures
    ]
    if len({point.reference for point in points}) > 1:
        return _of_points(key, kind, "", points)
    if any((terms := file.calibration_poly_coeffs.get(key, ()))[1:]):
        least, scale = file.calibration_adc_norm_min.get(key), file.calibration_adc_norm_scale.get(key, 0)
        if least is None or scale < 1:
            return Found(key, kind, unusable="its polynomial lacks its minimum or its scale")
        return Found(key, kind, polynomial=Polynomial(terms, least, scale), codes=(least, least + scale))
    raw = file.calibration_polynomials.get(key, _PLACEHOLDERS[0])
    if raw in _PLACEHOLDERS:
        return Found(key, kind, unusable="a placeholder, not a calibration")
    return Found(key, kind, polynomial=Polynomial(raw[::-1]))


def _of_points(key: str, kind: str, role: str, points: list[Point]) -> Found:
    """The Diablo stack once stored every capture twice, which would make a fit look surer than it is."""
    once = tuple({(point.code, point.reference): point for point in points}.values())
    return Found(key, kind, role, once, unusable=None if once else "it has no points")


def _from_csv(text: str) -> Iterator[Found]:
    lines = text.splitlines()
    start = next(
        (n for n, line in enumerate(lines) if re.search(r"(?i)\d\s+(adc\s+code|voltage)", line)), None
    )
    if start is None:
        raise CalibrationError('the file is neither JSON nor a bench CSV with a column like "PT1 ADC Code"')
    delimiter = max(",;\t", key=lines[start].count)
    header, *body = csv.reader(io.StringIO("\n".join(lines[start:])), delimiter=delimiter, strict=True)
    rows = [(start + 2 + n, row) for n, row in enumerate(body) if any(map(str.strip, row))]
    for line, row in rows:
        if len(row) < len(header) or any(map(str.strip, row[len(header) :])):
            raise CalibrationError(f"line {line} should have {len(header)} cells, and has {len(row)}")
    sensors: dict[tuple[str, str], dict[str, int]] = {}
    for index, title in enumerate(header):
        if match := _COLUMN.fullmatch(" ".join(title.upper().split())):
            columns = sensors.setdefault((match[1], match[2]), {})
            if columns.setdefault(match[3], index) != index:
                raise CalibrationError(f"there are two columns called {show(title)}")
    for (kind, number), columns in sensors.items():
        yield _from_columns(kind + number, kind, columns, rows, delimiter != ",")


def _from_columns(
    key: str, kind: str, columns: dict[str, int], rows: list[tuple[int, list[str]]], may_use_commas: bool
) -> Found:
    reference = next((columns[name] for name in _REFERENCES if name in columns), None)
    if "ADC CODE" not in columns:
        return Found(key, kind, unusable="it has no ADC codes; volts cannot be used")
    if reference is None:
        return Found(key, kind, unusable=f"it has no column of references, such as {key} Pressure")
    cells = [(line, row[columns["ADC CODE"]].strip(), row[reference].strip()) for line, row in rows]
    now_s = time.time()
    points = [
        Point(
            _number(code, f"line {line}, {key}'s code", may_use_commas),
            _number(value, f"line {line}, {key}'s reference", may_use_commas),
            now_s,
        )
        for line, code, value in cells
        if code or value
    ]
    return _of_points(key, kind, "", points)


def _number(cell: str, place: str, may_use_commas: bool) -> float:
    if may_use_commas and _THOUSANDS.fullmatch(cell):
        raise CalibrationError(f"{place}: {show(cell)} may be thousands or a decimal; add or drop a digit")
    try:
        value = float(cell.replace(",", ".") if may_use_commas else cell)
    except ValueError:
        value = float("nan")
    if not abs(value) <= LARGEST:
        raise CalibrationError(f"{place}: {show(cell)} is not a plain, finite number")
    return value
