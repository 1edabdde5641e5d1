"""One stream of one T7, from its set-up to the batches that the core takes."""

import struct
from collections.abc import Iterator
from itertools import chain

from hotfire.journal.records import MS
from hotfire.labjack.registers import LabJackError, RefusedError, Registers
from hotfire.labjack.scans import ScanClock, ScanCounter, Scans
from hotfire.labjack.volts import NOMINAL, read_converters
from hotfire.profile.model import Board, TimeSync
from hotfire.wire.batch import MAX_SAMPLES, encode_batch
from hotfire.wire.codec import MalformedError
from hotfire.wire.labjack import JUNCTION_AIN, NOT_STREAMING, SINGLE_ENDED, Register, Splitter, decode_frame

_SILENCE_MS = 2500  # beyond the time between two frames
_BUFFER_BYTES = 32768  # the most that it has
_TO_STREAM_PORT = 1
_RATE_TOLERANCE = 0.1
_PLAUSIBLE_K = (200, 400)
_KELVIN_PER_V, _ZERO_C_K = -92.6, 273.15


def silence_ns(board: Board) -> int:
    """A stream that sends nothing for so long is over."""
    return (board.batch_ms + _SILENCE_MS) * MS


def stop_stream(registers: Registers) -> None:
    try:
        registers.write(Register.STREAM_ENABLE, "I", 0)
    except RefusedError as error:
        if error.code != NOT_STREAMING:
            raise


class Session:
    """Make one, connect to the stream port, then `start`. Each may raise LabJackError or MalformedError."""

    def __init__(self, board: Board, sync: TimeSync, registers: Registers) -> None:
        assert board.scanning
        self._scanning, self._sync, self._registers = board.scanning, sync, registers
        self._ains = [each.ain for each in board.scanning.inputs]
        self._frame_samples = board.scans_per_batch * len(self._ains)
        (self.serial,) = registers.read(Register.SERIAL, "I")
        if board.scanning.serial not in (0, self.serial):
            raise LabJackError(f"its serial number is {self.serial}, and not {board.scanning.serial}")
        stop_stream(registers)  # one outlives the program that started it
        self._converters = NOMINAL if board.scanning.inputs[0].is_nominal else read_converters(registers)
        self._set_inputs()
        self._junction_at_0_v_c = self._read_junction() if JUNCTION_AIN in self._ains else 0.0
        self._splitter = Splitter()
        self._counter = ScanCounter(len(self._ains), self._frame_samples)
        self._next_scan = 0

    def _set_inputs(self) -> None:
        write, scanning = self._registers.write, self._scanning
        write(Register.TRIGGER, "I", 0)
        write(Register.CLOCK_SOURCE, "I", 0)
        write(Register.RESOLUTION_INDEX, "I", scanning.resolution_index)
        write(Register.SETTLING_US, "f", scanning.settling_us)
        for each in scanning.inputs:
            write(Register.AIN_RANGE + 2 * each.ain, "f", each.range_v)
            write(Register.AIN_NEGATIVE + each.ain, "H", each.ain + 1 if each.differential else SINGLE_ENDED)
            if each.ain != JUNCTION_AIN:
                write(Register.AIN_FEATURE + 2 * each.ain, "I", 0)

    def _read_junction(self) -> float:
        """Only the sensor's volts can be streamed, so they are tied to its temperature beforehand."""
        (kelvin,) = self._registers.read(Register.TEMPERATURE_K, "f")
        (volts,) = self._registers.read(Register.AIN + 2 * JUNCTION_AIN, "f")
        if not _PLAUSIBLE_K[0] <= kelvin <= _PLAUSIBLE_K[1]:
            raise LabJackError(
                f"it gives its own temperature as {kelvin:.0f} K, so its cold junction is unknown"
            )
        return float(kelvin - _KELVIN_PER_V * volts + self._scanning.junction_offset_k - _ZERO_C_K)

    def start(self) -> float:
        """Returns the scan rate that the unit really keeps."""
        write, wanted_hz = self._registers.write, self._scanning.rate_hz
        write(Register.SCAN_RATE_HZ, "f", wanted_hz)
        write(Register.SCAN_LENGTH, "I", len(self._ains))
        write(Register.FRAME_SAMPLES, "I", self._frame_samples)
        write(Register.BUFFER_BYTES, "I", _BUFFER_BYTES)
        write(Register.TARGET, "I", _TO_STREAM_PORT)
        write(Register.DATA_TYPE, "I", 0)
        write(Register.SCAN_COUNT, "I", 0)
        write(Register.SCAN_LIST, f"{len(self._ains)}I", *(Register.AIN + 2 * ain for ain in self._ains))
        write(Register.STREAM_ENABLE, "I", 1)
        (rate_hz,) = self._registers.read(Register.SCAN_RATE_HZ, "f")
        if not abs(rate_hz / wanted_hz - 1) < _RATE_TOLERANCE:
            raise LabJackError(f"it scans at {rate_hz:g} Hz, and not at {wanted_hz:g}")
        self._clock = ScanClock(self._sync, rate_hz)
        return float(rate_hz)

    def take(self, data: bytes, arrival_ns: int) -> Iterator[bytes]:
        """Bytes from the stream port, cut anywhere. What came before a fault is given before it is raised."""
        scans = Scans([], [])
        try:
            for message in self._splitter.feed(data):
                self._counter.take(decode_frame(message), scans)
        except (LabJackError, MalformedError):
            yield from self._batches(scans, arrival_ns)
            raise
        yield from self._batches(scans, arrival_ns)

    def _batches(self, scans: Scans, arrival_ns: int) -> Iterator[bytes]:
        if not scans.numbers:
            return
        width, times_ns = len(self._ains), self._clock.place(scans.numbers, arrival_ns)
        lost = (scans.numbers[-1] + 1 - self._next_scan - len(scans.numbers)) * width
        self._next_scan = scans.numbers[-1] + 1
        columns = [self._codes(index, scans.counts[index::width]) for index in range(width)]
        for start in range(0, len(times_ns), MAX_SAMPLES // width):
            part = slice(start, start + MAX_SAMPLES // width)
            codes = list(chain.from_iterable(column[part] for column in columns))
            yield encode_batch(self._ains, times_ns[part], struct.pack(f"<{len(codes)}d", *codes), lost)
            lost = 0

    def _codes(self, index: int, counts: list[int]) -> list[float]:
        each = self._scanning.inputs[index]
        microvolts = self._converters[each.range_v].microvolts(counts)
        if each.kind == "CJC":
            return [self._junction_at_0_v_c + _KELVIN_PER_V * value / 1e6 for value in microvolts]
        return microvolts
