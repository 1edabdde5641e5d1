import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from hotfire.calibration.book import Book
from hotfire.calibration.diablo_files import logical_of, write_diablo_files
from hotfire.calibration.entry import Inherited, Polynomial, Sensor
from hotfire.calibration.fit import fit
from hotfire.calibration.import_files import read_calibrations
from hotfire.calibration.store import Store
from hotfire.cli.calibration import app
from hotfire.cli.check import load_or_fail
from hotfire.cli.main import build_app
from hotfire.profile.load import load_profile
from hotfire.sim.example import EXAMPLE
from hotfire.web.description import describe
from tests.calibration.bench import entry_of, sensor

CSV = "PT4 ADC Code,PT4 Pressure,PT4 Coefficient 0\n220000000.5,0.0,0\n1080000000.5,500.0,0\n"
LINE = [0, 0, 500 / 860e6, -220e6 * 500 / 860e6]  # the same two points
NORMALISED = {
    "calibration_polynomials": {"PT4": [0, 0, 0, 0], "9": [0, 0, 1e-8, 0]},
    "calibration_poly_coeffs": {"PT4": [0, 500]},
    "calibration_adc_norm_min": {"PT4": 220e6},
    "calibration_adc_norm_scale": {"PT4": 860e6},
}
SITTINGS = [
    {"adc_codes": {"PT4": c}, "reference_pressures": {"PT4": p}} for c, p in ((220e6, 0), (1080e6, 500))
]


class Shell:
    """`hotfire calibration` with no server, on the example with every sensor's model cubic."""

    def __init__(self, folder):
        self.folder, self.profile = folder, shutil.copytree(EXAMPLE, folder / "profile")
        config = self.profile / "config.toml"
        text = config.read_text().replace('Thrust" = "physics', 'Thrust" = "linear')
        config.write_text(text.replace('" = "physics"', '" = "cubic"'))
        self.store = Store.of(folder, simulated=False)

    def __call__(self, *arguments):
        options = "--profile", self.profile, "--data", self.folder
        return CliRunner().invoke(app, list(map(str, arguments + options)), catch_exceptions=False)

    def take(self, content, *options):
        (self.folder / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return self("import", self.folder / "file", "--yes", *options)

    def fit(self, name):
        one = Sensor.all_of(load_profile(self.profile).profile)[name]
        return fit(one, self.store.read().entry(one))


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        "\ufeffBench run\r\n\r\n" + CSV.replace(",", ";").replace(".", ",").replace("\n", "\r\n") + ";;\r\n",
        json.dumps({"calibration_polynomials": {"PT4": LINE}}, indent=1),
        json.dumps(NORMALISED),
        json.dumps({"calibration_points": SITTINGS}),
    ],
    ids=["csv", "spreadsheet", "raw", "normalised", "points"],
)
def test_every_shape_gives_the_same_curve_once_it_is_mapped(shell, content):
    unmapped = shell.take(content)
    assert (unmapped.exit_code, shell.store.file.exists()) == (1, False)
    assert "--skip KEY for PT4\n" in unmapped.output
    assert shell.take(content, "--map", "pt4=chamber").exit_code == 0
    assert shell.fit("Chamber").curve.value_at(650e6) == pytest.approx(250)


@pytest.mark.parametrize(
    ("content", "target", "reason"),
    [
        (CSV[:-9], "Chamber", "line 3 should have 3 cells"),
        (CSV.replace("500.0", "nan"), "Chamber", "not a plain, finite number"),
        (CSV.replace("ADC Code", "Voltage"), "Chamber", "volts cannot be used"),
        (CSV, "Thrust", "it measures kg"),
        (CSV, "Bottle", "codes that this sensor cannot give"),
        (CSV.replace("500.0", "2500"), "Chamber", "4.99 times"),
        (CSV, "Nozzle", "no sensor"),
        (json.dumps(NORMALISED)[:50], "Chamber", "damaged"),
        ('{"calibration_polynomials": {"PT4": [0, 0, 0, 0]}}', "Chamber", "placeholder"),
        ('{"calibration_polynomials": {"PT4": [0, -3e-16, 6e-7, 0]}}', "Chamber", "folds back"),
        (b"\xff\xfe\x00", "Chamber", "UTF-8"),
    ],
)
def test_what_cannot_be_for_the_sensor_changes_nothing(shell, content, target, reason):
    result = shell.take(content, "--map", f"PT4={target}")
    assert (result.exit_code, reason in result.output) == (1, True), result.output
    assert not shell.store.file.exists()


def test_the_diablo_file_holds_the_fit_and_imports_again_by_role(shell):
    shell.store.folder.mkdir()
    written = shell.store.folder / "cubic_calibration.json"
    written.write_text("theirs")
    shell.take(CSV + "650000000,252,0\n1500000000,741,0\n", "--map", "PT4=Chamber")
    assert [path.read_text() for path in shell.store.folder.glob("*found*")] == ["theirs"]
    content = written.read_text()
    state = next(state for state in json.loads(content)["cubic_state"].values() if state["role"] == "Chamber")
    raw = json.loads(content)["calibration_polynomials"][str(state["logicalCh"])]
    u = (650e6 - state["adcNormMin"]) / state["adcNormScale"]
    assert (np.polyval(raw, 650e6), np.polyval(state["polyCoeffs"][::-1], u)) == pytest.approx((252, 252))

    assert "The last change: import file, by " in shell("undo").output
    assert "NOT calibrated" in shell("show", "Chamber").output
    assert shell.take(content).exit_code == 0
    assert "cubic through 4 references" in shell("list").output
    assert "no readings while no server runs" in shell("zero", "Chamber").output
    assert "datasheet; NOT" in shell("show", "Chamber", "--sim").output


