"""Safety rule 6, on real processes."""

import os
import pty
import shutil
import signal

import pytest
from typer.testing import CliRunner

from hotfire import open_run
from hotfire.cli.main import build_app
from hotfire.services.runtime import Runtime
from hotfire.wire import packets
from tests.serving import hotfire, wait_for
from tests.stands.small import SOLENOIDS


@pytest.mark.parametrize("stroke", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_s7_stopping_in_a_burn_runs_and_records_the_whole_abort_chain(server, boards, stroke):
    server.go("Armed", "Fire")
    wait_for(lambda: "Fuel Main" in boards.open)
    for process in server.family():  # as a service manager would
        process.send_signal(stroke)
    assert server.process.wait(30) == 0
    assert (boards.open, server.family()) == ({"Tank Vent", "Dump"}, [])
    run = open_run(server.run)
    states = [run.states[int(id_)] for id_ in run.read("State")["value"].to_pylist()]
    assert (run.status, states) == ("finished", ["Idle", "Armed", "Fire", "Abort Vent", "Engine Abort"])
    assert not server.runtime.folder.exists()


def test_a_stop_in_the_boot_state_moves_nothing_and_the_next_start_is_clean(server, boards, serve):
    server.stop()
    assert serve(boards.folder).status().alarms == []
    assert boards.times_ns(packets.ActuatorCommand) == []


def test_s7_at_a_terminal_it_names_the_ball_valves_and_asks(boards, serve):
    keyboard, terminal = pty.openpty()
    # Opening a terminal makes it that of a session leader.
    server = serve(boards.folder, prefix=["sh", "-c", f'exec "$@" < {os.ttyname(terminal)}', "sh"])
    server.wait_until_ready()
    server.go("Armed", "Press")
    os.write(keyboard, b"\x03")
    wait_for(lambda: "Stop the server?" in server.output)
    assert "stopping aborts it: Abort Vent, then Engine Abort" in server.output
    assert "open by themselves 5 s after it stops: Dump" in server.output
    os.write(keyboard, b"\n")
    wait_for(lambda: "Still running" in server.output)
    os.write(keyboard, b"\x1a")  # Ctrl-Z
    server.go("Armed")
    os.write(keyboard, b"\x03")
    wait_for(lambda: server.output.count("Stop the server?") == 2)
    os.write(keyboard, b"y\n")
    assert server.process.wait(30) == 0
    assert boards.open == {"Tank Vent", "Dump"}
    os.close(keyboard)
    os.close(terminal)


def test_a_second_server_is_refused_and_disturbs_nothing(server, boards, tmp_path):
    same = hotfire("serve", boards.folder, "--data", server.data, "--port", 0)
    other = hotfire("serve", boards.folder, "--data", tmp_path / "other", "--port", 0)
    assert (same.returncode, other.returncode) == (1, 1)
    assert "already running" in same.stderr
    assert "is another server running this stand?" in other.stderr
    assert not (tmp_path / "other/runs").exists()
    server.go("Armed")


def test_a_new_server_waits_for_an_orphans_abort_chain(server, boards, serve):
    server.go("Armed", "Press")
    server.process.kill()
    successor = serve(boards.folder)
    assert boards.open == {"Tank Vent", "Dump"}
    successor.wait_for_alarm("Engine Abort")


def test_abort_needs_neither_a_data_folder_nor_a_users_name(server, monkeypatch):
    folder = server.runtime.folder / "x"  # short, since a socket's path must be
    folder.mkdir()
    # Only this test's server is put where the command looks, so no other stand on this computer is aborted.
    (folder / server.runtime.folder.name).symlink_to(server.runtime.folder)
    (folder / f"hotfire-{os.getuid()}-killed").mkdir()
    monkeypatch.setattr(Runtime, "of", lambda _: Runtime(folder / "default"))
    # As in a container, the user has no name.
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    result = CliRunner().invoke(build_app(["abort"]), ["abort"])
    assert (result.exit_code, result.output) == (0, "Aborted: profile is in Abort Vent.\n")
    assert server.status().abort_cause == f"called by user {os.getuid()} at a terminal"


def test_abort_with_no_stand_says_so(tmp_path):
    result = hotfire("abort", "--data", tmp_path)
    assert result.returncode == 1
    assert "NOT ABORTED: no stand is running" in result.stderr


def test_losing_the_runtime_folder_stops_the_stand_safely(server, boards):
    server.go("Armed", "Press")
    shutil.rmtree(server.runtime.folder)
    server.process.wait(30)
    assert (boards.open, "runtime folder was deleted" in server.output) == ({"Tank Vent", "Dump"}, True)


def test_a_stop_whose_abort_cannot_reach_the_valves_says_so(server, boards):
    server.go("Armed", "Press")
    boards.silent = {SOLENOIDS}
    server.process.terminate()
    assert server.process.wait(30) == 1
    assert "THE STAND MAY NOT BE SAFE" in server.output
    assert server.runtime.slot("checkpoint").read()
