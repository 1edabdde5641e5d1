"""The packets that go out for as long as the core lives: the heartbeat and the boards' configs."""

from collections.abc import Mapping

from msgspec.structs import replace

from hotfire.calibration.curve import Curve
from hotfire.core.board_config import board_config
from hotfire.core.outbox import Outbox
from hotfire.journal.records import BROADCAST, MS
from hotfire.profile.model import Profile
from hotfire.wire.packets import EngineState, SensorConfig, ServerHeartbeat


class Beacon:
    def __init__(self, profile: Profile, curves: Mapping[str, Curve], out: Outbox) -> None:
        self._out = out
        self._network = profile.network
        self._profile = profile
        self._configs = {
            id_: config
            for id_, board in profile.boards.items()
            if (config := board_config(profile, curves, board))
        }
        self._heartbeat_ns = self._config_ns = self.deadline_ns = 0
        self.withheld: int | None = None  # a board that must stay in set-up, to be flashed

    def restart(self) -> None:
        self._heartbeat_ns = self._config_ns = self.deadline_ns = self._out.now_ns

    def tick(self, engine_state: EngineState) -> None:
        now_ns = self._out.now_ns
        if now_ns >= self._heartbeat_ns:
            self._out.send(BROADCAST, ServerHeartbeat(engine_state, timestamp_ms=self._out.stamp_ms))
            self._heartbeat_ns = now_ns + self._network.heartbeat_ms * MS
        if now_ns >= self._config_ns:
            for board in self._configs:
                self.configure(board)
            self._config_ns = now_ns + self._network.config_ms * MS
        self.deadline_ns = min(self._heartbeat_ns, self._config_ns)

    def recalibrate(self, curves: Mapping[str, Curve]) -> None:
        """The boards' own thresholds are codes, so they follow the curves."""
        for id_, old in self._configs.items():
            if (new := board_config(self._profile, curves, self._profile.boards[id_])) and new != old:
                self._configs[id_] = new
                self.configure(id_)

    def configure(self, board: int) -> None:
        if board in self._configs and board != self.withheld:
            self._out.send(board, self._configs[board])

    def restore_reference(self, board: int) -> None:
        """A self-test leaves the internal reference selected, and some firmware acts only on a change."""
        config = self._configs[board]
        assert isinstance(config, SensorConfig)
        for packet in (replace(config, reference=0), config, config):
            self._out.send(board, packet)
