"""The boards and their bad network, in a process of their own. They note all that they send and hear."""

import heapq
import itertools
import multiprocessing
import os
import select
import time
from array import array
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from random import Random

from benchmarks.soak.stand import BOARDS
from hotfire.journal.records import BROADCAST, MS, SECOND
from hotfire.services.clock import now_ns
from hotfire.wire import packets
from hotfire.wire.codec import decode, encode
from tests.fake_boards import receive_stamped, stamping_socket
from tests.stands.small import BALLS, PT, SOLENOIDS

_SERVER, _BOARD_PORT = ("127.0.0.1", 5006), 5005
_WEATHER_NS = 10 * SECOND
_SHARES = (0, 0, 0.01, 0.15)  # of packets that are lost; likewise doubled, and delayed
_SPIKE_EVERY_NS = 30 * SECOND


@dataclass
class Scans:
    """Of one board, by their number."""

    taken_ns: array = field(default_factory=partial(array, "q"))
    sent_ns: array = field(default_factory=partial(array, "q"))  # 0 if the network lost it
    bits: array = field(default_factory=partial(array, "B"))


@dataclass
class Wire:
    scans: dict = field(default_factory=lambda: {board.id: Scans() for board in BOARDS})
    heard: list = field(default_factory=list)  # (time, board, datagram)
    spoke_ns: dict = field(default_factory=lambda: {SOLENOIDS: array("q"), BALLS: array("q")})
    mishaps: Counter = field(default_factory=Counter)


