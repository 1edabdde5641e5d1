"""The boards that scan sensors: PT, TC, RTD, LC and encoder."""

from abc import ABC, abstractmethod
from functools import cached_property

from hotfire.sim import transducers
from hotfire.sim.board import PAUSE_MS, SimBoard
from hotfire.wire import packets as p

_MAX_CONNECTORS = 10
_SECOND_ADC = 100  # an RTD board reports it as if it were a connector


class ScanningBoard(SimBoard, ABC):
    """Silent but for heartbeats until its first config, then a self-test, then chunks of samples."""

    chunks_per_packet = 9
    max_chunk_age_ms = float("inf")

    def reset(self) -> None:
        self._connectors: tuple[int, ...] = ()
        self._chunks: list[tuple[int, list[float]]] = []
        self._scan_started_ms: int | None = None

    def configure(self, connectors: tuple[int, ...]) -> None:
        if connectors != self._connectors:
            self._connectors, self._chunks = connectors, []
        if self.state == p.BoardState.SETUP:
            self.state = p.BoardState.SELF_TEST  # never seen in a heartbeat: the test blocks the loop

    def start_work(self) -> float:
        if self.state == p.BoardState.SELF_TEST:
            return self.self_test_ms(len(self._connectors))
        if not self._connectors:
            return 0
        scan_ms = self.scan_ms(len(self._connectors))  # below 0 for a board that pauses less than the others
        self._scan_started_ms = self.uptime_ms + PAUSE_MS + min(0, int(scan_ms))
        return scan_ms

    def finish_work(self) -> None:
        if self.state == p.BoardState.SELF_TEST:
            self.send(self.self_test([(c, int(c not in self.dead)) for c in self._connectors]))
            self.state = p.BoardState.ACTIVE
        elif self._scan_started_ms is not None:
            self._chunks.append((self._scan_started_ms, self.scan(self._connectors)))
            self._scan_started_ms = None
            age_ms = self.uptime_ms - self._chunks[0][0]
            if len(self._chunks) == self.chunks_per_packet or age_ms >= self.max_chunk_age_ms:
                self.send_samples(self._connectors, self._chunks)
                self._chunks = []

    @abstractmethod
    def scan_ms(self, connectors: int) -> float:
        """How long one scan takes, less the loop's pause."""

    def self_test_ms(self, connectors: int) -> float:
        return 50 * connectors

    @abstractmethod
    def self_test(self, results: list[tuple[int, int]]) -> p.SelfTest:
        """The packet that ends a self-test."""


class AdcBoard(ScanningBoard):
    def reset(self) -> None:
        super().reset()
        self._reference_v = transducers.INTERNAL_V
        self._necessary_for_abort = False

    @cached_property
    def _inputs(self) -> dict[int, transducers.Input]:
        return {
            connector: (self.rig.sensor(channel.name), *transducers.signal(channel.datasheet, self.board))
            for connector, channel in self.channels.items()
        }

    def obey(self, packet: p.Packet, from_server: bool) -> None:
        match packet:
            case p.SensorConfig():
                self._reference_v = transducers.reference_v(packet.reference)
                self._necessary_for_abort = packet.controller_ip is not None
                self.configure(packet.connectors[:_MAX_CONNECTORS])
            case p.NoConnectionAbort() if self._necessary_for_abort and self.state == p.BoardState.ACTIVE:
                self.state = p.BoardState.STANDALONE_ABORT
            case p.ClearAbort() if self.state == p.BoardState.STANDALONE_ABORT:
                self.state = p.BoardState.ACTIVE

    def self_test(self, results: list[tuple[int, int]]) -> p.SelfTest:
        self._reference_v = transducers.INTERNAL_V  # and there it stays, until the next config
        extra = [(_SECOND_ADC, 1)] if self.board.type == "RTD" else []
        return p.SelfTest(1, (*results, *extra), timestamp_ms=self.stamp_ms)

    def read(self, connector: int) -> float:
        if connector not in self._inputs:
            return transducers.adc_code(self.chance.gauss(0, 1e-4))
        if connector in self.saturated:
            return transducers.adc_code(1)
        gauge, to_volts, noise_v = self._inputs[connector]
        noise_v *= self.noise_gains.get(connector, 1)
        return transducers.adc_code(self.chance.gauss(to_volts(gauge()), noise_v) / self._reference_v)


class PressureBoard(AdcBoard):
    def scan_ms(self, connectors: int) -> float:
        return 1000 / 75 - PAUSE_MS


class TemperatureBoard(AdcBoard):
    def scan_ms(self, connectors: int) -> float:
        return 52 * connectors

    def self_test_ms(self, connectors: int) -> float:
        return 600 * connectors


class LoadCellBoard(AdcBoard):
    max_chunk_age_ms = 250

    def scan_ms(self, connectors: int) -> float:
        return (50 if connectors == 1 else 400 * connectors) - PAUSE_MS

    def self_test_ms(self, connectors: int) -> float:
        return 600 * connectors


class DeclaredBoard(AdcBoard):
    """One of a sensor type that the profile describes. It behaves as the other sensor boards do."""

    def reset(self) -> None:
        super().reset()
        assert self.board.sensor_type
        self._type = self.board.sensor_type
        self.chunks_per_packet = self._type.samples_per_packet
        self._sensors = {number: self.rig.sensor(channel.name) for number, channel in self.channels.items()}

    def scan_ms(self, connectors: int) -> float:
        return 1000 / self._type.rate_hz - PAUSE_MS

    def read(self, connector: int) -> float:
        low, high = self._type.valid
        true = self._sensors[connector]() if connector in self._sensors else low
        gain = transducers.reference_v(self.board.reference) / self._reference_v
        return transducers.declared_code(self._type, self.chance.gauss(true, (high - low) * 1e-5), gain)


class EncoderBoard(ScanningBoard):
    boot_ms = (9000, 11_000)
    sends_logs = False

    def obey(self, packet: p.Packet, from_server: bool) -> None:
        if isinstance(packet, p.SensorConfig):
            self.configure((1, 2))

    def scan_ms(self, connectors: int) -> float:
        return 1000 / 48 - PAUSE_MS

    def self_test(self, results: list[tuple[int, int]]) -> p.SelfTest:
        return p.SelfTest(0, tuple(results), timestamp_ms=self.stamp_ms)

    def read(self, connector: int) -> float:
        return round(self.chance.gauss(1024, 0.5))  # a shaft at rest, a quarter of a turn round
