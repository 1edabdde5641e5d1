"""The simulated stand: boards, the cables to them and the rig behind them. It has no socket and no clock."""

from collections.abc import Collection
from heapq import heapify, heappop, heappush, heapreplace
from itertools import count
from random import Random
from typing import NamedTuple

from hotfire.journal.records import BROADCAST, MS
from hotfire.profile.model import BoardType, Channel, Profile
from hotfire.profile.plumbing import Plumbing
from hotfire.profile.pressure import gauge_psi
from hotfire.sim.board import EnvironmentalBoard, SimBoard, Stacklight
from hotfire.sim.faults import ALL_BOARDS, Fault, FaultKind, available_faults, resolve, simulated_boards
from hotfire.sim.labjack import SimLabJack
from hotfire.sim.rig import Rig
from hotfire.sim.sensor_boards import (
    DeclaredBoard,
    EncoderBoard,
    LoadCellBoard,
    PressureBoard,
    TemperatureBoard,
)
from hotfire.sim.valve_boards import ActuatorBoard, AllTransitionsBoard, BallValveBoard, ValveBoard
from hotfire.wire.codec import encode
from hotfire.wire.packets import Packet, SensorData

_FIRMWARES: dict[BoardType, type[SimBoard]] = {
    "PT": PressureBoard,
    "TC": TemperatureBoard,
    "RTD": TemperatureBoard,
    "LC": LoadCellBoard,
    "ENCODER": EncoderBoard,
    "ACTUATOR": ActuatorBoard,
    "BALL_VALVE": BallValveBoard,
    "ENVIRONMENTAL": EnvironmentalBoard,
    "STACKLIGHT": Stacklight,
    "CUSTOM": DeclaredBoard,
}
_MAX_IN_FLIGHT = 100_000  # delayed datagrams; any more are lost
_NEVER_NS = 2**63


class Datagram(NamedTuple):
    """From a board, as it reaches the server. From a T7, it is one frame of its stream."""

    time_ns: int
    board: int
    data: bytes


class Truth(NamedTuple):
    """What is really so, whatever the boards report."""

    positions: dict[str, float]  # by valve, from 0, shut, to 1, open
    values: dict[str, float]  # by the name of each sensor that is in the plumbing, in its unit


