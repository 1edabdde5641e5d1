import csv
import io
import json
import shutil
import signal
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hotfire import open_run
from hotfire.campaign import cache, digest
from hotfire.campaign.model import Filter
from hotfire.campaign.search import matching_runs
from hotfire.checkout.orders import FlowOrder
from hotfire.checkout.results import Entry
from hotfire.runs import catalog, store
from hotfire.runs.checkout.flow import flow_test
from hotfire.runs.checkout.kept import keep
from hotfire.runs.report.analyse import analyse
from hotfire.runs.version import Version
from hotfire.services import holding
from tests.campaign.season import save, troubled_day, whole_burn
from tests.report.drawn import engine, maker
from tests.runs.cli import hotfire


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    data, day = tmp_path_factory.mktemp("season"), whole_burn()
    return SimpleNamespace(
        data=data,
        day=day,
        whole=save(day, data),
        troubled=save(troubled_day(), data, 7, "Campus", "short"),
        simulated=save(day, data, 8, simulated=True),
    )


@pytest.fixture
def drawn(tmp_path):
    return maker(tmp_path)(engine()).path


def listed(data, *options, what="burns"):
    result = hotfire("archive", what, "--data", data, "--format=json", *options)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def sql(data, query):
    return [
        tuple(row.values())
        for row in json.loads(hotfire("sql", query, "--data", data, "--format=json").stdout)
    ]


def test_the_figures_are_the_reports_and_near_the_truth(season):
    (row,) = listed(season.data, "--stand", "desert")
    (firing,) = analyse(open_run(season.whole)).firings
    for figure in firing.figures.values():
        heading = f"{figure.label} ({figure.unit})"
        assert (row[heading], row[f"{heading} ±"]) == (figure.value, figure.plus_minus)
    truth = season.day.truths[0]["figures"]
    assert row["Total impulse (N·s)"] == pytest.approx(truth["total_impulse"], rel=0.01)


def test_each_firing_says_how_it_ended(season):
    whole, aborted, stopped = listed(season.data)
    assert [row["result"] for row in (whole, aborted, stopped)] == ["completed", "aborted", "stopped"]
    assert aborted["cause"] == analyse(open_run(season.troubled)).aborts[0].cause
    assert stopped["cause"].startswith("asked for by")


@pytest.mark.parametrize(
    ("options", "found"),
    [
        (["--profile", "short"], ["aborted", "stopped"]),
        (["--result", "aborted"], ["aborted"]),
        (["--until", "2026-11-07"], ["completed"]),
        (["--since", "2026-11-14", "--until", "2026-11-14"], ["aborted", "stopped"]),
        (["--since", "2026-11-14T05:00:35-07:00"], ["stopped"]),
        (["--search", "campus STOPPED"], ["stopped"]),
        (["--sort", "duration"], ["aborted", "stopped", "completed"]),
        (["--sort", "duration", "--descending"], ["completed", "stopped", "aborted"]),
    ],
)
def test_filters_and_orders(season, options, found):
    assert [row["result"] for row in listed(season.data, *options)] == found


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--stand", "Dessert"], "there are Campus, Desert"),
        (["--since", "7/11/26"], "a date such as"),
        (["--since", "2026-11-09", "--until", "2026-11-08"], "later than"),
        (["--sort", "impulse"], "'total_impulse'"),
    ],
)
def test_a_slip_is_refused(season, options, cause):
    result = hotfire("archive", "burns", "--data", season.data, *options)
    assert (result.exit_code, cause in result.stderr) == (1, True)


def test_a_parquet_file_is_not_filled_with_csv(season, tmp_path):
    result = hotfire("archive", "burns", "--data", season.data, "-o", tmp_path / "burns.parquet")
    assert (result.exit_code, "`hotfire sql`" in result.stderr) == (1, True)
    assert not (tmp_path / "burns.parquet").exists()


def test_simulated_runs_are_mixed_in_only_on_request(season):
    assert (
        "simulated runs that match are left out" in hotfire("archive", "burns", "--data", season.data).stderr
    )
    assert [row["simulated"] for row in listed(season.data, "--show", "both")] == [False] * 3 + [True]
    assert (
        "Desert (simulated)"
        in hotfire("archive", "burns", "--data", season.data, "--since", "2026-11-15").stdout
    )


def test_runs_are_chosen_for_jobs(season):
    assert matching_runs(season.data, Filter(stand="Desert")) == [season.simulated, season.whole]
    assert matching_runs(season.data, Filter(result="aborted")) == [season.troubled]


def test_a_flow_test_has_what_was_caught(season, tmp_path):
    run = shutil.copytree(season.troubled, tmp_path / "runs" / season.troubled.name)
    assert not any("Caught" in key for key in listed(tmp_path, what="flow-tests")[0])
    order = FlowOrder(
        valve="Fuel Main",
        upstream="Fuel Injector",
        downstream=None,
        fluid="water",
        density_kg_m3=998,
        caught_kg=3,
        number=None,
        viscosity_mpa_s=None,
        diameter_mm=None,
    )
    result = flow_test(open_run(run), season.day.loaded.profile, order)
    keep(run, Entry(1, "control", 0, result))
    (row,) = listed(tmp_path, what="flow-tests")
    assert row["Caught: CdA, Fuel Injector to atmosphere (mm²)"] == result.tables[0].rows[0][1].value > 0
    assert row["Caught: Cd, Fuel Injector to atmosphere remarks"] == "no diameter was given"


