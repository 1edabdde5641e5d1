"""The example stand, loaded once, and a bench on which its boards are talked to without a core."""

from functools import cache

from msgspec.structs import replace

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal.commands import Transition
from hotfire.journal.records import BROADCAST, MS
from hotfire.profile.load import load_profile
from hotfire.profile.model import Board, Channel
from hotfire.profile.plumbing import Plumbing
from hotfire.sim.example import EXAMPLE
from hotfire.sim.stand import SimStand
from hotfire.sim.virtual import VirtualStand
from hotfire.wire import packets as p
from hotfire.wire.codec import decode, encode

SOLENOIDS, PT, LOOP_PT, THRUST, BALLS = 11, 21, 22, 41, 71


@cache
def example():
    return load_profile(EXAMPLE)


def with_firmware(firmware, plumbing=None):
    return (plumbing or Plumbing()).model_copy(update={"actuator_firmware": firmware})


def example_stand(seed=0, firmware="stock", **options):
    loaded = example()
    stand = VirtualStand(
        loaded.profile,
        datasheet_curves(loaded.profile),
        with_firmware(firmware, loaded.plumbing),
        seed,
        control=loaded.control,
        **options,
    )
    stand.run_until_ready()
    return stand


def go(stand, state, then_ms=0):
    answer = stand.ask(Transition(state))
    assert answer.outcome == "done", answer
    stand.run_for(then_ms)


def go_to_ready(stand):
    for state, then_ms in (
        ("Armed", 0),
        ("Fuel Fill", 4500),
        ("LOX Fill", 4500),
        ("Standby", 0),
        ("Press", 0),
    ):
        go(stand, state, then_ms)
    stand.run_until(lambda: stand.status().state == "Ready", 15_000)


class Bench:
    def __init__(self, profile=None, plumbing=None, **options):
        self.profile = profile or example().profile
        self.sim = SimStand(self.profile, plumbing, **options)

    @classmethod
    def of_board(cls, kind, connectors, sheet=None, unit="°C", plumbing=None):
        """A lone board with the id 5, whose channels are called "1", "2" and so on."""
        board = Board(id=5, key="lone", type=kind, ip="127.0.0.5", connectors=connectors)
        channels = {
            str(c): Channel(name=str(c), entity=str(c), board=5, connector=c, unit=unit, datasheet=sheet)
            for c in (connectors if sheet else ())
        }
        return cls(replace(example().profile, boards={5: board}, channels=channels, valves={}), plumbing)

    def send(self, board, packet):
        self.sim.receive(board, encode(packet))

    def configure(self, board):
        wiring = self.profile.boards[board]
        if wiring.has_valves:
            self.send(board, p.ActuatorConfig(False, (), (), 0))
        else:
            self.send(board, p.SensorConfig(wiring.connectors, wiring.reference, None, 0))

    def beat(self):
        self.send(BROADCAST, p.ServerHeartbeat(0))

    def hear(self, ms, board=None, kind=p.Packet):
        """Lets time pass. Returns (arrival in ms, packet) for each of a board's packets of a kind."""
        arrived = self.sim.advance(self.sim.now_ns + round(ms * MS))
        encoding = self.profile.boards[board].encoding or "i" if board else "i"
        packets = [(time_ns / MS, decode(data, encoding)) for time_ns, id, data in arrived if id == board]
        return [(time_ms, packet) for time_ms, packet in packets if isinstance(packet, kind)]

    def codes(self, ms, board, connector):
        packets = [packet for _, packet in self.hear(ms, board, p.SensorData)]
        return [code for packet in packets for code in packet.columns[packet.connectors.index(connector)]]

    def state(self, board):
        return self.hear(1100, board, p.BoardHeartbeat)[-1][1].board_state
