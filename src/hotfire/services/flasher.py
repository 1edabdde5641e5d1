"""Carries out the uploads that the core grants. It is a thread of the command port's process."""

import socket
import time

from hotfire.core.status import FlashStatus
from hotfire.journal.commands import Uploading
from hotfire.journal.records import MS
from hotfire.profile.model import Board
from hotfire.services.board_link import LOOPBACK, Endpoint, keep_to
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink
from hotfire.services.flash_link import FlashLink
from hotfire.services.runtime import Launch, Runtime
from hotfire.services.upload import UploadError, upload
from hotfire.wire.firmware import UPDATE_PORT, ImageError

_IDLE_S = 0.25
_REPORT_NS = 100 * MS  # each report is also the core's chance to stop the upload
_SENDER = "the flasher"
_TWO_TASKS = "; two-task firmware takes an image only with a power cycle"


class Flasher:
    def __init__(self, runtime: Runtime, launch: Launch) -> None:
        self._runtime, self._launch, self._link = runtime, launch, FlashLink(runtime)

    def run(self) -> None:
        while True:
            job = self._link.job()
            if job and (turn := job.current) and turn.step == "granted":
                with CoreLink(self._runtime) as core:
                    if core.ask(_SENDER, Uploading(job.request, turn.id)).outcome == "done":
                        self._flash(core, job, self._launch.profile.boards[turn.id])
            time.sleep(_IDLE_S)

    def _flash(self, core: CoreLink, job: FlashStatus, board: Board) -> None:
        percent, failure, told, told_ns = 0, None, 0, now_ns()
        try:
            image = self._link.take_out(job.digest)
            with socket.socket() as sock:
                for percent in upload(sock, self._aim(sock, board), image):
                    if now_ns() - told_ns >= _REPORT_NS or told < percent == 100:
                        if core.ask(_SENDER, Uploading(job.request, board.id, percent)).outcome == "refused":
                            return
                        told, told_ns = percent, now_ns()
        except ImageError as error:
            failure = f"the server's copy of the image is lost: {error}"
        except OSError as error:
            failure = f"the boards' interface cannot be used: {error.strerror}"
        except UploadError as error:
            failure = f"{error}{_TWO_TASKS if board.type == 'ACTUATOR' and not job.power_cycle else ''}"
        ending = Uploading(job.request, board.id, percent, failure is None, failure)
        if core.ask(_SENDER, ending).outcome == "unknown":  # it may have died with the report in hand
            core.ask(_SENDER, ending)

    def _aim(self, sock: socket.socket, board: Board) -> Endpoint:
        if self._launch.simulated:
            if (port := self._link.simulated_ports().get(board.id)) is None:
                raise UploadError("the simulator is not running")
            return LOOPBACK, port
        host = self._runtime.host()
        if not (host and host.interface):
            raise UploadError("no interface is on the boards' subnet")
        keep_to(sock, host.interface)
        return board.ip, UPDATE_PORT
