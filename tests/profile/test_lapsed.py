"""Diablo settings that no longer shape a reading."""

import pytest

from hotfire.profile.load import load_profile
from tests.profile.bench import CONFIG


def about_polynomials(bench, board, table):
    bench.add(f'[boards.extra]\nboard_id = 33\nip = "127.0.0.33"\nactive_connectors = [1]\n{board}\n{table}')
    edits = {name: text.encode() for name, text in bench.files.items()}
    loaded = load_profile(bench.folder, edits)
    assert loaded.profile
    return [finding for finding in loaded.findings if "polynomial" in finding.message]


@pytest.mark.parametrize("line", ['json_dir = "fits"', 'csv_paths = ["fit.csv"]'])
@pytest.mark.parametrize("kind", ["TC", "RTD", "LC"])
def test_a_polynomial_file_that_is_not_loaded_gets_a_warning(bench, kind, line):
    [finding] = about_polynomials(bench, f'type = "{kind}"', f"[calibration.{kind.lower()}]\n{line}")
    assert finding.level == "warning"
    assert bench.files[CONFIG].splitlines()[finding.line - 1] == line
    assert f"remove `{line.split()[0]}`" in finding.fix
    assert ("calibration import" in finding.fix) == (kind != "TC")


@pytest.mark.parametrize(
    ("board", "table"),
    [
        ('type = "RTD"', '[calibration.rtd]\njson_dir = ""\ncsv_paths = []'),
        ('type = "RTD"\nenabled = false', '[calibration.rtd]\njson_dir = "fits"'),
        ('type = "RTD"', '[calibration.lc]\njson_dir = "fits"'),
        ('type = "PT"', '[calibration.pt]\njson_dir = "fits"'),
    ],
)
def test_one_that_changed_no_reading_gets_none(bench, board, table):
    assert about_polynomials(bench, board, table) == []