def test_a_missing_figure_is_blank_with_its_reason_and_text_stays_text(drawn, tmp_path):
    catalog.describe(drawn, "=1+1")
    text = hotfire("archive", "burns", "--data", tmp_path, "--format=csv").stdout
    (row,) = csv.DictReader(io.StringIO(text))
    assert float(row["Total impulse (N·s)"]) == pytest.approx(200 * 9.80665 * 4)
    assert (row["c*, overall (m/s)"], row["stand"], row["description"]) == ("", "imported", "'=1+1")
    assert "throat" in row["c*, overall remarks"]


def test_a_burn_state_with_no_burn_is_not_completed(tmp_path):
    maker(tmp_path)({name: (unit, t, value * 0) for name, (unit, t, value) in engine().items()})
    assert listed(tmp_path)[0]["result"] == "no-burn"


def test_a_version_stands_for_its_original(drawn, tmp_path):
    for name, calibrated_s in (("b", 1), ("a", 2)):
        copy = shutil.copytree(drawn, f"{drawn}-v{name}")
        version = Version(of=drawn.name, calibration=name, calibrated_s=calibrated_s, curves={})
        store.write_manifest(
            drawn.parent / copy.rpartition("/")[2], replace(store.read_manifest(drawn), version=version)
        )
    assert sql(tmp_path, "SELECT run, version_of FROM burns") == [(f"{drawn.name}-va", drawn.name)]
    assert sql(tmp_path, "SELECT count(*), min(version_of) FROM runs") == [(3, drawn.name)]
    assert [row["run"] for row in listed(tmp_path, "--originals")] == [drawn.name]


def test_sql_joins_figures_to_runs(season):
    query = """
        SELECT r.stand, count(*), round(max(b.duration_s)) FROM burns b JOIN runs r USING (run)
        WHERE NOT r.simulated GROUP BY ALL ORDER BY ALL
    """
    longest_s = round(season.day.truths[0]["figures"]["duration"])
    assert [row[:2] for row in sql(season.data, query)] == [("Campus", 2), ("Desert", 1)]
    assert sql(season.data, query)[1][2] == longest_s
    assert sql(season.data, "SELECT firing, stand FROM flow_tests") == [(3, "Campus")]
    assert sql(season.data, "SELECT DISTINCT unit FROM figures WHERE figure = 'isp'") == [("s",)]


def test_a_damaged_run_is_named_and_the_rest_answer(drawn, tmp_path):
    (shutil.copytree(drawn, drawn.with_name("torn")) / "run.json").write_text("{")
    for command in (["archive", "burns"], ["sql", "FROM burns JOIN runs USING (run)"]):
        result = hotfire(*command, "--data", tmp_path)
        assert (result.exit_code, drawn.name in result.stdout) == (0, True)
        assert result.stderr.count("run torn is left out") == 1


@pytest.fixture
def analysed(monkeypatch):
    runs = []
    monkeypatch.setattr(digest, "analyse", lambda run: runs.append(run.id) or analyse(run))
    return runs


def test_a_run_is_worked_out_once_until_it_or_the_analysis_changes(drawn, tmp_path, analysed, monkeypatch):
    files = {path: path.stat().st_mtime_ns for path in (drawn, *drawn.rglob("*"))}
    assert listed(tmp_path) == listed(tmp_path)
    assert len(analysed) == 1
    assert files == {path: path.stat().st_mtime_ns for path in (drawn, *drawn.rglob("*"))}
    (kept,) = (tmp_path / "cache" / "figures").iterdir()
    kept.write_bytes(kept.read_bytes()[:99])
    assert (len(listed(tmp_path)), len(analysed)) == (1, 2)
    monkeypatch.setattr(cache, "analysis_version", lambda: "newer")
    assert (len(listed(tmp_path)), len(analysed)) == (1, 3)
    (piece,) = drawn.glob("samples/*")
    piece.write_bytes(bytes(piece.stat().st_size))
    assert "damaged" in hotfire("archive", "burns", "--data", tmp_path).stderr


def test_a_folder_that_cannot_be_written_uses_the_users_cache(drawn, tmp_path, analysed):
    (tmp_path / "cache").touch()  # which stops even root
    assert listed(tmp_path) == listed(tmp_path) != []
    assert len(analysed) == 1


def test_work_stops_in_its_tracks_while_a_stand_burns(monkeypatch):
    looks, told, steps = iter([None, "Desert", "Desert", None]), [], []
    monkeypatch.setattr(holding, "burning_stand", lambda: next(looks, None))
    with holding.held_during_burns(lambda stand: told.append((stand, len(steps)))):
        while len(told) < 2:
            steps.append(sum(range(1000)))
    assert told == [("Desert", told[0][1]), (None, told[0][1])]
    assert told[0][1] > 0
    assert signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)
