"""The viewer's routes, on `hotfire view`."""

import re
import socket
import time

import psutil
import pytest

from hotfire.calibration.curve import Calibration, Curve
from hotfire.runs.diablo.importer import import_source
from hotfire.runs.diablo.sources import read_source
from hotfire.web.base import new_api
from hotfire.web.viewer.profiles import changes_between, diff
from hotfire.web.viewer.service import DEFAULT_DOWNLOAD_BPS, download_bps
from tests.diablo.recordings import CONFIG, RUN_ID, hot_fire
from tests.footage import RECORDING, film
from tests.runs.bench import damage_block, fuel, record_run
from tests.serving import free_port, hotfire, wait_for
from tests.web.clients import operator, stranger
from tests.web.viewing import Viewer

ROUTES = [(method.upper(), path) for path, ways in new_api().openapi()["paths"].items() for method in ways]
ROUTES.remove(("POST", "/signin"))
CAP_BPS = 200_000


def filled(path, run, source=RUN_ID, recording=RECORDING):
    return path.format(run=run, source=source, recording=recording, stream="pad")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Data and Elodin folders, and beside them a run and a recording that must stay out of reach."""
    folder = tmp_path_factory.mktemp("viewer")
    hot_fire().save(folder / "elodin")
    film(folder / "data" / "recordings" / RECORDING / "pad.mp4", [0, 1])
    hot_fire().save(folder, "outside-elodin")
    record_run(folder / "elsewhere", [fuel(100, 1)]).rename(folder / "outside")
    return folder


@pytest.fixture(scope="module")
def run(folder):
    source = read_source(hot_fire().save(folder / "old", "daq_20261107_150000"))
    return import_source(source, folder / "data").name


@pytest.fixture(scope="module")
def client(folder, run):
    viewer = Viewer(folder / "data", ELODIN_DB_DIR=folder / "elodin", WEBVIEWER_MAX_DOWNLOAD_BPS=CAP_BPS)
    with viewer, operator(viewer) as client:
        yield client


def test_every_route_needs_a_sign_in_which_leads_only_to_our_own_pages(client, run):
    token = client.headers["authorization"].split()[1]
    nobody = {"authorization": ""}
    assert {client.request(m, filled(p, run), headers=nobody).status_code for m, p in ROUTES} == {401}
    own = f"/runs/{run}?ch=Fuel+Tank&span=1_2"
    for page, expected in ((own, own), ("//127.0.0.1:1/runs", "/"), ("/runs\r\nx: y", "/")):
        assert client.get("/signin", params={"token": token, "page": page}).headers["location"] == expected


def test_a_public_viewer_allows_reading_and_descriptions_and_nothing_else(folder, run):
    port = free_port(socket.SOCK_STREAM)
    viewer = Viewer(folder / "data", "--public", ELODIN_DB_DIR=folder / "elodin", PORT=port)
    proxied = {"host": "runs.example.org", "origin": "https://runs.example.org"}
    with viewer, stranger(viewer, headers=proxied, params={"channel": "Chamber", "other": run}) as client:
        assert viewer.link == f"http://127.0.0.1:{port}/"
        wait_for(lambda: len(psutil.Process(viewer.process.pid).children()) == 2)  # before any request
        answers = {(m, p): client.request(m, filled(p, run), json={"text": "by\nanyone"}) for m, p in ROUTES}
        allowed = {route for route, answer in answers.items() if answer.is_success}
        assert allowed == {r for r in ROUTES if r[0] == "GET"} | {("PUT", "/api/runs/{run}/description")}
        assert {answers[route].status_code for route in answers.keys() - allowed} == {403}
        assert [r["description"] for r in client.get("/api/runs").json() if r["id"] == run] == ["by anyone"]
        assert client.get("/api/session").json()["name"] is None
        assert client.get("/api/status").status_code == 404


@pytest.mark.parametrize(
    "way", ["%2e%2e", "..%2f..%2foutside", "..%2foutside-elodin", "{folder}%2foutside", "%00"]
)
def test_no_id_or_file_name_leads_out_of_the_folders(client, folder, run, way):
    way = way.format(folder=str(folder).replace("/", "%2f"))
    for method, path in ROUTES:
        if "{" in path:
            answer = client.request(method, f"{filled(path, way, way, way)}?other={run}", json={"text": "x"})
            assert answer.status_code in (400, 404), (path, answer.text)
    assert client.get(f"/api/runs/{run}/difference?other={way}").status_code == 404
    assert client.get(f"/api/runs/{run}/config?file=../run.json").status_code == 404
    assert client.get(f"/api/runs/{run}/config").text == CONFIG


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("series?channel=Chambre", "Chambre"),
        ("series?channel=Chamber&start=nan", "start"),
        ("series?channel=Chamber&start=5&end=1", "start"),
        ("series?points=50000" + "&channel=Chamber" * 9, "ask for fewer"),
        ("export?channel=Chambre", "Chambre"),
        ("export?format=xlsx", "long-csv"),
    ],
)
def test_a_wrong_request_is_told_why(client, run, query, words):
    answer = client.get(f"/api/runs/{run}/{query}")
    assert answer.is_client_error
    assert words in answer.text


def test_statistics_are_over_every_sample(client, run):
    query = {"channel": "Fuel Tank", "start": 2, "end": 4}
    (found,) = client.get(f"/api/runs/{run}/statistics", params=query).json()
    assert (found["count"], found["first"], found["last"]) == (201, 490, 480)
    assert found["mean"] == pytest.approx(485)


def test_damage_is_told_and_fails_only_the_downloads_that_it_cuts(client, folder):
    run = import_source(read_source(hot_fire().save(folder / "old", "daq_20261107_160000")), folder / "data")
    damage_block(run, "Thrust")
    url, query = f"/api/runs/{run.name}", {"channel": ["Chamber", "Thrust"], "start": 1}
    chamber, thrust = client.get(f"{url}/series", params=query).json()
    assert (chamber["lost"], thrust["lost"]) == (False, True)
    assert thrust["damage"] == ["samples/000000000000.parquet is damaged: a checksum does not match"]
    assert client.get(f"{url}/statistics", params=query).json()[0]["damage"] == thrust["damage"]
    assert len(client.get(f"{url}/export?channel=Chamber").text.splitlines()) == 1002
    with pytest.raises(Exception, match="incomplete chunked read"):
        client.get(f"{url}/export?channel=Thrust")


def test_a_download_keeps_to_the_cap(client, run):
    with client.stream("GET", f"/api/runs/{run}/export?format=long-csv") as answer:
        begun_s = time.monotonic()
        size = len(answer.read())
    assert time.monotonic() - begun_s > 0.5 * size / CAP_BPS > 0.4
    assert answer.headers["content-disposition"].endswith(f"{run}.csv")


def test_a_mistyped_cap_is_named_and_stops_nothing(monkeypatch, capsys):
    monkeypatch.setenv("WEBVIEWER_MAX_DOWNLOAD_BPS", "10MB")
    assert download_bps() == DEFAULT_DOWNLOAD_BPS
    assert "'10MB'" in capsys.readouterr().err


def test_a_port_that_is_taken_is_named(client, folder):
    result = hotfire("view", "--data", folder / "data", "--port", client.base_url.port)
    assert result.returncode == 1
    assert re.match(r"error: cannot serve the viewer on 127.0.0.1:\d+", result.stderr)


def test_a_difference_names_its_section():
    old = "[pt]\n" + "".join(f"a{n} = 0\n" for n in range(5))
    assert list(diff("config.toml", old, old.replace("a4 = 0", "a4 = 1").replace("\n", "\r\n"))) == [
        "@@ line 6 [pt]", "  a2 = 0", "  a3 = 0", "- a4 = 0", "+ a4 = 1",
    ]  # fmt: skip


def test_calibrations_differ_where_they_are_furthest_apart():
    def calibration(codes, values, tare_code=None):
        curve = Curve(
            codes=codes, values=values, low_code=0, high_code=100, zero_is_failure=True, calibrated=True
        )
        return Calibration(channel="Tank", curve=curve, tare_code=tare_code)

    straight, bent = calibration((0, 100), (0, 1000)), calibration((0, 40, 100), (1, 388, 1000), 40)
    assert list(changes_between(straight, straight, "psi")) == []
    assert list(changes_between(straight, bent, "psi")) == [
        "differs by up to -12 psi: what read 400 reads 388",
        "tare: was none, is 388 psi",
    ]
