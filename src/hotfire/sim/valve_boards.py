"""The boards that move valves: the actuator board, in both firmwares, and the ball valve board."""

from functools import cached_property
from typing import NamedTuple

from hotfire.sim.board import SimBoard
from hotfire.sim.transducers import position_code
from hotfire.wire import packets as p
from hotfire.wire.packets import BoardState

_REPORT_MS = 100
_SILENCE_MS = 5000
_TRIAL_MS = 3000
_DRIVE_UA = range(3800, 20_476)
_COIL_AMPS = 0.6
_SENSE_LIMIT_V = 3.3


class ValveBoard(SimBoard):
    outputs: tuple[int, ...] = ()

    def reset(self) -> None:
        self.levels = dict.fromkeys(self.outputs, 0)  # what the pins really do
        self._report_ms = 0
        self._heard_ms: int | None = None  # of the server's last heartbeat
        for channel in self.outputs:
            self._write(channel, False)

    def _write(self, channel: int, on: bool) -> None:
        self.levels[channel] = int(on)
        self.rig.drive(self.board.id, channel, on)

    def _report(self) -> None:
        if self.uptime_ms >= self._report_ms:
            self._report_ms = self.uptime_ms + _REPORT_MS
            self.send_samples(self.outputs, [(self.uptime_ms, self.scan(self.outputs))])

    @property
    def _server_is_silent(self) -> bool:
        return self._heard_ms is not None and self.uptime_ms - self._heard_ms >= _SILENCE_MS


