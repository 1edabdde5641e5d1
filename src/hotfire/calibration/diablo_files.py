"""`cubic_calibration.json` and `lc_tare.json`, for tools that read the Diablo stack's results."""

import contextlib
import time
from collections.abc import Iterable
from math import comb, sqrt
from pathlib import Path
from statistics import fmean
from typing import Any
from zlib import crc32

import msgspec

from hotfire.calibration.book import Book
from hotfire.calibration.entry import Entry, Point, Polynomial, Sensor
from hotfire.calibration.fit import Fit, fit_or_datasheet, uses_formula
from hotfire.calibration.store import write_json

KINDS = {"psi": "PT", "kg": "LC"}
_MARK = {"generator": "hotfire"}
_MAPS = ("polynomials", "poly_coeffs", "adc_norm_min", "adc_norm_scale")


def write_diablo_files(folder: Path, book: Book, sensors: Iterable[Sensor]) -> None:
    filed = [(s, book.entry(s)) for s in sensors if s.unit in KINDS and s.is_straight]
    fits = [(sensor, entry, fit_or_datasheet(sensor, entry)) for sensor, entry in filed]
    tares = [_tare(sensor, entry.tare, found) for sensor, entry, found in fits if entry.tare]
    _write(folder / "cubic_calibration.json", _calibration(fits))
    _write(folder / "lc_tare.json", {"version": 1, "tares": tares})


def uid_of(sensor: Sensor) -> int:
    return sensor.channel.board * 100 + sensor.channel.connector


def logical_of(sensor: Sensor) -> int:
    return (sensor.channel.board - 1) % 10 * 10 + sensor.channel.connector


def _write(path: Path, content: dict[str, Any]) -> None:
    """A file of that name that someone has put here, perhaps to import it, is kept."""
    with contextlib.suppress(FileNotFoundError):
        if b'"generator": "hotfire"' not in path.read_bytes():
            path.rename(path.with_stem(f"{path.stem}-found-{time.time_ns()}"))
    write_json(path, _MARK | content)


def _calibration(fits: list[tuple[Sensor, Entry, Fit]]) -> dict[str, Any]:
    maps: dict[str, Any] = {f"{kind}calibration_{name}": {} for kind in ("", "lc_") for name in _MAPS}
    states = {}
    for sensor, entry, found in fits:
        states[str(uid_of(sensor))] = state = _state(sensor, entry, found)
        if state["status"] == "OK":
            values = (
                [*state["coeffs"].values()],
                state["polyCoeffs"],
                state["adcNormMin"],
                state["adcNormScale"],
            )
            prefix = "lc_" if state["kind"] == "LC" else ""
            for name, value in zip(_MAPS, values, strict=True):
                maps[f"{prefix}calibration_{name}"][str(logical_of(sensor))] = value
    head = {"sensor_type": "PT", "unit": "PSI", "framework": "cubic", "generated_unix": time.time()}
    return head | maps | {"cubic_state": states}


def _state(sensor: Sensor, entry: Entry, found: Fit) -> dict[str, Any]:
    """Its coefficients are those of the curve in use, and its points those that are believed."""
    fitted = _in_use(sensor, found)
    rows = zip(entry.points, found.residuals, found.outliers, strict=True)
    kept = [(point, residual) for point, residual, is_outlier in rows if not is_outlier]
    # Our own key. It tells an import that the polynomial is not the fit of these points.
    inherited: dict[str, Any] = {"polynomialCodes": found.curve.fitted} if uses_formula(sensor, entry) else {}
    return inherited | {
        "boardId": sensor.channel.board,
        "connector": sensor.channel.connector,
        "logicalCh": logical_of(sensor),
        "role": sensor.name,
        "kind": KINDS[sensor.unit],
        "rawUnit": "adc",
        "active_model": sensor.model,
        "status": "OK" if fitted.coefficients else "PENDING",
        "last_error": "",
        "numPoints": len(kept),
        "degree": max(0, len(fitted.coefficients) - 1),
        "rmse": sqrt(fmean(r**2 for _, r in kept)) if fitted.coefficients and kept else 0.0,
        "updatedAt": max((point.time_s for point in entry.points), default=0.0),
        "coeffs": dict(zip("ABCD", _expanded(fitted), strict=True)),
        "polyCoeffs": fitted.coefficients,
        "adcNormMin": fitted.centre,
        "adcNormScale": fitted.scale,
        "points": [{"adc": entry.code_of(p), "psi": p.reference, "t": p.time_s} for p, _ in kept],
    }


def _in_use(sensor: Sensor, found: Fit) -> Polynomial:
    """Of the code. It has no terms where a fitted sensor has no fit."""
    if sensor.model == "physics":
        (low, high), (start, end) = found.curve.codes, found.curve.values
        return Polynomial((start, end - start), low, high - low)
    if (polynomial := found.polynomial) is None:
        return Polynomial(())
    centre = sensor.datasheet.code_at(polynomial.centre)
    scale = sensor.datasheet.code_at(polynomial.centre + polynomial.scale) - centre
    return Polynomial(polynomial.coefficients, centre, scale)


def _expanded(polynomial: Polynomial) -> list[float]:
    """In powers of the code itself, from the third down."""
    terms, centre, scale = list(enumerate(polynomial.coefficients)), polynomial.centre, polynomial.scale
    return [
        sum((term / scale**n * comb(n, power) * (-centre) ** (n - power) for n, term in terms[power:]), 0.0)
        for power in (3, 2, 1, 0)
    ]


def _tare(sensor: Sensor, tare: Point, found: Fit) -> dict[str, Any]:
    return {
        "uid": uid_of(sensor),
        "entity": sensor.channel.entity.replace(".", "_Cal."),
        "adc_at_tare": tare.code,
        "offset_kg": found.curve.value_at(tare.code),
        "set_at_ms": round(tare.time_s * 1000),
        "curve_fp": crc32(msgspec.json.encode(found.curve)),
    }
