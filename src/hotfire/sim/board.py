"""What every board's firmware does: one loop, which reads at most one datagram a pass."""

from collections import deque
from contextlib import suppress
from hashlib import sha256
from random import Random
from typing import get_args

from hotfire.journal.records import MS
from hotfire.profile.model import Board, Light, Profile
from hotfire.sim.fluids import AMBIENT_C
from hotfire.sim.rig import Rig
from hotfire.wire import packets as p
from hotfire.wire.codec import MalformedError, decode

PAUSE_MS = 10  # between passes
_HEARTBEAT_MS = 1000
_INBOX_DATAGRAMS = 128  # later ones are dropped
_LOG_MS = 1000
_MAX_DRIFT = 50e-6
_AIR = {1: (AMBIENT_C, 0.02), 2: (101_325, 2), 3: (40, 0.1)}  # by connector: the mean, and the noise
_FIRMWARE_HASH = sha256(b"hotfire simulated board").digest()


class SimBoard:
    boot_ms = (3000, 3500)
    first_state = p.BoardState.SETUP
    sends_logs = True

    def __init__(self, board: Board, profile: Profile, rig: Rig, chance: Random, start_ns: int) -> None:
        self.board, self.rig, self.chance = board, rig, chance
        self.channels = {c.connector: c for c in profile.channels.values() if c.board == board.id}
        self.outbox: list[tuple[str | None, p.Packet]] = []  # to another board's address, or to the server
        self.dead: set[int] = set()  # connectors
        self.frozen: set[int] = set()
        self.saturated: set[int] = set()
        self.noise_gains: dict[int, float] = {}
        self._last_codes: dict[int, float] = {}
        self._inbox: deque[tuple[bytes, bool]] = deque()
        self._ns_per_ms = MS * (1 + chance.uniform(-_MAX_DRIFT, _MAX_DRIFT))
        # It has been powered for a while.
        self._powered_ns = start_ns - chance.randrange(30_000 * MS, 600_000 * MS)
        self.uptime_ms = int((start_ns - self._powered_ns) / self._ns_per_ms)
        self._next_ms = self.uptime_ms + 1.0
        self._heartbeat_ms = self.uptime_ms + chance.randrange(_HEARTBEAT_MS)
        self._booting = False
        self.firmware_hash = _FIRMWARE_HASH
        self.is_updating = False
        self.state = self.first_state
        self.engine_state = 0
        self._logged = (self.state, 0)  # the last state that it told of, and when
        self.reset()

    @property
    def next_ns(self) -> int:
        """When its next pass is due."""
        return self._powered_ns + int(self._next_ms * self._ns_per_ms)

    def deliver(self, data: bytes, from_server: bool) -> None:
        if not self._booting and len(self._inbox) < _INBOX_DATAGRAMS and len(data) <= p.BOARD_BUFFER_BYTES:
            self._inbox.append((data, from_server))

    def reboot(self, now_ns: int) -> None:
        self._powered_ns, self._booting, self.is_updating = now_ns, True, False
        self.uptime_ms = self._heartbeat_ms = 0
        self._next_ms = self.chance.uniform(*self.boot_ms)
        self._inbox.clear()
        self._logged = (self.first_state, 0)
        self.state = self.first_state
        self.reset()

    def begin_update(self) -> None:
        """It does nothing else until the upload ends."""
        self.is_updating = True

    def run_pass(self) -> None:
        if self.is_updating:
            self._next_ms += PAUSE_MS
            return
        self.uptime_ms = int(self._next_ms)
        if self._booting and self.sends_logs:
            text = f"ONLINE board={self.board.id} ip={self.board.ip}\n"
            self.send(p.Logs(0, text.encode(), timestamp_ms=self.stamp_ms))
        self._booting = False
        self.finish_work()
        if self.board.log_mode >= 2 and self.sends_logs:
            self._log_state()
        if self.uptime_ms >= self._heartbeat_ms:
            self._heartbeat_ms = self.uptime_ms + _HEARTBEAT_MS
            fields = (self.firmware_hash, self.board.id, self.engine_state, self.state)
            self.send(p.BoardHeartbeat(*fields, timestamp_ms=self.stamp_ms))
        if self._inbox:
            data, from_server = self._inbox.popleft()
            with suppress(MalformedError):
                self.obey(decode(data), from_server)
        self._next_ms += PAUSE_MS + self.start_work()

    def _log_state(self) -> None:
        state, logged_ms = self._logged
        if self.state != state and self.uptime_ms >= logged_ms + _LOG_MS:
            self._logged = (self.state, self.uptime_ms)
            self.send(p.Logs(0, f"state {self.state.name}\r\n".encode(), timestamp_ms=self.stamp_ms))

    @property
    def stamp_ms(self) -> int:
        return self.uptime_ms % 2**32

    def send(self, packet: p.Packet, to: str | None = None) -> None:
        self.outbox.append((to, packet))

    def send_samples(self, connectors: tuple[int, ...], chunks: list[tuple[int, list[float]]]) -> None:
        assert self.board.encoding
        stamps_ms = tuple([stamp_ms % 2**32 for stamp_ms, _ in chunks])
        columns = tuple(zip(*[codes for _, codes in chunks], strict=True))
        self.send(
            p.SensorData(self.board.encoding, connectors, stamps_ms, columns, timestamp_ms=self.stamp_ms)
        )

    def scan(self, connectors: tuple[int, ...]) -> list[float]:
        for connector in connectors:
            if connector not in self.frozen or connector not in self._last_codes:
                self._last_codes[connector] = self.read(connector)
        return [0 if connector in self.dead else self._last_codes[connector] for connector in connectors]

    # What each kind of board adds.

    def reset(self) -> None:
        """Take the state that it has at power-on."""

    def obey(self, packet: p.Packet, from_server: bool) -> None:
        pass

    def start_work(self) -> float:
        """Returns how many milliseconds it will be busy for, after its pause."""
        return 0

    def finish_work(self) -> None:
        pass

    def read(self, connector: int) -> float:
        return 0


class EnvironmentalBoard(SimBoard):
    first_state = p.BoardState.ACTIVE
    sends_logs = False

    def reset(self) -> None:
        self._report_ms = 0

    def finish_work(self) -> None:
        if self.uptime_ms >= self._report_ms:
            self._report_ms = self.uptime_ms + 200
            # With a dead sensor it sends a zero pressure, for which the whole packet is refused.
            celsius, pascals, humidity = self.scan((1, 2, 3))
            pascals = 0 if self.dead else round(pascals)
            self.send(p.EnvironmentalData(celsius, pascals, humidity, timestamp_ms=self.stamp_ms))

    def read(self, connector: int) -> float:
        return self.chance.gauss(*_AIR[connector])


class Stacklight(SimBoard):
    first_state = p.BoardState.ACTIVE
    sends_logs = False

    def reset(self) -> None:
        self.lit: set[str] = set()

    def obey(self, packet: p.Packet, from_server: bool) -> None:
        if isinstance(packet, p.ServerHeartbeat):
            self.engine_state = packet.engine_state
        elif isinstance(packet, p.StacklightCommand):
            self.lit = {light for light in get_args(Light) if getattr(packet, light)}
