import pytest

from hotfire.calibration.store import Store
from tests.serving import freeze, hotfire, wait_for
from tests.web.clients import operator, wait_until_operable


def reading(server, name):
    return next(reading for reading in server.status().readings if reading.name == name)


def test_k2_nothing_runs_late_and_what_was_done_outlasts_a_kill(plain_example, serve, tmp_path):
    server = serve(plain_example, sim=True)
    wait_until_operable(server)
    store = Store.of(server.data, simulated=True)
    with operator(server) as web:
        wait_for(
            lambda: web.post("/api/calibration/tare", json={"sensors": ["Thrust"], "on": True}).is_success
        )
        tare = reading(server, "Thrust").tare
        not_a_number = '{"sensors": ["Chamber"], "reference": NaN}'
        headers = {"content-type": "application/json"}
        assert web.post("/api/calibration/capture", content=not_a_number, headers=headers).status_code == 422
        long_file = {"file": "x.csv", "text": "PT1 ADC Code,PT1 Pressure\n" + "250000000,0\n" * 5000}
        assert web.post("/api/calibration/preview", json=long_file).json()["matches"][0]["key"] == "PT1"

        calibrator = server.child("calibrator")
        freeze(calibrator)
        reply = web.post("/api/calibration/capture", json={"sensors": ["Chamber"], "reference": 0})
        assert (reply.status_code, reply.json()["outcome"]) == (504, "unknown")
        calibrator.kill()
        wait_for(lambda: "capture 0 on Chamber: refused (expired" in web.get("/api/events").text)
    assert [entry.role for entry in store.read().entries] == ["Thrust"]

    server.kill()
    server = serve(plain_example, sim=True)
    assert wait_for(lambda: reading(server, "Thrust").tare is not None)
    assert reading(server, "Thrust").tare == pytest.approx(tare)
    assert "undid: tare Thrust" in hotfire("calibration", "undo", "--data", server.data).stdout
    assert reading(server, "Thrust").tare is None
    assert not Store.of(server.data, simulated=False).folder.exists()


def test_a_server_starts_on_an_unreadable_store_and_leaves_it_alone(plain_example, serve, tmp_path):
    store = Store.of(tmp_path / "data", simulated=True)
    store.folder.mkdir(parents=True)
    store.file.write_text("{")
    server = serve(plain_example, sim=True)
    server.wait_for_alarm("calibration.json cannot be read")
    assert [(path.name, path.read_text()) for path in store.folder.iterdir()] == [("calibration.json", "{")]
