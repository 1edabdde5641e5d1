"""The process that streams every LabJack T7 of the profile, and says why one does not."""

import sys
import time

from hotfire.journal.commands import Note, Report
from hotfire.profile.model import Board
from hotfire.services.board_link import LOOPBACK
from hotfire.services.child import Child, ignore_stop_signals
from hotfire.services.core_link import CoreLink
from hotfire.services.labjack.streamer import Route, Streamer
from hotfire.services.runtime import Host
from hotfire.services.simulator.labjack import published_ports

_SENDER = "the LabJack service"
_TURN_S = 0.1
_CORE_WAIT_MS = 300
_STOP_WAIT_S = 3


class _Herald:
    """Keeps the core's alarms as the streamers have them."""

    def __init__(self, child: Child, link: CoreLink) -> None:
        self._child, self._link = child, link
        self._told: dict[str, str | None] = {}  # empty at first, to end what a process before this one raised

    def tell_of(self, streamer: Streamer, link_problem: str | None) -> None:
        board = streamer.board
        label, problem = f"board {board.id} ({board.key})", link_problem or streamer.problem
        self._hold(f"labjack {board.id}", problem and f"{label} is not streaming: {problem}")
        if not streamer.news.empty():
            self._ask(Note(f"{label}: {streamer.news.get()}"))

    def _hold(self, key: str, text: str | None) -> None:
        if self._told.get(key, "") == text:
            return
        # An alarm keeps its text for as long as it is active, so another cause must end it first.
        for step in dict.fromkeys((None, text)):
            if not self._ask(Report(key, step, lasts=True)):
                self._told.pop(key, None)
                return
        self._told[key] = text

    def _ask(self, command: Note | Report) -> bool:
        self._child.pulse()
        return self._link.ask(_SENDER, command).outcome == "done"


def _route(child: Child, host: Host, board: Board) -> Route | None:
    assert board.scanning
    if host.interface is None:
        return None
    if not child.launch.simulated:
        return Route(host.interface, board.ip, board.listen_port, board.scanning.port)
    ports = published_ports(child.runtime).get(board.id)
    return Route(host.interface, LOOPBACK, *ports) if ports else None


def main() -> None:
    ignore_stop_signals()
    child = Child()
    profile, batches_fd = child.launch.profile, child.launch.batches_writer_fd
    streamers = [Streamer(b, profile.time_sync, batches_fd) for b in profile.boards.values() if b.scanning]
    for streamer in streamers:
        streamer.start()
    with CoreLink(child.runtime, _CORE_WAIT_MS) as link:
        herald = _Herald(child, link)
        while not child.stand_has_stopped() and all(streamer.is_alive() for streamer in streamers):
            if host := child.runtime.host():
                for streamer in streamers:
                    streamer.route = _route(child, host, streamer.board)
                    herald.tell_of(streamer, host.link_problem)
            child.pulse()
            time.sleep(_TURN_S)
    for streamer in streamers:
        streamer.ending.set()
    for streamer in streamers:
        streamer.join(_STOP_WAIT_S)
    sys.exit(not child.stand_has_stopped())


if __name__ == "__main__":
    main()