class BallValveBoard(ValveBoard):
    outputs = (1, 2)

    @cached_property
    def ends_ua(self) -> dict[int, tuple[int, int]]:
        """Closed and open, by channel. They survive a reboot."""
        return dict.fromkeys(self.outputs, (4000, 20_000))

    def reset(self) -> None:
        self._trials: dict[int, tuple[int, int]] = {}  # by channel: the current, and when it lapses
        self._overruled_ua: dict[int, int] = {}  # a trial that was ended is refused until another value comes
        super().reset()

    def _write(self, channel: int, on: bool) -> None:
        if on != self.levels[channel]:
            self._overrule(channel)
        self.levels[channel] = int(on)
        trial = self._trials.get(channel)
        self.rig.drive_current(self.board.id, channel, trial[0] if trial else self.ends_ua[channel][on])

    def _overrule(self, channel: int) -> None:
        if trial := self._trials.pop(channel, None):
            self._overruled_ua[channel] = trial[0]

    def obey(self, packet: p.Packet, from_server: bool) -> None:
        match packet:
            case p.ServerHeartbeat():
                self.state, self._heard_ms = BoardState.ACTIVE, self.uptime_ms
            case p.ActuatorCommand():
                for channel, level in packet.levels:
                    if channel in self.levels and (level or self.state == BoardState.ACTIVE):
                        self._write(channel, level != 0)
            case p.ValveCurrentConfig():
                for channel, closed_ua, open_ua in packet.currents:
                    self._set_ends(channel, closed_ua, open_ua)
            case p.ValveTestCurrent() if self.state == BoardState.ACTIVE:
                for channel, microamps in packet.currents:
                    self._try(channel, microamps)

    def _set_ends(self, channel: int, closed_ua: int, open_ua: int) -> None:
        fit = closed_ua in _DRIVE_UA and open_ua in _DRIVE_UA and abs(open_ua - closed_ua) >= 1000
        if fit and channel in self.levels:
            self.ends_ua[channel] = (closed_ua // 5 * 5, open_ua // 5 * 5)
            self._write(channel, bool(self.levels[channel]))

    def _try(self, channel: int, microamps: int) -> None:
        if channel not in self.levels or microamps == self._overruled_ua.get(channel):
            return
        self._overruled_ua.pop(channel, None)
        if microamps in _DRIVE_UA:
            self._trials[channel] = (microamps, self.uptime_ms + _TRIAL_MS)
        elif not microamps:
            self._trials.pop(channel, None)
        self._write(channel, bool(self.levels[channel]))

    def finish_work(self) -> None:
        for channel in [
            channel for channel, (_, ends_ms) in self._trials.items() if self.uptime_ms >= ends_ms
        ]:
            self._try(channel, 0)
        if self.state == BoardState.ACTIVE and self._server_is_silent:
            self.state = BoardState.SETUP
            self._open_all()
        self._report()

    def begin_update(self) -> None:
        super().begin_update()
        self._open_all()

    def _open_all(self) -> None:
        for channel in self.outputs:
            self._overrule(channel)
            self._write(channel, True)

    def read(self, connector: int) -> float:
        valve = self.rig.valve_at(self.board.id, connector)
        return round(self.chance.gauss(position_code(self.rig.position(valve.name) if valve else 0), 1))


class _Pwm(NamedTuple):
    started_ms: int
    duration_ms: int
    duty: float
    hertz: float

    def is_on(self, uptime_ms: int) -> bool:
        if self.duty >= 1 or self.hertz <= 0:
            return self.duty > 0
        return (uptime_ms - self.started_ms) * self.hertz / 1000 % 1 < self.duty


class ActuatorBoard(ValveBoard):
    """Stock firmware: no failsafe, and deaf to every abort packet."""

    outputs = tuple(range(1, 11))

    def reset(self) -> None:
        super().reset()
        # A plain command writes a pin only if it differs from this, which PWM's off phase does not update.
        self._believed = dict.fromkeys(self.outputs, False)
        self._pwm: dict[int, _Pwm] = {}

    def obey(self, packet: p.Packet, from_server: bool) -> None:
        match packet:
            case p.ActuatorConfig() if self.state == BoardState.SETUP:
                self.state = BoardState.ACTIVE
            case p.ActuatorCommand() if self._takes_commands(from_server):
                for channel, level in packet.levels:
                    self._pwm.pop(channel, None)
                    self._command(channel, level != 0)
            case p.PwmCommand() if self._takes_commands(from_server):
                for channel, duration_ms, duty, hertz in packet.pulses:
                    if channel in self.levels:
                        self._pwm[channel] = _Pwm(self.uptime_ms, duration_ms, duty, hertz)
                        self._believed[channel] = duty > 0
                        self._write(channel, duty > 0)

    def _takes_commands(self, from_server: bool) -> bool:
        return self.state == BoardState.ACTIVE

    def _command(self, channel: int, on: bool) -> None:
        if channel in self.levels and on != self._believed[channel]:
            self._believed[channel] = on
            self._write(channel, on)

    def finish_work(self) -> None:
        for channel, pwm in list(self._pwm.items()):
            if self.uptime_ms - pwm.started_ms < pwm.duration_ms:
                self._write(channel, pwm.is_on(self.uptime_ms))
            else:
                del self._pwm[channel]
                self._command(channel, False)
        if self.state == BoardState.ACTIVE:
            self._report()

    def read(self, connector: int) -> float:
        valve = self.rig.valve_at(self.board.id, connector)
        amps = max(_COIL_AMPS, 2 * valve.energised_amps) if valve and self.levels[connector] else 0.0
        return min(abs(self.chance.gauss(amps, 0.002)), _SENSE_LIMIT_V)  # 1 V per amp


_OBEYS_SERVER = (BoardState.ACTIVE, BoardState.NO_CONNECTION_ABORT, BoardState.NO_PT_ABORT)
_OBEYS_BOARDS = (*_OBEYS_SERVER, BoardState.NO_CONN_ABORT_FOLLOWER, BoardState.ABORT_FINISHED)


class AllTransitionsBoard(ActuatorBoard):
    """Locks the server out after an abort packet, and leads or follows an abort when the server is silent."""

    def reset(self) -> None:
        super().reset()
        self._config = p.ActuatorConfig(False, (), (), 0)
        self._entered_ms = 0

    def _enter(self, state: BoardState) -> None:
        self.state, self._entered_ms = state, self.uptime_ms

    def _takes_commands(self, from_server: bool) -> bool:
        return self.state in (_OBEYS_SERVER if from_server else _OBEYS_BOARDS)

    def obey(self, packet: p.Packet, from_server: bool) -> None:
        super().obey(packet, from_server)
        match packet, self.state:
            case p.ActuatorConfig() as config, _:
                self._config = config
            case p.ServerHeartbeat(), _:
                self._heard_ms = self.uptime_ms
                if self.state == BoardState.CONNECTION_LOSS_DETECTED:
                    self._enter(BoardState.ACTIVE)
            case p.Abort() | p.AbortDone(), BoardState.ACTIVE:
                self._enter(BoardState.ABORT_FINISHED)
            case p.NoConnectionAbort(), BoardState.ACTIVE if not self._config.is_abort_controller:
                self._enter(BoardState.NO_CONN_ABORT_FOLLOWER)
            case p.ClearAbort(), BoardState.ABORT_FINISHED:
                self._enter(BoardState.ACTIVE)

    def finish_work(self) -> None:
        super().finish_work()
        waited_ms = self.uptime_ms - self._entered_ms
        match self.state:
            case BoardState.ACTIVE if self._server_is_silent:
                self._enter(BoardState.CONNECTION_LOSS_DETECTED)
            case BoardState.CONNECTION_LOSS_DETECTED if waited_ms >= 10_000:
                self._give_up_on_server()
            case BoardState.NO_CONNECTION_ABORT if waited_ms >= 2000:
                # Never PT_ABORT: the PT boards answer on a port that it does not listen to.
                self._enter(BoardState.NO_PT_ABORT)
                self._apply(vent=True)
            case BoardState.NO_PT_ABORT if waited_ms >= 10_000:
                self._enter(BoardState.ABORT_FINISHED)
                self._apply(vent=False)
                for ip in sorted({valve.ip for valve in self._config.valves} - {self.board.ip}):
                    self.send(p.AbortDone(version=1), ip)

    def _give_up_on_server(self) -> None:
        if not self._config.is_abort_controller:
            self._enter(BoardState.NO_CONN_ABORT_FOLLOWER)
            return
        self._enter(BoardState.NO_CONNECTION_ABORT)
        for sensor in self._config.sensors:
            self.send(p.NoConnectionAbort(version=1), sensor.ip)
        self._apply(vent=True)

    def _apply(self, vent: bool) -> None:
        for valve in self._config.valves:
            level = valve.vent_level if vent else valve.abort_level
            if valve.ip == self.board.ip:
                self._command(valve.channel, level != 0)
            else:
                self.send(p.ActuatorCommand(((valve.channel, level),)), valve.ip)
