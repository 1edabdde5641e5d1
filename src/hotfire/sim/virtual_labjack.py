"""The real T7 client against a simulated T7, in virtual time."""

from contextlib import suppress

from hotfire.journal.records import SECOND
from hotfire.labjack.registers import LabJackError, Registers
from hotfire.labjack.session import Session, silence_ns
from hotfire.profile.model import Board, TimeSync
from hotfire.sim.stand import SimStand


class VirtualStreamer:
    def __init__(self, sim: SimStand, board: Board, sync: TimeSync) -> None:
        self._sim, self._board, self._sync = sim, board, sync
        self._session: Session | None = None
        self._retry_ns = sim.now_ns

    def keep_up(self) -> None:
        """Starts the stream if there is none, or if it has fallen silent."""
        if self._sim.now_ns < self._retry_ns:
            return
        self._give_up()
        with suppress(LabJackError):
            session = Session(self._board, self._sync, Registers(self._exchange))
            session.start()
            self._session, self._retry_ns = session, self._sim.now_ns + silence_ns(self._board)

    def take(self, frame: bytes) -> list[bytes]:
        if self._session is None:
            return []
        self._retry_ns = self._sim.now_ns + silence_ns(self._board)
        try:
            return list(self._session.take(frame, self._sim.now_ns))
        except LabJackError:
            self._give_up()
            return []

    def _give_up(self) -> None:
        self._session, self._retry_ns = None, self._sim.now_ns + SECOND

    def _exchange(self, request: bytes) -> bytes:
        if reply := self._sim.ask_labjack(self._board.id, request):
            return reply
        raise LabJackError("it does not answer")
