"""The Diablo update service's port: one line for each connection, answered when the update is over."""

import contextlib
import os
import socket
import sys
import time
from pathlib import Path

from hotfire.journal.commands import Flash
from hotfire.journal.records import SECOND
from hotfire.services.board_link import LOOPBACK
from hotfire.services.callers import Caller, Door, Places
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink
from hotfire.services.flash_link import FlashLink, LostTrackError, UpdatePort, read_image
from hotfire.services.runtime import Launch, Runtime
from hotfire.services.text_protocol import BadLineError, one_line
from hotfire.wire.firmware import ImageError

PORT = 9997
_MAX_CLIENTS = 8
_IDLE_NS = 5 * SECOND
_PATIENT_TRIES = 3  # a second apart; the run before this one may still be letting go of the port


def parse(line: str) -> tuple[str, Path]:
    """The board's address, and the image."""
    if line.startswith("OTA_BUILD_FLASH"):
        raise BadLineError("building firmware is not hotfire's job; build it, then send OTA_FLASH")
    verb, _, rest = line.partition(":")
    address, _, path = rest.partition(":")
    if verb != "OTA_FLASH":
        raise BadLineError("unknown command")
    if not path.startswith("/"):
        raise BadLineError("write OTA_FLASH:<ip>:<absolute path>")
    return address, Path(path)


class UpdateService:
    def __init__(self, runtime: Runtime, launch: Launch) -> None:
        self._runtime, self._launch, self._link = runtime, launch, FlashLink(runtime)
        self._places = Places(_MAX_CLIENTS, self._serve)

    def run(self) -> None:
        door = Door(self._listen(), now_ns(), _IDLE_NS / SECOND)
        while True:
            if (caller := door.next_caller()) and not self._places.seat(caller):
                caller.turn_away()

    def _listen(self) -> socket.socket:
        """If it is taken, the stand does without until it is free. A simulated stand picks another."""
        port, problem, tries = PORT, None, 0
        while True:
            try:
                listener = socket.create_server((LOOPBACK, port))
            except OSError as error:
                if (tries := tries + 1) == _PATIENT_TRIES:
                    problem = f"port {PORT} is not served: {os.strerror(error.errno or 0)}"
                    self._publish(UpdatePort(None, problem))
                    port = 0 if self._launch.simulated else PORT
                time.sleep(1)
            else:
                self._link.publish_port(UpdatePort(listener.getsockname()[1], None if port else problem))
                return listener

    def _publish(self, port: UpdatePort) -> None:
        self._link.publish_port(port)
        with contextlib.suppress(OSError):  # the terminal has gone
            print(f"OTA_FLASH: {port.problem}. `hotfire flash` and the console still work.", file=sys.stderr)

    def _serve(self, caller: Caller) -> None:
        lines, issued_ns = caller.first_lines(_IDLE_NS)
        try:
            if not lines:
                raise BadLineError("not executed: a command ends with a newline")
            self._carry_out(caller.address, lines[0], issued_ns)
        except (BadLineError, LostTrackError) as error:
            caller.say(f"ERR:{one_line(str(error))}")
        else:
            caller.say("OK")

    def _carry_out(self, client: str, line: str, issued_ns: int) -> None:
        profile, (address, path) = self._launch.profile, parse(line)
        if (peer := profile.peers.get(client)) is None:
            raise BadLineError(f'you may not flash; to do so, add "{client}" = "a name" under [peers]')
        board = next((board for board in profile.boards.values() if board.ip == address), None)
        if board is None:
            raise BadLineError(f"no enabled board of the profile has the address {address}")
        try:
            image = self._link.hand_in(read_image(path))
        except ImageError as error:
            raise BadLineError(f"the image is refused: {error}") from None
        with CoreLink(self._runtime) as core:
            answer = core.ask(f"{peer} at {client}", Flash((board.id,), image.digest), issued_ns)
        if answer.refusal == "confirmation required":
            raise BadLineError(f"{answer.reason}; this port cannot, so use `hotfire flash` or the console")
        if answer.outcome != "done":
            raise BadLineError(answer.reason)
        for job in self._link.follow(answer.id):
            if job.boards[0].step == "failed":
                raise BadLineError(job.boards[0].text)
