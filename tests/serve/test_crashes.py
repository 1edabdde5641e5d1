"""Safety rule 5 and supervision, on real processes."""

import signal
import time

import httpx
import pytest

from hotfire import open_run
from hotfire.wire import packets
from tests.serving import TextClient, freeze, hotfire, wait_for


def test_a_killed_core_resumes_an_untimed_state_and_the_run_loses_nothing(server, boards):
    server.go("Armed", "Press")
    first = len(boards.tank_codes_sent)
    server.child("core").kill()
    server.wait_for_alarm("the core restarted in Press")
    server.wait_until_ready()
    assert (server.status().state, boards.open) == ("Press", {"Press"})
    server.go("Vent")
    wait_for(lambda: len(boards.tank_codes_sent) > first + 5)
    sent = boards.tank_codes_since(first)
    server.stop()
    assert sent <= set(open_run(server.run).read("Tank")["raw"].to_pylist())
    replay = hotfire("replay", server.run, "--profile", boards.folder)
    assert (replay.returncode, "reproduced exactly" in replay.stdout) == (0, True), replay.stdout


def test_a_core_that_is_killed_in_a_burn_aborts(server, boards):
    server.go("Armed", "Fire")
    wait_for(lambda: "Fuel Main" in boards.open)
    server.child("core").kill()
    wait_for(lambda: boards.open == {"Tank Vent", "Dump"})
    assert server.status().abort_cause == "the core crashed in Fire"


def test_s3_the_heartbeat_stops_with_a_frozen_core_which_is_then_replaced(server, boards):
    server.go("Armed", "Fire")
    core = server.child("core")
    freeze(core)
    frozen_ns = time.time_ns()
    server.wait_for_alarm("the core restarted")
    aborted_ns = wait_for(lambda: boards.told_ns("Ox Main", False, frozen_ns))
    assert wait_for(lambda: boards.times_ns(packets.ServerHeartbeat, frozen_ns))[0] > aborted_ns
    wait_for(lambda: not core.is_running())


def test_a_stall_of_the_whole_machine_is_a_crash(server):
    server.go("Armed", "Press")
    family = server.family()
    for process in family:
        freeze(process)
    time.sleep(2.5)
    for process in family:
        process.resume()
    server.wait_for_state("Engine Abort")
    assert server.status().abort_cause == "the core crashed in Press"


def test_s3_abort_works_after_a_refusal_with_every_other_process_hung(server, boards):
    server.go("Armed", "Fire")
    with TextClient(server.command_port) as client:
        assert client.ask("TRANSITION:Idle") == "ERR:transition rejected"
    core = server.child("core")
    for process in server.family():
        if process != core:
            freeze(process)
    result = hotfire("abort", "--data", server.data)
    assert (result.returncode, result.stdout) == (0, "Aborted: profile is in Abort Vent.\n")
    wait_for(lambda: boards.open == {"Tank Vent", "Dump"})
    server.wait_for_alarm("the supervisor has stopped responding")
    core.kill()
    server.process.send_signal(signal.SIGCONT)
    wait_for(lambda: not next(alarm for alarm in server.status().alarms if alarm.key == "supervisor").active)


@pytest.mark.parametrize("stalled", ["core", "command-port"])
def test_s4_fire_sent_to_a_stalled_process_never_runs(server, boards, stalled):
    server.go("Armed")
    with TextClient(server.command_port) as client:
        assert client.ask("HEALTH") == "HEALTH:OK"
        process = server.child(stalled)
        freeze(server.process)  # or it would replace the process
        freeze(process)
        client.send("TRANSITION:Fire")
        time.sleep(1.7)
        process.resume()
        assert client.reply() == "ERR:not executed: still queued after 1500 ms (sequencer busy)"
    server.process.send_signal(signal.SIGCONT)
    assert boards.told_ns("Ox Main", True) is None


