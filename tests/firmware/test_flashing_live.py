"""`hotfire flash` and `OTA_FLASH`, on one simulated stand."""

import os
from contextlib import ExitStack

import pytest

from hotfire.journal.commands import Abort, Flash
from hotfire.services.flash_link import FlashLink
from hotfire.services.sim_link import SimLink
from tests.firmware.images import build, write
from tests.serving import Server, TextClient, hotfire, wait_for
from tests.stands.small import BALLS, PT, SOLENOIDS, WIRING, write_small

(BALL_VALVE,) = (name for name, (board, *_) in WIRING.items() if board == BALLS)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flashing")
    with Server(write_small(folder / "profile"), folder / "data") as server:
        wait_for(lambda: all(board.firmware for board in server.status().boards))
        yield server


def firmware_of(server, id_):
    return next(board.firmware for board in server.status().boards if board.id == id_)


def ota(server, line, source="127.0.0.1"):
    link = FlashLink(server.runtime)
    with TextClient(wait_for(lambda: link.port() and link.port().port), source) as client:
        reply = client.ask(line)
        assert client.reply() == ""
        return reply


def begin_a_long_upload(server, board, **options):
    image = FlashLink(server.runtime).hand_in(build(9)[0].ljust(2_000_000, b"\xff"))
    answer = server.ask(Flash((board,), image.digest, **options))
    assert answer.outcome == "done", answer
    wait_for(lambda: (job := server.status().flash) and job.request == answer.id and job.boards[0].percent)


def test_the_port_flashes_for_a_peer(server, tmp_path):
    path, digest = write(tmp_path, 1)
    assert "under [peers]" in ota(server, f"OTA_FLASH:127.0.0.{PT}:{path}", source="127.0.0.9")
    assert ota(server, f"OTA_FLASH:127.0.0.{PT}:{path}\r") == "OK"
    assert firmware_of(server, PT) == digest
    again = hotfire("flash", path, "--type", "pt", "--data", server.data)
    assert (again.returncode, "already runs this image" in again.stdout) == (0, True)


def test_the_port_refuses_with_a_reason_and_quotes_no_file(server, tmp_path):
    path, _ = write(tmp_path, 2)
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "notes").write_text("private words " * 10)
    for line, words in {
        f"OTA_FLASH:127.0.0.{BALLS}:{path}": f"opens {BALL_VALVE}, which must be confirmed; this port cannot",
        f"OTA_FLASH:127.0.0.99:{path}": "no enabled board",
        f"OTA_FLASH:127.0.0.{PT}:{tmp_path}/pipe": "not a regular file",
        f"OTA_FLASH:127.0.0.{PT}:{tmp_path}/notes": "not an ESP32 image",
        f"OTA_FLASH:127.0.0.{PT}:{tmp_path}/none": "No such file",
        f"OTA_FLASH:127.0.0.{PT}:firmware.bin": "absolute path",
        f"OTA_BUILD_FLASH|127.0.0.{PT}|{tmp_path}|21": "building firmware is not",
        "FLASH": "unknown command",
        "x" * 513: "a line may have 512 bytes",
    }.items():
        reply = ota(server, line)
        assert (reply[:4], words in reply, "private" in reply) == ("ERR:", True, False), reply
    assert ota(server, f"POST / HTTP/1.1\r\n\r\nOTA_FLASH:127.0.0.{PT}:{path}") == ""


def test_the_ninth_client_is_refused_and_silent_ones_are_closed(server):
    link = FlashLink(server.runtime)
    port = wait_for(lambda: link.port() and link.port().port)
    with ExitStack() as stack:
        clients = [stack.enter_context(TextClient(port)) for _ in range(9)]
        assert clients[-1].reply() == "ERR:too many connections"
        assert [clients[0].reply(), clients[0].reply()] == [
            "ERR:not executed: a command ends with a newline",
            "",
        ]


def test_no_other_bytes_are_sent_than_those_that_were_checked(server):
    link, before = FlashLink(server.runtime), firmware_of(server, PT)
    image = link.hand_in(build(4)[0])
    link.path_of(image.digest).write_bytes(build(5)[0])
    *_, job = link.follow(server.ask(Flash((PT,), image.digest)).id)
    assert "not the image that was handed in" in job.boards[0].text
    assert firmware_of(server, PT) == before


def test_the_command_names_the_valves_and_needs_a_yes(server, tmp_path):
    path, digest = write(tmp_path, 3)
    unasked = hotfire("flash", path, "--board", "balls", "--data", server.data)
    assert (unasked.returncode, f"WILL OPEN: {BALL_VALVE}." in unasked.stdout) == (1, True)
    assert firmware_of(server, BALLS) != digest
    done = hotfire("flash", path, "--board", BALLS, "--yes", "--data", server.data)
    assert (done.returncode, firmware_of(server, BALLS)) == (0, digest), done.stderr
    assert "does not check that an image suits it" in done.stdout
    assert server.status().flash.by.endswith("at a terminal")


def test_an_abort_ends_the_upload_and_the_board_obeys(server):
    before, link = firmware_of(server, BALLS), SimLink(server.runtime)
    wait_for(lambda: link.truth().positions[BALL_VALVE] == 0)
    begin_a_long_upload(server, BALLS, confirmed=(BALL_VALVE,))
    wait_for(lambda: link.truth().positions[BALL_VALVE] > 0)
    assert server.ask(Abort()).outcome == "done"
    wait_for(lambda: link.truth().positions[BALL_VALVE] == 0)
    assert (server.status().flash.boards[0].step, firmware_of(server, BALLS)) == ("failed", before)
    server.wait_for_state("Engine Abort")
    server.go("Idle")


def test_an_upload_outlives_the_core(server):
    begin_a_long_upload(server, SOLENOIDS, confirmed=("Tank Vent",))
    server.child("core").kill()
    wait_for(lambda: server.status().flash.current is None, 60)
    assert (server.status().flash.boards[0].step, firmware_of(server, SOLENOIDS)) == ("done", build(9)[1])