def exported(folder, one, entry):
    """The polynomial that other tools find, and what an import finds."""
    write_diablo_files(folder, Book(entries=(entry,)), [one])
    content = (folder / "cubic_calibration.json").read_bytes()
    raw = json.loads(content)["calibration_polynomials"][str(logical_of(one))]
    return np.poly1d(raw), read_calibrations(content)[0]


def test_the_diablo_file_gives_a_zeroed_datasheets_values_and_no_calibration_to_import(tmp_path):
    one = sensor(model="physics")
    code_at = one.datasheet.code_at
    value, found = exported(tmp_path, one, replace(one.blank, shift=code_at(27) - code_at(0)))
    assert (value(code_at(27)), value(code_at(527))) == pytest.approx((0, 500), abs=1e-6)
    assert found.unusable


def test_a_polynomial_serves_and_is_exported_until_points_span_enough(tmp_path):
    one, formula = sensor(), Inherited(Polynomial((0, 500), 220e6, 860e6), 220e6, 1080e6)
    entry = replace(entry_of(one, (3, 0), (13.8, 10)), formula=formula)
    assert fit(one, entry).curve.value_at(650e6) == pytest.approx(250)
    assert "not used until they span 100.0 psi" in fit(one, entry).warnings[0]
    value, found = exported(tmp_path, one, entry)
    assert (value(650e6), found.polynomial.at(650e6), len(found.points)) == pytest.approx((250, 250, 2))
    assert fit(one, replace(entry_of(one, (3, 0), (503, 500)), formula=formula)).basis.startswith("line")


def test_a_server_says_nothing_of_a_sensor_that_its_store_calibrates(shell, capsys):
    shell.take(CSV, "--map", "PT4=Fuel Tank")
    _, profile = load_or_fail(shell.profile, shell.store)
    launch = SimpleNamespace(
        has_cameras=False, profile=profile, run=shell.folder, calibration=shell.store.folder, simulated=False
    )
    for text in (capsys.readouterr().err, str(describe(launch).findings)):
        assert ('"Fuel Tank" is blind' in text, '"LOX Tank" is blind' in text) == (False, True)


def test_the_stands_own_store_gives_its_worked_values(shell, shared):
    content = (shared / "calibration" / "cubic_calibration_example.json").read_bytes()
    assert (
        shell.take(content, "--map", "2102=Chamber", "--map", "2204=Bottle", "--skip", "2101").exit_code == 0
    )
    value = {name: shell.fit(name).curve.value_at for name in ("Chamber", "Bottle")}
    assert (value["Chamber"](260955872), value["Chamber"](8e8)) == pytest.approx((0.193, 312.864), abs=0.003)
    assert value["Bottle"](5e8) == pytest.approx(260.006, abs=0.003)
    # The Diablo stack's cubic gives -373 and -9761 psi here, and the datasheet 2500 and 4000.
    assert (value["Bottle"](1236950581), value["Bottle"](1731730813)) == pytest.approx((2500, 4000), 0.005)
    state = json.loads((shell.store.folder / "cubic_calibration.json").read_text())["cubic_state"]
    chamber = next(each for each in state.values() if each["role"] == "Chamber")
    assert chamber["polyCoeffs"] == pytest.approx([257.043766, 512.478283, 11.496536, -39.730853])
    assert chamber["rmse"] == pytest.approx(0.538208, abs=0.001)
    assert shell.fit("Thrust").curve.value_at(600000) == pytest.approx(8.5705, abs=1e-4)


@pytest.mark.parametrize(
    ("file", "key", "code", "psi"),
    [
        ("PT Calibration Attempt 2026-02-04_test2.csv", "PT1", 5e8, 143.558),
        ("calibration_2026-02-24T02-32-07.json", "2", 1e9, 441.767),
        ("calibration_2026-02-25T01-00-31.json", "101", 1e9, 437.506),
    ],
)
def test_the_older_files_give_their_worked_values(shell, shared, file, key, code, psi):
    content = (shared / "calibration" / file).read_bytes()
    skips = [f"--skip={found.key}" for found in read_calibrations(content) if found.key != key]
    assert shell.take(content, "--map", f"{key}=Chamber", *skips).exit_code == 0
    assert shell.fit("Chamber").curve.value_at(code) == pytest.approx(psi, abs=0.005)


def test_a_rehearsal_takes_datasheets_for_calibrations_and_says_so(shell):
    result = CliRunner().invoke(
        build_app(["rehearse"]), ["rehearse", str(shell.profile), "no-ignition", "--data", str(shell.folder)]
    )
    assert result.exit_code == 0, result.output
    assert "on the stand they need points: Fuel Tank" in result.output
