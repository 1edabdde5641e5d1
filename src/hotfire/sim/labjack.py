"""A LabJack T7: its registers, its converter and its stream.

It spells the protocol out for itself, and not with the client's code, so that a mistake in either shows.
"""

import struct
from collections import deque
from random import Random

from hotfire.journal.records import MS, SECOND
from hotfire.profile.model import Board, Profile
from hotfire.sim.fluids import AMBIENT_C, KELVIN
from hotfire.sim.rig import Rig
from hotfire.sim.transducers import input_volts

_PASS_NS = 5 * MS
_BOOT_NS = 3 * SECOND
_RATE, _WIDTH, _FRAME_SAMPLES, _BUFFER, _SCAN_LIST, _ENABLE = 4002, 4004, 4006, 4012, 4100, 4990
_RANGE, _LAST_ERROR, _SERIAL, _KELVIN, _POINTER, _FLASH = 40000, 55000, 60028, 60052, 61810, 61812
_STREAM_SETTINGS = range(_RATE, _SCAN_LIST + 256)
_SETTINGS = (_STREAM_SETTINGS, range(9000, 9028), range(_RANGE, _RANGE + 30), range(41000, 41015))
_NO_SUCH_REGISTER, _IS_STREAMING, _NOT_STREAMING = 2, 2605, 2620
_SKIPPING, _RECOVERED, _TOO_FAST, _SKIPPED_TOO_MANY = 2940, 2941, 2942, 2943
_THERMOMETER, _KELVIN_PER_V, _KELVIN_AT_0_V = 14, -92.6, 467.6
_TICKS_PER_S = 10_000_000  # of the clock that starts each scan
_MAX_SAMPLES_PER_S = 100_000
_MAX_DRIFT = 20e-6
_NOISE_COUNTS = 1.0


class _RefusedError(Exception):
    pass


