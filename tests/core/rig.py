"""The core in virtual time, with ideal boards that say just what a test tells them to."""

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.core.stand import Core
from hotfire.journal import records
from hotfire.journal.commands import Request, Transition
from hotfire.journal.records import MS
from hotfire.wire import packets
from hotfire.wire.codec import decode, encode
from tests.stands.small import BALLS, PERIODS_MS, SOLENOIDS, WIRING, code


class Rig:
    def __init__(self, profile, checkpoint=None, start_ms=0, warm_up_ms=1000):
        self.profile = profile
        self.now_ms = start_ms
        self.journal = []
        self.codes = {"Tank": code(0), "Chamber": code(0), "Line": code(0)}
        self.spikes = []  # the Tank codes of the next packet
        self.levels = {(board, channel): 0 for board, channel, _ in WIRING.values()}
        self.stuck = {}
        self.states = dict.fromkeys(PERIODS_MS, packets.BoardState.ACTIVE)
        self.booted_ms = dict.fromkeys(PERIODS_MS, -500_000)
        self.no_data, self.no_heartbeat = set(), set()
        self.start_core(checkpoint, same_run=False)
        self.run(warm_up_ms)

    def start_core(self, checkpoint, same_run, calibrations=()):
        self.core = Core(self.profile, datasheet_curves(self.profile))
        self.feed(records.Started(self.now_ms * MS, checkpoint, same_run, calibrations))

    def crash(self, down_ms=300):
        checkpoint = self.core.checkpoint(self.now_ms * MS)
        self.now_ms += down_ms
        self.start_core(checkpoint, True, self.core.calibrations)

    def feed(self, record):
        outputs = self.core.step(record)
        self.journal += [record, *outputs]
        for sent in outputs:
            if isinstance(sent, records.Sent) and sent.data[0] == 4:
                self.levels |= {(sent.board, channel): level for channel, level in decode(sent.data).levels}
        return outputs

    def hear(self, board, packet):
        return self.feed(records.Received(self.now_ms * MS, board, encode(packet)))

    def run(self, ms):
        for _ in range(ms):
            self.now_ms += 1
            for board, period_ms in PERIODS_MS.items():
                if self.now_ms % 1000 == 1 and board not in self.no_heartbeat:
                    self.heartbeat(board)
                if self.now_ms % period_ms == 2 and board not in self.no_data:
                    self.hear(board, self.data(board))
            while self.core.deadline_ns <= self.now_ms * MS and not self.core.stopped:
                self.feed(records.Woke(self.now_ms * MS))

    def heartbeat(self, board):
        uptime_ms = self.now_ms - self.booted_ms[board]
        self.hear(
            board, packets.BoardHeartbeat(bytes(32), board, 0, self.states[board], timestamp_ms=uptime_ms)
        )

    def data(self, board):
        uptime_ms = self.now_ms - self.booted_ms[board]
        levels = self.levels | {WIRING[name][:2]: level for name, level in self.stuck.items()}
        if board == SOLENOIDS:
            amps = tuple((0.8 * levels[board, channel],) for channel in (1, 2, 3, 4))
            return packets.SensorData("f", (1, 2, 3, 4), (uptime_ms,), amps)
        if board == BALLS:
            return packets.SensorData("I", (1,), (uptime_ms,), ((2482 if levels[board, 1] else 496,),))
        columns = [(level,) * 9 for level in self.codes.values()]
        columns[0], self.spikes = tuple(self.spikes) or columns[0], []
        stamps_ms = tuple(range(uptime_ms - 80, uptime_ms + 1, 10))
        return packets.SensorData("i", (1, 2, 3), stamps_ms, tuple(columns))

    def silence(self, board):
        self.no_data.add(board)
        self.no_heartbeat.add(board)

    def set(self, sensor, psi):
        self.codes[sensor] = code(psi)

    def ask(self, command, age_ms=0, sender="operator", operator=None):
        request = Request(f"r{len(self.journal)}", sender, (self.now_ms - age_ms) * MS, command, operator)
        outputs = self.feed(records.Requested(self.now_ms * MS, request))
        (answer,) = [output.answer for output in outputs if isinstance(output, records.Answered)]
        assert answer.id == request.id
        return answer

    def do(self, command):
        answer = self.ask(command)
        assert answer.outcome == "done", answer

    def refusal(self, command):
        answer = self.ask(Transition(command) if isinstance(command, str) else command)
        assert answer.outcome == "refused"
        return answer.reason

    def go(self, *states):
        """Returns the time of the last entry."""
        for state in states:
            self.do(Transition(state))
        return self.now_ms

    @property
    def status(self):
        return self.core.status(self.now_ms * MS)

    @property
    def state(self):
        return self.status.state

    @property
    def open(self):
        """The valves that the levels on the wire leave open."""
        return {name for name, (*place, opens) in WIRING.items() if self.levels[tuple(place)] == opens}

    @property
    def alarms(self):
        return [alarm.text for alarm in self.status.alarms]

    def reading(self, name):
        return next(reading for reading in self.status.readings if reading.name == name)

    def sent(self, kind, since_ms=0, board=None):
        """(ms since then, packet) for each datagram of a kind."""
        found = [r for r in self.journal if isinstance(r, records.Sent) and board in (None, r.board)]
        timed = [(r.time_ns // MS - since_ms, decode(r.data)) for r in found]
        return [(ms, packet) for ms, packet in timed if ms >= 0 and isinstance(packet, kind)]

    def told(self, valve, since_ms=0):
        """(ms since then, whether open) for each datagram that holds a valve."""
        board, channel, opens = WIRING[valve]
        commands = self.sent(packets.ActuatorCommand, since_ms, board)
        return [(ms, dict(p.levels)[channel] == opens) for ms, p in commands if channel in dict(p.levels)]

    def span(self, valve, since_ms):
        """When a valve next opened and then closed."""
        opened = next(ms for ms, is_open in self.told(valve, since_ms) if is_open)
        return opened, next(ms for ms, is_open in self.told(valve, since_ms) if ms > opened and not is_open)

    def entries(self, since_ms=0):
        found = [r for r in self.journal if isinstance(r, records.Entered) and r.time_ns >= since_ms * MS]
        return [(r.time_ns // MS - since_ms, r.state) for r in found]

    def events(self, kind):
        return [r.text for r in self.journal if isinstance(r, records.Event) and r.kind == kind]
