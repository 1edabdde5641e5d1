"""V1: plotting and exporting an hours-long run of mixed rates and clocks, while a test is live."""

from concurrent.futures import ThreadPoolExecutor, as_completed

import numpy as np
import pytest

from hotfire.runs.diablo.importer import import_source
from hotfire.runs.diablo.sources import read_source
from tests.diablo.recordings import START_US, Recording
from tests.serving import Server, is_running, wait_for
from tests.web.clients import operator, wait_until_operable
from tests.web.viewing import stuck_run, wide_columns

LENGTH_S, T0_S, SPIKE_S = 3 * 3600, 9000, 4321.04
CHANNELS = ["Chamber", "Thrust", "Fuel Main command"]


def long_recording():
    """Pressure at 25 Hz and thrust at 2 Hz on the sensors' clock; states and a valve on the boot clock."""
    fast_s, slow_s = np.arange(LENGTH_S * 25) / 25, np.arange(LENGTH_S * 2) / 2
    psi = 300.0 * ((fast_s >= T0_S) & (fast_s < T0_S + 6)) + np.sin(fast_s)
    psi[round(SPIKE_S * 25)] = 900
    kg = 100.0 * ((slow_s >= T0_S) & (slow_s < T0_S + 6)) + 1
    return (
        Recording()
        .sensor("PT1.CH6", "pressure_psi", fast_s, psi, (0.1 + 0.0008 * psi) * 2**31)
        .sensor("LC2.CH1", "force_kg", slow_s, kg, kg * 458_130)
        .steps("SEQUENCER.state", "current_state", {0: 1, T0_S: 12, T0_S + 6: 2})
        .steps("ACT_CMD.B2.CH3", "actuator_state", {0: 0, T0_S: 1, T0_S + 6: 0})
    )


@pytest.fixture(scope="module")
def stand(plain_example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("v1")
    run = import_source(read_source(long_recording().save(folder / "elodin")), folder / "data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WEBVIEWER_MAX_DOWNLOAD_BPS", "100000")  # the whole run then takes minutes
        with Server(plain_example, folder / "data") as server, operator(server) as client:
            assert server.child("web").children() == []
            client.get("/runs")
            wait_for(lambda: len(server.child("web").children()) == 2)
            wait_until_operable(server)
            yield server, client, f"/api/runs/{run.name}"


def test_v1_commands_and_pressures_share_an_axis_and_the_export_matches_the_plot(stand):
    _, client, run = stand
    (whole,) = client.get(f"{run}/series", params={"channel": "Chamber", "points": 1000}).json()
    assert whole["thinned"]
    assert whole["times_s"][whole["values"].index(900)] == pytest.approx(SPIKE_S, abs=1e-5)

    query = {"channel": CHANNELS, "start": T0_S - 2, "end": T0_S + 8}
    plotted = client.get(f"{run}/series", params=query).json()
    rises_s = [series["times_s"][np.diff(series["values"]).argmax() + 1] for series in plotted]
    assert rises_s == pytest.approx([T0_S] * 3, abs=1e-5)

    exported = list(wide_columns(client.get(f"{run}/export", params=query).text).values())
    for series, column in zip(plotted[:2], exported, strict=False):
        times_s, values = np.transpose(column)
        assert times_s - START_US / 1e6 == pytest.approx(series["times_s"], abs=1e-5)
        assert values == pytest.approx(series["values"], rel=1e-8)
    open_s = [time_s - START_US / 1e6 for time_s, is_open in exported[2] if is_open]
    assert (open_s[0], open_s[-1]) == pytest.approx((T0_S, T0_S + 5.96), abs=1e-5)


def test_v1_abort_works_during_a_large_export_which_ends_when_its_reader_leaves(stand):
    server, client, run = stand
    web = server.child("web")
    server.go("Armed")
    assert client.get(f"/api/runs/{server.run.name}").json()["entry"]["status"] == "live"
    before = set(web.children())
    with client.stream("GET", f"{run}/export?format=long-csv") as export:
        parts = export.iter_bytes()
        assert next(parts).startswith(b"time,component,value\n")
        (worker,) = set(web.children()) - before
        assert worker.nice() > web.nice()
        assert [connection.fd for connection in worker.net_connections("all")] == [0]
        assert client.get(f"{run}/export").status_code == 429

        assert client.post("/api/abort").json()["outcome"] == "done"
        wait_for(lambda: server.status().abort_cause)
        assert next(parts)
        assert worker.memory_info().rss < 500e6
    wait_for(lambda: not is_running(worker))
    wait_for(lambda: client.get("/api/exports").is_success)
    assert not any("arrow" in mapped.path for mapped in web.memory_maps())
    assert all(process.restarts == 0 for process in server.runtime.host().processes)


def test_a_stuck_viewer_leaves_a_browser_its_connections_and_ends_with_its_parent(stand):
    server, client, _ = stand
    web, run = server.child("web"), stuck_run(server.data)
    with ThreadPoolExecutor(3) as threads:
        asked = [threads.submit(client.get, f"/api/runs/{run}") for _ in range(3)]
        assert next(as_completed(asked)).result().status_code == 429
        assert client.get("/api/runs").status_code == 429
        assert client.post("/api/abort").json()["outcome"] == "done"
        workers = wait_for(web.children)
        web.kill()
        wait_for(lambda: not any(map(is_running, workers)))