class _Boards:
    def __init__(self, seed, is_stormy):
        self.wire, self._chance, self._is_stormy = Wire(), Random(f"{seed} boards"), is_stormy
        self._sockets = {board.id: stamping_socket(f"127.0.0.{board.id}", _BOARD_PORT) for board in BOARDS}
        self._sockets[BROADCAST] = stamping_socket("127.255.255.255", _BOARD_PORT)
        self._ids = {sock: id_ for id_, sock in self._sockets.items()}
        self._bits = dict.fromkeys(self._sockets, 0)
        self._drifts = {board.id: 1 + self._chance.uniform(-50e-6, 50e-6) for board in BOARDS}
        self._agenda, self._order = [], itertools.count()
        self._lost = self._doubled = self._delayed = 0
        self._cut = (None, 0)  # a board that cannot be heard, and until when

    def run(self, orders):
        """They keep quiet until the first heartbeat, so that all they send belongs in the run."""
        select.select([self._sockets[BROADCAST]], [], [])
        self._start_ns = now_ns()
        for board in BOARDS:
            self._at(self._start_ns, self._scan, board)
            self._at(self._start_ns, self._beat, board)
        self._at(self._start_ns + _WEATHER_NS, self._change_weather)
        self._at(self._start_ns + _SPIKE_EVERY_NS, self._spike)
        while True:
            wait_s = max(0, self._agenda[0][0] - now_ns()) / SECOND
            for sock in select.select([*self._ids, orders], [], [], wait_s)[0]:
                if sock is orders:
                    return
                self._hear(sock)
            while self._agenda[0][0] <= now_ns():
                time_ns, _, act, arguments = heapq.heappop(self._agenda)
                act(time_ns, *arguments)

    def _at(self, time_ns, act, *arguments):
        heapq.heappush(self._agenda, (time_ns, next(self._order), act, arguments))

    def _hear(self, sock):
        wall_ns, data = receive_stamped(sock)
        self.wire.heard.append((wall_ns - time.time_ns() + now_ns(), id_ := self._ids[sock], data))
        if isinstance(packet := decode(data), packets.ActuatorCommand):
            for channel, level in packet.levels:
                self._bits[id_] = self._bits[id_] & ~(1 << channel - 1) | level << channel - 1

    def _stamp_ms(self, board, time_ns):
        """Each board's counter wraps in the first minutes."""
        return (int((time_ns - self._start_ns) * self._drifts[board.id] / MS) - 2000 * board.id) % 2**32

    def _scan(self, due_ns, board):
        """A packet's worth, the last of them just now."""
        scans, bits = self.wire.scans[board.id], self._bits[board.id]
        numbers = range(len(scans.bits), len(scans.bits) + board.scans_per_packet)
        for number in numbers:
            age_ns = (numbers[-1] - number) * board.scan_ns + self._chance.randrange(board.jitter_ns)
            scans.taken_ns.append(due_ns - age_ns)
            scans.sent_ns.append(0)
            scans.bits.append(bits)
            if board.id == PT:
                bits = self._bits[PT] = 0  # a spike lasts for one scan
        connectors = tuple(range(1, len(board.names) + 1))
        stamps_ms = tuple(self._stamp_ms(board, scans.taken_ns[number]) for number in numbers)
        columns = tuple(tuple(board.codes(c, n, scans.bits[n]) for n in numbers) for c in connectors)
        sent_ms = self._stamp_ms(board, due_ns)
        packet = packets.SensorData(board.encoding, connectors, stamps_ms, columns, timestamp_ms=sent_ms)
        self._post(due_ns, board, encode(packet), numbers)
        self._at(due_ns + board.scans_per_packet * board.scan_ns, self._scan, board)

    def _beat(self, due_ns, board):
        stamp_ms, active = self._stamp_ms(board, due_ns), packets.BoardState.ACTIVE
        packet = packets.BoardHeartbeat(bytes(32), board.id, 0, active, timestamp_ms=stamp_ms)
        self._post(due_ns, board, encode(packet), ())
        self._at(due_ns + SECOND, self._beat, board)

    def _spike(self, due_ns):
        self._bits[PT] = int(self._is_stormy.value)
        self._at(due_ns + self._chance.randrange(5 * SECOND, 2 * _SPIKE_EVERY_NS), self._spike)

    def _change_weather(self, due_ns):
        self._lost, self._doubled, self._delayed = self._chance.choices(_SHARES, k=3)
        if self._chance.random() < 0.3:
            board = self._chance.choice([PT, PT + 5, SOLENOIDS, BALLS])
            self._cut = (board, due_ns + self._chance.randrange(SECOND // 2, 6 * SECOND))
        self._at(due_ns + _WEATHER_NS, self._change_weather)

    def _post(self, due_ns, board, data, numbers):
        lost, doubled, delayed = (
            self._chance.random() < p for p in (self._lost, self._doubled, self._delayed)
        )
        delays_ns = [delayed * self._chance.randrange(400 * MS)]
        delays_ns += [self._chance.randrange(2 * SECOND)] * doubled
        if not self._is_stormy.value:
            delays_ns = [0]
        elif lost or (board.id == self._cut[0] and due_ns < self._cut[1]):
            self.wire.mishaps["lost"] += 1
            return
        self.wire.mishaps.update(doubled=len(delays_ns) - 1, delayed=int(delays_ns[0] > 0))
        for delay_ns in delays_ns:
            self._at(due_ns + delay_ns, self._send, board, data, numbers)

    def _send(self, _, board, data, numbers):
        self._sockets[board.id].sendto(data, _SERVER)
        time_ns, sent_ns = now_ns(), self.wire.scans[board.id].sent_ns
        for number in numbers:
            sent_ns[number] = sent_ns[number] or time_ns
        if board.id in self.wire.spoke_ns:
            self.wire.spoke_ns[board.id].append(time_ns)


class Boards:
    """Make it before any thread, since it forks."""

    def __init__(self, seed):
        context = multiprocessing.get_context("fork")
        self._is_stormy = context.RawValue("b", True)
        self._orders, theirs = context.Pipe()
        context.Process(target=self._run, args=[_Boards(seed, self._is_stormy), theirs], daemon=True).start()
        theirs.close()

    @staticmethod
    def _run(boards, orders):
        os.nice(-10)  # real boards do not wait for this computer
        boards.run(orders)
        orders.send(boards.wire)

    def calm(self):
        """From now on every packet arrives, once and in order."""
        self._is_stormy.value = False

    def stop(self):
        self._orders.send("stop")
        return self._orders.recv()
