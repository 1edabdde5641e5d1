"""Calibration files as people save them, and past their limits."""

import json

import pytest

from hotfire.calibration.entry import CalibrationError
from hotfire.calibration.import_files import read_calibrations

CSV = "PT4 ADC Code,PT4 Pressure\n220000000.5,0.0\n1080000000.5,500.25\n"
POINTS = [(220000000.5, 0), (1080000000.5, 500.25)]


def sittings(points):
    rows = [{"adc_codes": {key: code}, "reference_pressures": {key: psi}} for key, code, psi in points]
    return json.dumps({"calibration_points": rows}, indent=1)


JSON = sittings(("PT4", *point) for point in POINTS)
SAME = {
    "bom and crlf": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old mac": CSV.replace("\n", "\r"),
    "semicolons and decimal commas": CSV.replace(",", ";").replace(".", ","),
    "tabs": CSV.replace(",", "\t"),
    "title and blank rows": "Bench 2, February\n\n" + CSV.replace("\n", "\n,\n"),
    "capitals and unbroken spaces": CSV.upper().replace(" ", "\xa0"),
    "trailing blanks": CSV.replace("\n", " \n") + "\n\n",
    "json with bom and crlf": "\ufeff\r\n" + JSON.replace("\n", "\r\n"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_the_way_that_it_is_saved_changes_no_point(text):
    (found,) = read_calibrations(text.encode())
    assert [(point.code, point.reference) for point in found.points] == POINTS


REFUSED = {
    'line 3, PT4\'s reference: "#DIV/0!"': CSV.replace("500.25", "#DIV/0!"),
    'line 2, PT4\'s code: ""': CSV.replace("220000000.5", ""),
    "thousands or a decimal": CSV.replace(",", ";").replace("500.25", "1,500"),
    "over 500 calibrations": sittings((str(number), 1, 1) for number in range(501)),
    "recursion depth": '{"a":' + "[" * 100_000,
    "over 1 MiB": CSV + " " * 2**20,
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_refusal_names_its_cause(words):
    with pytest.raises(CalibrationError, match=words):
        read_calibrations(REFUSED[words].encode())