class _Stream:
    """The unit's buffer. While it is full, scans are skipped, and then one of all ones marks the place."""

    def __init__(self, ains: list[int], rate_hz: float, frame_samples: int, room: int, start_ns: int) -> None:
        self.ains, self.rate_hz, self.start_ns = ains, rate_hz, start_ns
        self.scans = 0
        self.ending = _TOO_FAST if rate_hz * len(ains) > _MAX_SAMPLES_PER_S else 0
        self._frame_samples, self._room = frame_samples, room
        self._samples: list[int] = []
        self._skipped = 0
        self._marked = 0  # the scans that a marker in the buffer stands for
        self._frames = 0

    def add(self, samples: list[int]) -> None:
        width = len(self.ains)
        if self._skipped and len(self._samples) < self._frame_samples:
            self._marked, self._skipped = self._skipped, 0
            self._samples += [0xFFFF] * width
        kept = 0 if self._skipped else min(len(samples), (self._room - len(self._samples)) // width * width)
        self._samples += samples[:kept]
        self._skipped += (len(samples) - kept) // width
        if self._skipped > 0xFFFF:
            self.ending = _SKIPPED_TOO_MANY

    def frames(self) -> list[bytes]:
        if self.ending:
            return [self._frame(self.ending, 0, [])]
        frames, size = [], self._frame_samples
        while len(self._samples) >= size:
            status, extra = _SKIPPING if self._skipped else 0, 0
            if self._marked:
                status, extra, self._marked = _RECOVERED, self._marked, 0
            samples, self._samples = self._samples[:size], self._samples[size:]
            frames.append(self._frame(status, extra, samples))
        return frames

    def _frame(self, status: int, extra: int, samples: list[int]) -> bytes:
        head = (self._frames % 2**16, 0, 10 + 2 * len(samples), 1, 76, 16, 0, 2 * len(self._samples))
        self._frames += 1
        return struct.pack(f">3H4B3H{len(samples)}H", *head, status, extra, *samples)


class SimLabJack:
    def __init__(self, board: Board, profile: Profile, rig: Rig, chance: Random, start_ns: int) -> None:
        assert board.scanning
        self.board, self._chance, self.next_ns = board, chance, start_ns
        self.dead: set[int] = set()  # inputs
        self.frozen: set[int] = set()
        self.saturated: set[int] = set()
        self.noise_gains: dict[int, float] = {}
        self.is_held = False  # by a reader that does not keep up
        self.in_flight: deque[tuple[int, bytes]] = deque()  # frames, with when they arrive
        self._serial = board.scanning.serial or 470_000_000 + board.id
        # It is warmer inside than at its terminals, by as much as the profile allows for.
        self._kelvin = AMBIENT_C + KELVIN - board.scanning.junction_offset_k
        channels = {c.connector: c.name for c in profile.channels.values() if c.board == board.id}
        self._sensors = {
            each.ain: (rig.sensor(channels[each.ain]), each)
            for each in board.scanning.inputs
            if each.ain != _THERMOMETER
        }
        self._last_counts: dict[int, int] = {}
        self._noise = [chance.gauss(0, _NOISE_COUNTS) for _ in range(1024)]
        self._speed = 1 + chance.uniform(-_MAX_DRIFT, _MAX_DRIFT)
        # By range: volts per count upwards and downwards, and the count of 0 V. No unit is quite nominal.
        self._constants = {
            range_v: (self._slope(range_v), -self._slope(range_v), 33523 + chance.uniform(-200, 200))
            for range_v in (10, 1, 0.1, 0.01)
        }
        self._flash = b"".join(struct.pack(">4f", *each, 0) for each in self._constants.values())
        self._power_on(start_ns)

    def _slope(self, range_v: float) -> float:
        return 3.158e-5 * range_v * self._chance.uniform(0.99, 1.01)

    def _power_on(self, up_ns: int) -> None:
        self._up_ns = up_ns
        self._memory = bytearray(2 * 2**16)  # two bytes for each register
        self._stop()

    def reboot(self, now_ns: int) -> None:
        self._power_on(now_ns + _BOOT_NS)

    def _stop(self) -> None:
        self._stream: _Stream | None = None
        self.in_flight.clear()

    # Modbus.

    def answer(self, request: bytes, now_ns: int) -> bytes | None:
        if now_ns < self._up_ns:
            return None
        function, address, count = request[7], int.from_bytes(request[8:10]), int.from_bytes(request[10:12])
        try:
            if function == 3 and 0 < count < 128:
                body = bytes([2 * count]) + self._read(address, count).ljust(2 * count, b"\xff")[: 2 * count]
            elif function == 16 and len(request) == 13 + 2 * count:
                self._write(address, request[13:], now_ns)
                body = request[8:12]
            else:
                raise _RefusedError(_NO_SUCH_REGISTER)
        except _RefusedError as error:
            struct.pack_into(">H", self._memory, 2 * _LAST_ERROR, *error.args)
            function, body = function | 0x80, b"\x04"
        return request[:4] + struct.pack(">HBB", 2 + len(body), 1, function) + body

    def _read(self, address: int, count: int) -> bytes:
        if address in (2 * _THERMOMETER, _KELVIN):
            if self._stream:
                raise _RefusedError(_IS_STREAMING)
            return struct.pack(">f", self._kelvin if address == _KELVIN else self._volts(_THERMOMETER))
        if address == _FLASH:
            return self._flash[self._whole(_POINTER) - 0x3C4000 :]
        if address in (_SERIAL, _ENABLE):
            return struct.pack(">I", self._serial if address == _SERIAL else self._stream is not None)
        return bytes(self._memory[2 * address : 2 * (address + count)])

    def _write(self, address: int, data: bytes, now_ns: int) -> None:
        if address == _ENABLE and not any(data):
            if self._stream is None:
                raise _RefusedError(_NOT_STREAMING)
            self._stop()
        elif self._stream and (address == _ENABLE or address in _STREAM_SETTINGS):
            raise _RefusedError(_IS_STREAMING)
        elif address == _ENABLE:
            self._start(now_ns)
        elif address == _POINTER or any(address in each for each in _SETTINGS):
            self._memory[2 * address : 2 * address + len(data)] = data
        else:
            raise _RefusedError(_NO_SUCH_REGISTER)

    def _whole(self, address: int) -> int:
        return int.from_bytes(self._memory[2 * address : 2 * address + 4])

    def _real(self, address: int) -> float:
        return float(struct.unpack_from(">f", self._memory, 2 * address)[0])

    def _start(self, now_ns: int) -> None:
        wanted_hz, width, size = self._real(_RATE), self._whole(_WIDTH), self._whole(_FRAME_SAMPLES)
        if not (0 < wanted_hz <= _TICKS_PER_S and 0 < width <= 128 and 0 < size <= 512):
            raise _RefusedError(_NO_SUCH_REGISTER)
        rate_hz = _TICKS_PER_S / round(_TICKS_PER_S / wanted_hz)
        struct.pack_into(">f", self._memory, 2 * _RATE, rate_hz)
        ains = [self._whole(_SCAN_LIST + 2 * index) // 2 % 128 for index in range(width)]
        self._stream = _Stream(ains, rate_hz, size, min(self._whole(_BUFFER) or 4096, 32768) // 2, now_ns)

    # The stream.

    def run_pass(self) -> int:
        """Takes the scans that have fallen due, and returns how many samples they have."""
        now_ns, self.next_ns = self.next_ns, self.next_ns + _PASS_NS
        stream = self._stream
        if stream is None or stream.ending:
            return 0
        due = int((now_ns - stream.start_ns) / SECOND * stream.rate_hz * self._speed) - stream.scans
        if due:
            samples = [0] * (due * len(stream.ains))
            for index, ain in enumerate(stream.ains):
                samples[index :: len(stream.ains)] = self._counts(ain, due)
            stream.scans += due
            stream.add(samples)
        return due * len(stream.ains)

    def frames(self) -> list[bytes]:
        """Takes those that are full out of its buffer."""
        stream = self._stream
        if stream is None or self.is_held:
            return []
        if stream.ending:
            self._stream = None
        return stream.frames()

    def _counts(self, ain: int, scans: int) -> list[int]:
        if ain in self.saturated:
            return [0xFFFF] * scans
        if ain in self.dead:
            return [0] * scans  # a loose wire lets the input drift to a rail
        if ain in self.frozen and ain in self._last_counts:
            return [self._last_counts[ain]] * scans
        range_v = round(self._real(_RANGE + 2 * ain), 3)
        rising, falling, centre = self._constants.get(range_v, self._constants[10])
        volts, gain = self._volts(ain), self.noise_gains.get(ain, 1)
        mean = centre + volts / rising if volts >= 0 else centre - volts / falling
        counts = [round(mean + gain * noise) for noise in self._chance.choices(self._noise, k=scans)]
        if min(counts) < 0 or max(counts) > 0xFFFF:
            counts = [min(max(count, 0), 0xFFFF) for count in counts]
        self._last_counts[ain] = counts[-1]
        return counts

    def _volts(self, ain: int) -> float:
        if ain == _THERMOMETER:
            return (self._kelvin - _KELVIN_AT_0_V) / _KELVIN_PER_V
        if ain not in self._sensors:
            return 0
        gauge, sheet = self._sensors[ain]
        return input_volts(sheet, gauge())