@pytest.mark.parametrize("stroke", [signal.SIGKILL, signal.SIGSTOP])
def test_any_other_process_is_noticed_alarmed_and_restarted(server, boards, stroke):
    server.go("Armed", "Press")
    first = len(boards.tank_codes_sent)
    names = ["recorder", "web", "command-port"]
    victims = [server.child(name) for name in names]
    for process in victims:
        process.send_signal(stroke)
    for name in names:
        server.wait_for_alarm(f"the {name} process")
    wait_for(lambda: not any(process.is_running() for process in victims))
    with TextClient(server.command_port) as client:
        assert client.ask("HEALTH") == "HEALTH:OK"
        assert (server.status().state, client.ask("TRANSITION:Vent")) == ("Press", "OK")
    sent = boards.tank_codes_since(first)
    server.stop()
    run = open_run(server.run)
    assert sent <= set(run.read("Tank")["raw"].to_pylist())
    assert (run.status, [event for event in run.events if event.kind == "gap"]) == ("finished", [])


def test_a_killed_supervisor_leaves_no_burn_and_no_orphan(server, boards):
    server.go("Armed", "Fire")
    wait_for(lambda: "Fuel Main" in boards.open)
    freeze(server.child("web"))
    server.process.kill()
    wait_for(lambda: not server.family())
    assert boards.open == {"Tank Vent", "Dump"}
    assert boards.times_ns(packets.AbortDone)
    run = open_run(server.run)
    assert run.status == "interrupted"
    assert any("the supervisor was lost" in event.text for event in run.events)


def test_i4_a_server_that_is_killed_outright_leaves_a_whole_run_and_its_successor_says_so(
    server, boards, serve, tmp_path
):
    server.go("Armed", "Press")
    first = len(boards.tank_codes_sent)
    wait_for(lambda: len(boards.tank_codes_sent) > first + 20)
    killed_ns = time.time_ns()
    server.kill()
    time.sleep(2)  # until the checkpoint is old
    successor = serve(boards.folder)
    successor.wait_for_alarm("the last server left the stand in Press")
    assert (successor.status().state, successor.status().started) == ("Idle", False)
    assert boards.times_ns(packets.ActuatorCommand, killed_ns + 10**9) == []

    run = open_run(server.run)
    tank = run.read("Tank")
    due = [
        code
        for sent_ns, codes in boards.tank_codes_sent[first:]
        if sent_ns < killed_ns - 10**9
        for code in codes
    ]
    assert (run.status, len(due) > 50) == ("interrupted", True)
    assert set(due) <= set(tank["raw"].to_pylist())
    assert "interrupted" in hotfire("runs", "--data", server.data).stdout
    hotfire("export", server.run, "--channel", "Tank", "--format", "long-csv", "-o", tmp_path / "tank.csv")
    values = [float(line.split(",")[2]) for line in (tmp_path / "tank.csv").read_text().splitlines()[1:]]
    assert values == pytest.approx(tank["value"].to_pylist(), rel=1e-8)


def test_the_core_loads_nothing_heavy(server):
    libraries = " ".join(part.path for part in server.child("core").memory_maps())
    assert "msgspec" in libraries
    assert not any(name in libraries for name in ("numpy", "pydantic", "pyarrow", "psutil"))
    assert server.child("core").num_threads() == 1


def test_an_abort_state_asked_for_by_name_goes_ahead_of_the_queue(server, boards):
    server.go("Armed")
    core = server.child("core")
    freeze(server.process)  # or it would replace the core
    freeze(core)
    headers = {"Authorization": f"Bearer {server.token}"}
    with httpx.Client(base_url=server.url, headers=headers, trust_env=False) as web:
        for state in ("Fire", "gse abort"):
            with pytest.raises(httpx.ReadTimeout):
                web.post("/api/transition", json={"state": state}, timeout=0.4)
    core.resume()
    wait_for(lambda: server.status().abort_cause)
    server.process.send_signal(signal.SIGCONT)
    server.go("Vent")
    assert boards.told_ns("Ox Main", True) is None
