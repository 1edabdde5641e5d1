"""Field fault S5, on real processes."""

from hotfire import open_run
from hotfire.wire import packets
from tests.fake_boards import FakeBoards
from tests.serving import TextClient, hotfire, wait_for
from tests.stands.small import redline, write_small


def test_s5_with_no_abort_state_it_records_but_no_second_try_moves_a_valve(tmp_path, serve):
    edits = [("is_abort = true\n", ""), ('abort_state = "Abort Vent"\n', "")]
    with FakeBoards(tmp_path / "profile", edits=edits) as boards:
        server = serve(boards.start().folder)
        server.wait_until_ready()
        with TextClient(server.command_port) as client:
            assert client.ask("DEBUG_MODE:1") == "OK"
            for _ in range(2):
                assert client.ask("TRANSITION:Armed").startswith("ERR:Armed is locked")
            assert client.ask("ACTUATOR:Press:1").startswith("ERR:")
        wait_for(lambda: len(open_run(server.run).read("Tank")))
        assert boards.times_ns(packets.ActuatorCommand) == []


def test_s5_a_burn_with_no_limit_stays_locked(tmp_path, serve):
    with FakeBoards(tmp_path / "profile", edits=[('state = "Fire"', 'state = ""')]) as boards:
        server = serve(boards.start().folder)
        server.wait_until_ready()
        with TextClient(server.command_port) as client:
            assert client.ask("TRANSITION:Armed") == "OK"
            for _ in range(2):
                assert client.ask("TRANSITION:Fire").startswith("ERR:Fire is locked")
        assert boards.told_ns("Ox Main", True) is None


def test_s5_a_redline_on_no_sensor_cannot_start(tmp_path):
    folder = write_small(tmp_path / "profile", redline("Tnak", above=650))
    for _ in range(2):
        result = hotfire("serve", folder, "--sim", "--data", tmp_path / "data")
        assert (result.returncode, "Tnak" in result.stderr) == (1, True)
