"""The LabJack's process, on real sockets."""

import socket
import threading

import pytest

from hotfire import open_run
from hotfire.services.sim_link import SimLink
from hotfire.sim.faults import Fault
from tests.labjack.jack import ADDRESS, FEED, T7, own_ports, simulator, write_jack
from tests.labjack.unit import Unit, frame
from tests.serving import Server, free_port, hotfire, wait_for
from tests.stands.small import redline
from tests.web.clients import operator


def reading(server, name):
    return next(reading for reading in server.status().readings if reading.name == name)


def troubles(server):
    return [alarm.text for alarm in server.status().alarms if alarm.active and "not streaming" in alarm.text]


def is_streaming(port):
    with socket.create_connection((ADDRESS, port), 10) as sock, sock.makefile("rb") as replies:
        sock.sendall(bytes.fromhex("0001 0000 0006 01 03 137e 0002"))
        return replies.read(13)[-1] == 1


def test_it_connects_when_it_can_outlasts_crashes_and_stops_the_stream_at_exit(tmp_path):
    modbus, stream = (free_port(socket.SOCK_STREAM) for _ in range(2))
    folder = write_jack(
        tmp_path / "profile", f"modbus_port = {modbus}\nstream_port = {stream}", edits=own_ports()
    )
    with Server(folder, tmp_path / "data", sim=False) as server:
        server.wait_for_alarm(f"board 81 (jack) is not streaming: {ADDRESS}:{modbus} refuses the connection")
        with simulator(folder):
            wait_for(lambda: reading(server, "Nozzle").value is not None and not troubles(server))
            server.child("labjack").kill()
            assert is_streaming(modbus)
            wait_for(lambda: reading(server, "Feed").value is None or "restarted" in server.output)
            killed_ns = server.status().time_ns
            wait_for(
                lambda: (
                    server.status().time_ns - killed_ns > 2e9 and reading(server, "Feed").value is not None
                )
            )
            server.stop()
            assert not is_streaming(modbus)
    notes = [event.text for event in open_run(server.run).events]
    assert sum("serial number 470000081 streams at 100 Hz" in text for text in notes) >= 2


def test_the_cause_of_a_streams_end_is_an_alarm(tmp_path):
    unit = Unit()

    def play():
        with modbus.accept()[0] as commands:
            while request := commands.recv(1040):
                commands.sendall(unit(request))
                if unit.asked[-1] == 4002:
                    with stream.accept()[0] as frames:
                        frames.sendall(frame(0, [41000] * 5) + frame(1, [], 2942))

    with socket.create_server((ADDRESS, 0)) as modbus, socket.create_server((ADDRESS, 0)) as stream:
        keys = f"modbus_port = {modbus.getsockname()[1]}\nstream_port = {stream.getsockname()[1]}"
        threading.Thread(target=play, daemon=True).start()
        with Server(
            write_jack(tmp_path / "p", keys, FEED, edits=own_ports()), tmp_path / "data", False
        ) as server:
            # The terminal keeps it. In the status, the next try's cause replaces it within seconds.
            alarm = "ALARM: board 81 (jack) is not streaming: its inputs cannot keep up with the scan rate"
            wait_for(lambda: f"{alarm} (status 2942)" in server.output)
            server.stop()
    assert (4990, "00000000") in unit.asked[-2:]
    assert open_run(server.run).read("Feed")["value"].to_pylist() == pytest.approx([512] * 5, abs=0.01)


def test_nothing_connects_while_no_interface_is_on_the_boards_subnet(tmp_path):
    with socket.create_server((ADDRESS, 0)) as unit:
        edits = [*own_ports(), ("[actuator_service]\n", '[actuator_service]\nbind_address = "192.0.2.1"\n')]
        folder = write_jack(tmp_path / "profile", f"modbus_port = {unit.getsockname()[1]}", edits=edits)
        with Server(folder, tmp_path / "data", sim=False) as server:
            server.wait_for_alarm("board 81 (jack) is not streaming: 192.0.2.1 is not this machine's address")
            server.stop()
        unit.setblocking(False)
        with pytest.raises(BlockingIOError):
            unit.accept()


def test_a_simulated_t7_is_calibrated_trips_a_redline_and_is_exported_and_replayed(tmp_path):
    extra = '[calibration_model_jack]\nLoop = "linear"\n' + redline("Feed", above=650)
    folder = write_jack(tmp_path / "profile", extra=extra)
    with Server(folder, tmp_path / "data") as server, operator(server) as web:
        server.wait_until_ready()
        capture = {"sensors": ["Loop"], "reference": 10}
        wait_for(lambda: web.post("/api/calibration/capture", json=capture).is_success)
        wait_for(lambda: reading(server, "Loop").value == pytest.approx(10, abs=0.5))
        assert [
            c["number"] for b in web.get("/api/boards").json() if b["id"] == T7 for c in b["connectors"]
        ] == [*(0, 1, 2, 3, 4, 6, 14)]
        server.go("Armed")
        SimLink(server.runtime).inject(Fault("saturated_sensor", "Feed"))
        server.wait_for_alarm("Feed read past the top of its range")
        server.vent_and_stop()
    assert hotfire("export", server.run, "--channel", "T71.AIN2", "-o", tmp_path / "out.csv").returncode == 0
    assert float((tmp_path / "out.csv").read_text().splitlines()[-1].split(",")[-1]) == pytest.approx(
        20, abs=6
    )
    assert open_run(server.run).read("Feed")["raw"][-1].as_py() == pytest.approx(11e6)
    assert "Feed" in hotfire("replay", server.run, "--profile", folder).stdout
