"""The Diablo update service's port: one line for each connection, answered when the update is over."""

import contextlib
import os
import socket
import sys
import threading
import time
from pathlib import Path

from hotfire.journal.commands import Flash
from hotfire.journal.records import SECOND
from hotfire.services.arrivals import Arrivals
from hotfire.services.board_link import LOOPBACK
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink
from hotfire.services.flash_link import FlashLink, LostTrackError, UpdatePort, read_image
from hotfire.services.runtime import Launch, Runtime
from hotfire.services.text_protocol import (
    BadLineError,
    ForeignProtocolError,
    LineSplitter,
    LongLineError,
    one_line,
)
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
        self._places = threading.Semaphore(_MAX_CLIENTS)

    def run(self) -> None:
        listener = self._listen()
        listener.setblocking(False)
        arrivals = Arrivals(listener, now_ns())
        while True:
            if (since_ns := arrivals.wait()) is not None:
                with contextlib.suppress(BlockingIOError, ConnectionError):
                    client, (address, _) = listener.accept()
                    self._admit(client, address, since_ns)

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

    def _admit(self, client: socket.socket, address: str, since_ns: int) -> None:
        if self._places.acquire(blocking=False):
            threading.Thread(target=self._serve, args=(client, address, since_ns), daemon=True).start()
        else:
            with client:
                client.send(b"ERR:too many connections\n")

    def _serve(self, client: socket.socket, address: str, since_ns: int) -> None:
        try:
            with client:
                client.settimeout(_IDLE_NS / SECOND)
                try:
                    self._carry_out(address, *_first_line(Arrivals(client, since_ns)))
                except (BadLineError, LostTrackError) as error:
                    client.sendall(f"ERR:{one_line(str(error))}\n".encode())
                except LongLineError as error:
                    client.sendall(error.REPLY)
                else:
                    client.sendall(b"OK\n")
        except (OSError, ForeignProtocolError):
            pass
        finally:
            self._places.release()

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


def _first_line(arrivals: Arrivals) -> tuple[str, int]:
    """With the time from which its deadline counts."""
    splitter, until_ns = LineSplitter(), now_ns() + _IDLE_NS
    while now_ns() < until_ns:
        if (issued_ns := arrivals.wait()) is None:
            continue
        if not (data := arrivals.take()):
            break
        if lines := splitter.feed(data):
            return lines[0], issued_ns
    raise BadLineError("not executed: a command ends with a newline")
