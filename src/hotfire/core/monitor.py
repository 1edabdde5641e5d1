"""Everything that boards send, and their silence: readings, board health, redlines and valve feedback."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence

from hotfire.core.alarms import Alarms
from hotfire.core.beacon import Beacon
from hotfire.core.board import BoardWatch, obeys
from hotfire.core.board_news import BoardNews
from hotfire.core.calm import Calm, calm_after
from hotfire.core.derived import Derived
from hotfire.core.feedback import Feedback
from hotfire.core.outbox import NEVER, Outbox
from hotfire.core.redlines import Redlines, Trip
from hotfire.core.sensor import Columns, Sensor
from hotfire.core.sequencer import Sequencer
from hotfire.core.status import Rejects
from hotfire.core.valves import Valves
from hotfire.journal.records import SECOND, Level
from hotfire.profile.model import NO_BOARD, Profile
from hotfire.wire import packets
from hotfire.wire.batch import decode_batch
from hotfire.wire.codec import ENVIRONMENTAL_DATA, MalformedError, air_samples, decode

_MAX_UNKNOWN_SENDERS = 32  # further addresses are counted together
# These boards send every connector, whichever are active.
_ALWAYS_SENT = {"ENCODER": range(1, 3), "BALL_VALVE": range(1, 3), "ACTUATOR": range(1, 11)}
_AIR_TYPE = bytes([ENVIRONMENTAL_DATA])
_GAPS_EVERY_NS, _ALARMING_GAPS = 5 * SECOND, 3


class Monitor:
    def __init__(
        self,
        profile: Profile,
        boards: Mapping[int, BoardWatch],
        sensors: Mapping[str, Sensor],
        derived: Derived,
        sequencer: Sequencer,
        redlines: Redlines,
        valves: Valves,
        beacon: Beacon,
        alarms: Alarms,
        out: Outbox,
    ) -> None:
        self._boards = boards
        self._sensors: dict[int, dict[int, Sensor]] = {id_: {} for id_ in (*boards, NO_BOARD)}
        for name, channel in profile.channels.items():
            self._sensors[channel.board][channel.connector] = sensors[name]
        self.news = {
            id_: BoardNews(watch.board, watch.label, {n: s.name for n, s in self._sensors[id_].items()}, out)
            for id_, watch in boards.items()
        }
        self._abort_states = {name for name, state in profile.states.items() if state.is_abort}
        self._trips: list[Trip] = []
        self._calm: dict[int, Calm] = {}  # by board
        self.derived = derived
        self._sequencer = sequencer
        self._redlines = redlines
        self._valves = valves
        self._beacon = beacon
        self._alarms = alarms
        self._out = out
        self.feedback = Feedback(profile, sensors, valves, alarms)
        self.rejects = Rejects({}, {})
        # Packets only put off the moment at which something goes stale, so this may be early but never late.
        self.deadline_ns = NEVER

    def start(self) -> None:
        """Give every sensor the usual time in which to be heard."""
        for id_, sensors in self._sensors.items():
            for sensor in sensors.values():
                fresh_for_ns = self.derived.fresh_for_ns.get(sensor.name) or self._boards[id_].fresh_for_ns
                junction_ns = sensor.junction.hold_ns if sensor.junction else 0  # it must be heard first
                sensor.stale_ns = self._out.now_ns + junction_ns + fresh_for_ns
        self.look_again()

    def look_again(self) -> None:
        self.deadline_ns = self._out.now_ns

    def stray(self, address: str) -> None:
        senders = self.rejects.unknown_senders
        if address not in senders and len(senders) >= _MAX_UNKNOWN_SENDERS:
            address = "others"
        if address not in senders:
            self._out.event("board", "warning", f"packets from an unknown sender are ignored: {address}")
        senders[address] = senders.get(address, 0) + 1
        self._reject("unknown sender")

    def receive(self, board: int, data: bytes) -> None:
        watch, now_ns = self._boards[board], self._out.now_ns
        calm = self._calm.get(board)
        if (
            calm
            and calm.edition == self._redlines.edition
            and (stale_ns := calm.take(data, now_ns)) is not None
        ):
            if now_ns < stale_ns < self.deadline_ns:
                self.deadline_ns = stale_ns
            watch.packets += 1
            self._check_board(watch)
        elif watch.board.is_served:
            self._take_batch(watch, data)
        else:
            self._take_packet(watch, data)

    def _take_packet(self, watch: BoardWatch, data: bytes) -> None:
        board, now_ns = watch.board.id, self._out.now_ns
        encoding, losses = watch.board.encoding, watch.stream.reference_losses
        is_air = not encoding and watch.board.type == "ENVIRONMENTAL" and data[:1] == _AIR_TYPE
        try:
            packet = air_samples(data) if is_air else decode(data, encoding or "i")
        except MalformedError as error:
            return self._reject(str(error))
        match packet:
            case packets.SensorData() if encoding or is_air:
                watch.heard(now_ns)
                self._take_data(watch, packet, data)
            case packets.BoardHeartbeat():
                watch.heard(now_ns)
                self._take_heartbeat(watch, packet)
            case packets.SelfTest() if encoding:
                watch.heard(now_ns)
                watch.self_test(now_ns)
                self.news[board].self_test(packet)
            case packets.Logs():
                watch.heard(now_ns)
                self.news[board].logs(packet)
            case _:
                return self._reject("unexpected type")
        watch.packets += 1
        if watch.stream.reference_losses != losses:
            self._beacon.restore_reference(board)
        return self._check_board(watch)

    def tick(self) -> None:
        now_ns = self._out.now_ns
        self.deadline_ns = NEVER
        self._calm.clear()
        for watch in self._boards.values():
            self._check_board(watch)
            self._check_gaps(watch)
            self._check_sensors(self._sensors[watch.board.id].values(), watch.heard_ns is not None)
            self.deadline_ns = min(self.deadline_ns, watch.lost_at_ns(now_ns))
        derived = self._sensors[NO_BOARD].values()
        self._check_sensors(derived, any(sensor.sampled_ns is not None for sensor in derived))
        self._trips += self._redlines.blind_trips()
        self._act()
        self._sequencer.check_script_sensors()

    def _reject(self, cause: str) -> None:
        self.rejects.by_cause[cause] = self.rejects.by_cause.get(cause, 0) + 1

    def _take_heartbeat(self, watch: BoardWatch, packet: packets.BoardHeartbeat) -> None:
        news = watch.stream.heartbeat(packet, self._out.now_ns)
        if news == "old":
            return
        if news == "rebooted":
            self._rebooted(watch)
        watch.heartbeat(packet, self._out.now_ns)
        self.news[watch.board.id].firmware_hash(packet.firmware_hash)
        if packet.board_state == packets.BoardState.SETUP:
            self._beacon.configure(watch.board.id)

    def _take_batch(self, watch: BoardWatch, data: bytes) -> None:
        now_ns = self._out.now_ns
        try:
            batch = decode_batch(data, now_ns)
        except MalformedError as error:
            return self._reject(str(error))
        watch.heard(now_ns)
        watch.batch(batch.lost, now_ns)
        watch.packets += 1
        text = f"{watch.label} has missed {watch.lost} samples in all" if batch.lost else None
        self._alarms.hold(f"loss {watch.board.id}", text)
        if batch.times_ns:
            sensors = self._sensors[watch.board.id]
            columns = {c: batch.column(index) for index, c in enumerate(batch.connectors) if c in sensors}
            self._take_samples(watch, columns.items(), batch.times_ns, overtaken=False)
        return self._check_board(watch)

    def _take_data(self, watch: BoardWatch, packet: packets.SensorData, data: bytes) -> None:
        if not packet.connectors:
            return self._reject("no samples")
        placement = watch.stream.samples(data, packet.stamps_ms, self._out.now_ns)
        if placement is None:
            return self._reject("duplicate")
        if placement.rebooted:
            self._rebooted(watch)
        if not placement.overtaken:
            watch.data(packet.stamps_ms[-1])
        columns = zip(packet.connectors, packet.columns, strict=True)
        self._take_samples(watch, columns, placement.times_ns, placement.overtaken)
        self._calm.pop(watch.board.id, None)
        if watch.is_fast and not self._out.records:  # or an abort's datagrams would wait for it
            self._look_for_calm(watch, packet)
        return None

    def _look_for_calm(self, watch: BoardWatch, packet: packets.SensorData) -> None:
        known, inputs = self._sensors[watch.board.id], self.derived.inputs
        sensors = [known[c] for c in packet.connectors if c in known and known[c].name not in inputs]
        is_plain = packet.encoding != "f" and len(sensors) == len(packet.connectors)
        if is_plain and (calm := calm_after(packet, watch, sensors, self._redlines)):
            self._calm[watch.board.id] = calm

    def _take_samples(
        self, watch: BoardWatch, columns: Columns, times_ns: list[int], overtaken: bool
    ) -> None:
        sensors = self._sensors[watch.board.id]
        if unsettled := bisect_left(times_ns, watch.stream.settled_ns):
            times_ns, columns = times_ns[unsettled:], [(c, codes[unsettled:]) for c, codes in columns]
        inputs: dict[Sensor, Sequence[float]] = {}
        for connector, codes in columns:
            sensor = sensors.get(connector)
            if sensor is None:
                if connector not in _ALWAYS_SENT.get(watch.board.type, ()):
                    self._reject("connector not configured")
            elif not codes:
                sensor.settling()
            else:
                if sensor.junction:
                    codes = sensor.junction.compensate(codes, sensor.curve, self._out.now_ns)
                self._judge(sensor, times_ns, codes, overtaken, watch.fresh_for_ns)
                if sensor.name in self.derived.inputs:
                    inputs[sensor] = codes
        for results in self.derived.take(times_ns, inputs) if inputs else ():
            self._judge(*results, self.derived.fresh_for_ns[results.sensor.name])
        if self._trips:
            self._act()

    def _judge(
        self, sensor: Sensor, times_ns: list[int], codes: Sequence[float], overtaken: bool, fresh_for_ns: int
    ) -> None:
        if not overtaken:
            sensor.take(times_ns, codes, fresh_for_ns)
            if sensor.stale_ns < self.deadline_ns or sensor.was_stale:
                self._reconsider(sensor)
        if sensor.name in self._redlines.watched:
            self._trips += self._redlines.scan(sensor, times_ns, codes, overtaken)

    def _reconsider(self, sensor: Sensor) -> None:
        if sensor.stale_ns > self._out.now_ns:
            self.deadline_ns = self._out.now_ns if sensor.was_stale else sensor.stale_ns

    def _act(self) -> None:
        """On the gravest of the trips that came together, since a retreat would disarm the others."""
        trips, self._trips = self._trips, []
        if trips and self._sequencer.started:
            trip = min(
                trips, key=lambda trip: (trip.target is not None, trip.target not in self._abort_states)
            )
            if trip.target is None:
                self._sequencer.fault(trip.cause)
            else:
                self._sequencer.proceed(trip.target, trip.cause)

    def _rebooted(self, watch: BoardWatch) -> None:
        self.news[watch.board.id].rebooted()
        self._alarms.sound(f"reboot {watch.board.id}", f"{watch.label} rebooted")
        self._lose_valves(watch, f"{watch.label} rebooted")

    def _lose_valves(self, watch: BoardWatch, cause: str) -> None:
        if watch.board.has_valves and not self._sequencer.in_boot_state:
            self._sequencer.fault(cause)

    def _check_board(self, watch: BoardWatch) -> None:
        now_ns = self._out.now_ns
        if (link := watch.link(now_ns)) != watch.announced:
            before, watch.announced = watch.announced, link
            trouble = watch.trouble(now_ns)
            if trouble and (obeys(before) or link == "fault"):
                self._alarms.hold(f"board {watch.board.id}", trouble)
                self._lose_valves(watch, trouble)
            else:
                news = "sends data but no heartbeat" if link == "no heartbeat" else "is active"
                level: Level = "warning" if link in ("no heartbeat", "lost") else "info"
                self._out.event("board", level, trouble or f"{watch.label} {news}")
            if obeys(link) and not obeys(before):
                self._alarms.hold(f"board {watch.board.id}", None)
                self._valves.resend(watch.board.id)
            self.deadline_ns = min(self.deadline_ns, watch.lost_at_ns(now_ns))
        if watch.board.has_valves:
            self.deadline_ns = min(self.deadline_ns, self.feedback.check(watch, now_ns))

    def _check_gaps(self, watch: BoardWatch) -> None:
        """One gap is worth a line, and a long one makes sensors stale. Gap after gap is a failing link."""
        now_ns = self._out.now_ns
        if watch.board.is_served or now_ns < watch.gaps_due_ns:
            return
        watch.gaps_due_ns = now_ns + _GAPS_EVERY_NS
        if gaps := watch.stream.gaps.news(now_ns):
            self._out.event("loss", "warning", f"{watch.label}: missing samples per channel: {sum(gaps)}")
        is_failing = len(gaps) >= _ALARMING_GAPS
        self._alarms.hold(
            f"loss {watch.board.id}", f"{watch.label} is losing packets" if is_failing else None
        )

    def _check_sensors(self, sensors: Iterable[Sensor], ever_heard: bool) -> None:
        now_ns = self._out.now_ns
        went, came = [], []
        for sensor in sensors:
            stale = now_ns >= sensor.stale_ns
            if not stale:
                self.deadline_ns = min(self.deadline_ns, sensor.stale_ns)
            if stale and not sensor.was_stale and ever_heard and not sensor.is_starting:
                went.append(f"{sensor.name} ({sensor.problem(now_ns)})")
            elif sensor.was_stale and not stale:
                came.append(sensor.name)
            sensor.was_stale = stale
        if went:
            self._out.event("sensor", "warning", f"no reading from {', '.join(went)}")
        if came:
            self._out.event("sensor", "info", f"reading {', '.join(came)}")
