"""The small stand's boards on real loopback sockets: always active, and noting all that they are sent."""

import select
import socket
import struct
import threading
import time
from typing import NamedTuple

from hotfire.wire import packets
from hotfire.wire.codec import decode, encode
from tests.serving import free_port
from tests.stands.small import BALLS, PERIODS_MS, PT, SOLENOIDS, WIRING, code, write_small

_SO_TIMESTAMPNS = 35  # Linux
_TIMESPEC = struct.Struct("ll")


class Heard(NamedTuple):
    time_ns: int  # when the kernel took it from the sender, on the wall clock
    board: int  # 0 for a broadcast
    packet: packets.Packet


def stamping_socket(address, port):
    sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    sock.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
    sock.bind((address, port))
    return sock


def receive_stamped(sock):
    data, ancillary, _, _ = sock.recvmsg(2048, socket.CMSG_SPACE(_TIMESPEC.size))
    seconds, nanoseconds = _TIMESPEC.unpack(ancillary[0][2])
    return seconds * 10**9 + nanoseconds, data


class FakeBoards:
    """Writes the profile, with ports of its own, to `folder`. Call `pump`, or `start` a thread that does."""

    def __init__(self, folder, extra="", edits=(), subnet="127.0.0", broadcast="127.255.255.255"):
        self.sockets = {PT: stamping_socket(f"{subnet}.{PT}", 0)}
        port, self.server = self.sockets[PT].getsockname()[1], ("127.0.0.1", free_port())
        self.sockets |= {id_: stamping_socket(f"{subnet}.{id_}", port) for id_ in (SOLENOIDS, BALLS)}
        self.sockets[0] = stamping_socket(broadcast, port)
        ports = {5005: port, 5006: self.server[1], 9998: free_port(socket.SOCK_STREAM)}
        edits = [*edits, *((f"= {old}\n", f"= {new}\n") for old, new in ports.items())]
        addresses = [('\nip = "127.0.0.', f'\nip = "{subnet}.'), ("127.255.255.255", broadcast)]
        self.folder = write_small(folder, extra, [*edits, *addresses])
        self.heard = []
        self.levels = {(board, channel): 0 for board, channel, _ in WIRING.values()}
        self.tank_psi = 0
        self.spike_psi = None  # for the middle sample of the next packet
        self.silent = set()
        self.tank_codes_sent = []  # (wall time, codes)
        self._booted_ns = time.monotonic_ns() - 500 * 10**9
        self._due_ms = {(id_, kind): 0 for id_ in PERIODS_MS for kind in ("heartbeat", "data")}
        self._stop = threading.Event()
        self._thread = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        for sock in self.sockets.values():
            sock.close()

    def start(self):
        def run():
            while not self._stop.is_set():
                self.pump(0.02)

        self._stop.clear()
        self._thread = threading.Thread(target=run)
        self._thread.start()
        return self

    def stop(self):
        self._stop.set()
        if self._thread:
            self._thread.join()

    @property
    def uptime_ms(self):
        return (time.monotonic_ns() - self._booted_ns) // 10**6

    def pump(self, seconds):
        end_s = time.monotonic() + seconds
        while (left_s := end_s - time.monotonic()) > 0:
            self._send_what_is_due()
            wait_s = min(left_s, max(0, min(self._due_ms.values()) - self.uptime_ms) / 1000)
            ready = select.select(self.sockets.values(), [], [], wait_s)[0]
            for id_, sock in self.sockets.items():
                if sock in ready:
                    self._receive(id_, sock)

    def send(self, board, packet):
        self.sockets[board].sendto(encode(packet), self.server)

    def data(self, board):
        now_ms = self.uptime_ms
        if board == SOLENOIDS:
            amps = tuple((0.8 * self.levels[board, channel],) for channel in (1, 2, 3, 4))
            return packets.SensorData("f", (1, 2, 3, 4), (now_ms,), amps)
        if board == BALLS:
            return packets.SensorData("I", (1,), (now_ms,), ((2482 if self.levels[board, 1] else 496,),))
        first = len(self.tank_codes_sent) * 9  # so that every sample can be told from every other
        tank = [code(self.tank_psi) + first + chunk for chunk in range(9)]
        if self.spike_psi is not None:
            tank[4], self.spike_psi = code(self.spike_psi), None
        self.tank_codes_sent.append((time.time_ns(), tank))
        stamps_ms = tuple(range(now_ms - 80, now_ms + 1, 10))
        vented = tuple(code(0) + chunk for chunk in range(9))  # one code would be a frozen sensor
        return packets.SensorData("i", (1, 2, 3), stamps_ms, (tuple(tank), vented, vented))

    def _send_what_is_due(self):
        for (board, kind), due_ms in self._due_ms.items():
            if (now_ms := self.uptime_ms) < due_ms:
                continue
            self._due_ms[board, kind] = now_ms + (PERIODS_MS[board] if kind == "data" else 1000)
            if board not in self.silent:
                heartbeat = packets.BoardHeartbeat(bytes(32), board, 0, 2, timestamp_ms=now_ms)
                self.send(board, self.data(board) if kind == "data" else heartbeat)

    def _receive(self, board, sock):
        time_ns, data = receive_stamped(sock)
        packet = decode(data)
        if isinstance(packet, packets.ActuatorCommand):
            self.levels |= {(board, channel): level for channel, level in packet.levels}
        self.heard.append(Heard(time_ns, board, packet))

    @property
    def open(self):
        return {name for name, (*place, opens) in WIRING.items() if self.levels[tuple(place)] == opens}

    def tank_codes_since(self, packet):
        """Those sent from one packet on, but for the last, which may still be on its way."""
        return {code for _, codes in self.tank_codes_sent[packet:-1] for code in codes}

    def times_ns(self, kind, since_ns=0):
        return [h.time_ns for h in self.heard[:] if isinstance(h.packet, kind) and h.time_ns >= since_ns]

    def told_ns(self, valve, is_open, since_ns=0):
        """When a valve was first told a position, from some time on."""
        board, channel, opens = WIRING[valve]
        entry = (channel, opens if is_open else 1 - opens)
        commands = (
            h for h in self.heard[:] if h.board == board and isinstance(h.packet, packets.ActuatorCommand)
        )
        return next((h.time_ns for h in commands if h.time_ns >= since_ns and entry in h.packet.levels), None)