class SimStand:
    """The same seed and the same calls give the same datagrams."""

    def __init__(
        self,
        profile: Profile,
        plumbing: Plumbing | None = None,
        seed: int = 0,
        *,
        only_types: Collection[str] = (),
        start_ns: int = 0,
    ) -> None:
        self.now_ns = start_ns
        self._profile = profile
        self._choices = available_faults(profile, plumbing)
        self._faults: dict[tuple[FaultKind, str | None], Fault] = {}
        self._cable_chance = Random(f"{seed} cables")
        self.rig = Rig(profile, plumbing, start_ns)
        self._gauges = {name: self.rig.gauge(name) for name in (plumbing.sensors if plumbing else ())}
        kinds = dict(_FIRMWARES)
        if plumbing and plumbing.actuator_firmware == "all-transitions":
            kinds["ACTUATOR"] = AllTransitionsBoard
        chosen = [b for b in simulated_boards(profile).values() if not only_types or b.type in only_types]
        self.boards = {
            board.id: kinds[board.type](board, profile, self.rig, Random(f"{seed} {board.id}"), start_ns)
            for board in chosen
            if not board.scanning
        }
        self.labjacks = {
            board.id: SimLabJack(board, profile, self.rig, Random(f"{seed} {board.id}"), start_ns)
            for board in chosen
            if board.scanning
        }
        self._units: dict[int, SimBoard | SimLabJack] = {**self.boards, **self.labjacks}
        self.samples_sent = dict.fromkeys(self._units, 0)  # counted before any fault loses or doubles them
        # Two heaps. In flight: arrival, order of sending, board, whether it is for the server, datagram.
        self._in_flight: list[tuple[int, int, int, bool, bytes]] = []
        self._passes: list[tuple[int, int]] = []
        self._order = count()
        self._schedule_passes()

    def _schedule_passes(self) -> None:
        self._passes = [(_NEVER_NS, 0), *((board.next_ns, id) for id, board in self._units.items())]
        heapify(self._passes)

    @property
    def next_ns(self) -> int:
        """Nothing happens before this."""
        pass_ns = self._passes[0][0]
        return min(pass_ns, self._in_flight[0][0]) if self._in_flight else pass_ns

    def receive(self, board: int, data: bytes) -> None:
        """The server sends a datagram now, to one board or to BROADCAST."""
        for id in self.boards if board == BROADCAST else self.boards.keys() & {board}:
            self._carry(id, False, data)

    def advance(self, to_ns: int) -> list[Datagram]:
        arrived = []
        while (next_ns := self.next_ns) <= to_ns:
            self.now_ns = next_ns
            if self._in_flight and self._in_flight[0][0] == next_ns:
                _, _, id, for_server, data = heappop(self._in_flight)
                if for_server:
                    arrived.append(Datagram(next_ns, id, data))
                else:
                    self.boards[id].deliver(data, from_server=True)
            elif labjack := self.labjacks.get(self._passes[0][1]):
                arrived += self._run_labjack(labjack)
            else:
                self._run_pass(self.boards[self._passes[0][1]])
        self.now_ns = max(self.now_ns, to_ns)
        self.rig.advance(self.now_ns)
        return arrived

    def _run_pass(self, board: SimBoard) -> None:
        self.rig.advance(self.now_ns)
        board.run_pass()
        heapreplace(self._passes, (board.next_ns, board.board.id))
        for address, packet in board.outbox:
            self._send(board.board.id, address, packet)
        board.outbox.clear()

    def ask_labjack(self, board: int, request: bytes) -> bytes | None:
        """A T7's reply to a Modbus request, if it gives one."""
        return None if self._on("lost_link", board) else self.labjacks[board].answer(request, self.now_ns)

    def _run_labjack(self, labjack: SimLabJack) -> list[Datagram]:
        """Its frames go by TCP, so they keep their order, never come twice, and wait out a lost link."""
        id, arrived = labjack.board.id, []
        self.rig.advance(self.now_ns)
        self.samples_sent[id] += labjack.run_pass()
        heapreplace(self._passes, (labjack.next_ns, id))
        if not self._on("lost_link", id):
            due_ns = self.now_ns + round(self._on("delay", id) * MS)
            kept = [frame for frame in labjack.frames() if not self._befalls("packet_loss", id)]
            labjack.in_flight.extend((due_ns, frame) for frame in kept)
            while labjack.in_flight and labjack.in_flight[0][0] <= self.now_ns:
                arrived.append(Datagram(self.now_ns, id, labjack.in_flight.popleft()[1]))
        return arrived

    def _send(self, sender: int, address: str | None, packet: Packet) -> None:
        if isinstance(packet, SensorData):
            self.samples_sent[sender] += len(packet.stamps_ms) * len(packet.connectors)
        if address is None:
            self._carry(sender, True, encode(packet))
            return
        for id, board in self.boards.items():
            if board.board.ip == address and not (self._on("lost_link", sender) or self._on("lost_link", id)):
                board.deliver(encode(packet), from_server=False)

    def _carry(self, board: int, for_server: bool, data: bytes) -> None:
        copies, arrival_ns = 1, self.now_ns
        if self._faults:
            if self._on("lost_link", board) or self._befalls("packet_loss", board):
                return
            copies += self._befalls("duplication", board)
            arrival_ns += round(self._on("delay", board) * MS)
        for _ in range(min(copies, _MAX_IN_FLIGHT - len(self._in_flight))):
            heappush(self._in_flight, (arrival_ns, next(self._order), board, for_server, data))

    def _on(self, kind: FaultKind, board: int) -> float:
        """The amount of a fault on a board's cable: 1 for a kind that has none, and 0 without the fault."""
        fault = self._faults.get((kind, self._profile.boards[board].key)) or self._faults.get(
            (kind, ALL_BOARDS)
        )
        return (fault.amount or 1) if fault else 0

    def _befalls(self, kind: FaultKind, board: int) -> bool:
        percent = self._on(kind, board)
        return percent > 0 and self._cable_chance.random() * 100 < percent

    # Faults. `inject` and `clear` raise FaultError for one that this stand cannot have.

    def inject(self, fault: Fault) -> None:
        fault = resolve(fault, self._choices)
        if fault.kind == "reboot":
            for board in self._units.values():
                if fault.target in (ALL_BOARDS, board.board.key):
                    board.reboot(self.now_ns)
            self._schedule_passes()
        else:
            self._faults[fault.key] = fault
            self._apply(fault, True)

    def clear(self, fault: Fault) -> None:
        if cleared := self._faults.pop(resolve(fault, self._choices).key, None):
            self._apply(cleared, False)

    def active(self) -> list[Fault]:
        return list(self._faults.values())

    def _apply(self, fault: Fault, on: bool) -> None:
        assert fault.target
        match fault.kind:
            case "stuck_valve":
                self.rig.stick(fault.target, on)
            case "regulator_open":
                self.rig.network.fail_regulator(fault.target, on)
            case "no_ignition":
                self.rig.spoil_igniter(on)
            case "sensor_error":
                self.rig.sensor_errors[fault.target] = (fault.amount or 0) / 100 if on else 0
            case "dead_sensor" | "frozen_sensor" | "saturated_sensor" | "noisy_sensor":
                self._spoil_sensor(fault, self._profile.channels[fault.target], on)

    def _spoil_sensor(self, fault: Fault, channel: Channel, on: bool) -> None:
        if not (board := self._units.get(channel.board)):
            return
        if fault.kind == "noisy_sensor":
            board.noise_gains[channel.connector] = (fault.amount or 1) if on else 1
        else:
            spoilt = {"dead_sensor": board.dead, "frozen_sensor": board.frozen}.get(
                fault.kind, board.saturated
            )
            (spoilt.add if on else spoilt.discard)(channel.connector)

    # The truth.

    def coil(self, valve: str) -> int:
        """The level of a valve's output: 1 is energised, or on a ball valve board, open."""
        wiring = self._profile.valves[valve]
        board = self.boards[wiring.board]
        assert isinstance(board, ValveBoard)
        return board.levels[wiring.channel]

    def position(self, valve: str) -> float:
        """From 0, shut, to 1, open."""
        return self.rig.position(valve)

    def pressure_psi(self, place: str) -> float:
        return gauge_psi(self.rig.network.nodes[place].pressure_pa)

    def liquid_kg(self, tank: str) -> float:
        return self.rig.network.tanks[tank].liquid_kg

    @property
    def thrust_n(self) -> float:
        return self.rig.network.thrust_n

    def truth(self) -> Truth:
        positions = {valve: self.rig.position(valve) for valve in self._profile.valves}
        return Truth(positions, {name: gauge() for name, gauge in self._gauges.items()})
