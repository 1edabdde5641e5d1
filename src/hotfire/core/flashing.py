"""A firmware update: one board at a time, in the boot state, until the first failure.

The core grants each upload and judges it by the board's heartbeat. The flasher, in another process, finds the
grant in the status and only carries the bytes. Every step has a time limit, so none waits on the dead.
"""

from collections.abc import Mapping
from dataclasses import replace

from hotfire.core.alarms import Alarms
from hotfire.core.beacon import Beacon
from hotfire.core.board import BoardWatch
from hotfire.core.crew import Crew
from hotfire.core.outbox import NEVER, Outbox
from hotfire.core.refusal import RefusedError
from hotfire.core.status import BoardFlash, FlashStatus, FlashStep
from hotfire.core.valves import Valves
from hotfire.journal.commands import Flash, Uploading
from hotfire.journal.records import MS, SECOND
from hotfire.profile.model import Board, Profile
from hotfire.wire.packets import BoardState

_LOOK_NS = 100 * MS
_CONFIG_IN_FLIGHT_NS = 500 * MS
# How long a step may go without news, and what it means if it does.
_LIMITS: dict[FlashStep, tuple[int, str]] = {
    "power cycle": (120, "it was not heard in set-up within 120 s"),
    "granted": (10, "the flasher did not begin within 10 s"),
    "sending": (10, "the flasher has been silent for 10 s"),
    "restarting": (45, "it did not come back within 45 s"),  # a slow boot, and two tries at DHCP
}


def opened_by_flash(profile: Profile, board: Board) -> list[str]:
    """Ball valves open as an upload starts, and normally-open valves when their board restarts."""
    names = [
        v.name for v in profile.valves.values() if v.board == board.id and (v.is_ball or v.normally_open)
    ]
    return names or ([f"any valve on board {board.id}"] if board.type == "BALL_VALVE" else [])


class Flashing:
    def __init__(
        self,
        profile: Profile,
        boards: Mapping[int, BoardWatch],
        valves: Valves,
        beacon: Beacon,
        crew: Crew,
        alarms: Alarms,
        out: Outbox,
    ) -> None:
        self._profile, self._boards, self._valves, self._beacon = profile, boards, valves, beacon
        self._crew, self._alarms, self._out = crew, alarms, out
        self.job: FlashStatus | None = None  # the last one, under way or not
        self.deadline_ns = NEVER

    @property
    def objection(self) -> str | None:
        job = self.job
        turn = job.current if job else None
        return f"{job.by} is flashing {self._boards[turn.id].label}" if job and turn else None

    def check_idle(self) -> None:
        if objection := self.objection:
            raise RefusedError(objection)

    def status(self) -> FlashStatus | None:
        return self.job and replace(self.job, boards=[replace(turn) for turn in self.job.boards])

    def start(self, request: str, sender: str, order: Flash) -> None:
        self.check_idle()
        if not order.boards:
            raise RefusedError("name a board")
        for id_ in order.boards:
            self._check_board(id_, order)
        turns = [BoardFlash(id_) for id_ in dict.fromkeys(order.boards)]
        self.job = FlashStatus(request, sender, order.digest, order.power_cycle, turns)
        self._begin(self.job)

    def resume(self, job: FlashStatus | None) -> None:
        """After a crash of the core, the step in hand has its whole time again."""
        self.job = job
        if job and (turn := job.current):
            self._step(job, turn, turn.step, turn.text)

    def hear(self, news: Uploading) -> None:
        """A refusal tells the flasher to stop. Only a grant begins an upload, so none is made twice."""
        job = self.job
        turn = job.current if job and job.request == news.request else None
        expected = "granted" if news.percent is None else "sending"
        if not (job and turn and turn.id == news.board and turn.step == expected):
            raise RefusedError("that upload is not wanted")
        board = self._boards[turn.id].board
        # Stopping helps only before the valves open: a ball valve's as it begins, others' at the restart.
        if news.percent is None or (board.type != "BALL_VALVE" and news.percent < 100):
            try:
                self._check_pad(board, job.power_cycle)
            except RefusedError as error:
                self._fail(job, turn, str(error))
                raise
        if news.percent is None:
            turn.began_ns = self._out.now_ns
            opened = ", ".join(opened_by_flash(self._profile, board))
            self._tell(job, turn, "the upload begins" + f", which opens {opened}" * bool(opened))
        turn.percent = news.percent or 0
        if turn.percent == 100:
            self._boards[turn.id].last_heartbeat = None  # its hash may be about to change
        if news.failure:
            self._fail(job, turn, news.failure)
        elif news.accepted:
            self._step(job, turn, "restarting", "it took the image, and is restarting")
        else:
            self._step(job, turn, "sending", "sending the image")

    def cancel(self, cause: str) -> None:
        if self.job and (turn := self.job.current):
            too_late = "; it had taken the image already, so see which hash it reports"
            self._fail(self.job, turn, cause + too_late * (turn.step == "restarting"))

    def tick(self) -> None:
        job, now_ns = self.job, self._out.now_ns
        assert job
        assert job.current
        turn, self.deadline_ns = job.current, now_ns + _LOOK_NS
        watch, (limit_s, overdue) = self._boards[turn.id], _LIMITS[turn.step]
        beat, beat_ns = watch.last_heartbeat, watch.last_heartbeat_ns
        if beat and turn.step == "restarting" and beat_ns - beat.timestamp_ms * MS >= turn.began_ns:
            self._judge(job, turn, beat.firmware_hash)
        elif (
            beat
            and turn.step == "power cycle"
            and beat.board_state == BoardState.SETUP
            and beat_ns > turn.since_ns + _CONFIG_IN_FLIGHT_NS
        ):
            self._step(job, turn, "granted", "connecting")
        elif now_ns >= turn.since_ns + limit_s * SECOND:
            ran_on = turn.step == "restarting" and beat_ns > now_ns - 3 * SECOND
            self._fail(job, turn, f"it has not restarted in {limit_s} s" if ran_on else overdue)

    def _check_board(self, id_: int, order: Flash) -> None:
        if id_ not in self._boards:
            raise RefusedError(f"the profile has no enabled board {id_}")
        board, label = self._boards[id_].board, self._boards[id_].label
        if board.is_served:
            raise RefusedError(f"{label} takes no firmware from this server")
        if order.power_cycle and board.type != "ACTUATOR":
            raise RefusedError(f"only an actuator board may need a power cycle, and {label} is not one")
        # A valve that has had no command yet may still be held closed by the last server's.
        moved = [
            name
            for name in opened_by_flash(self._profile, board)
            if board.type == "BALL_VALVE" or not self._valves.commanded.get(name)
        ]
        if not set(moved) <= set(order.confirmed):
            text = f"flashing {label} opens {', '.join(moved)}, which must be confirmed"
            raise RefusedError(text, "confirmation required")
        self._check_pad(board, order.power_cycle)

    def _check_pad(self, board: Board, power_cycle: bool) -> None:
        if not power_cycle:  # with one, it is the person at the board who moves its valves
            for name in opened_by_flash(self._profile, board):
                self._crew.check_hand_move(name)

    def _begin(self, job: FlashStatus) -> None:
        if (turn := job.current) is None:
            return None
        watch = self._boards[turn.id]
        beat = watch.last_heartbeat if watch.link(self._out.now_ns) not in ("lost", "no heartbeat") else None
        if beat and beat.firmware_hash.hex() == job.digest:
            return self._succeed(job, turn, "unchanged", "it already runs this image, so nothing was sent")
        try:
            self._check_pad(watch.board, job.power_cycle)
        except RefusedError as error:
            return self._fail(job, turn, str(error))
        if job.power_cycle:
            return self._step(job, turn, "power cycle", "switch it off and on; its config is withheld")
        return self._step(job, turn, "granted", "connecting")

    def _judge(self, job: FlashStatus, turn: BoardFlash, digest: bytes) -> None:
        if digest.hex() == job.digest:
            self._succeed(job, turn, "done", "it came back with the new hash")
        elif any(digest):
            self._fail(job, turn, f"it came back with another hash, {digest.hex()}")
        else:
            self._fail(job, turn, "it came back with no hash, so what it runs is unknown")

    def _succeed(self, job: FlashStatus, turn: BoardFlash, step: FlashStep, text: str) -> None:
        self._step(job, turn, step, text)
        self._tell(job, turn, text)
        self._begin(job)

    def _fail(self, job: FlashStatus, turn: BoardFlash, cause: str) -> None:
        board = self._boards[turn.id].board
        if turn.step == "sending" and board.type == "BALL_VALVE":
            cause += "; its valves may be open until a state closes them"
        if turn.step == "sending" and turn.percent == 100:
            cause += "; the whole image was sent, so see which hash it reports"
        self._step(job, turn, "failed", cause)
        for later in job.boards:
            if later.step == "queued":
                later.step, later.text = "not tried", f"board {turn.id} failed first"
        self._alarms.sound("firmware", self._line(job, turn, f"FAILED: {cause}"))

    def _step(self, job: FlashStatus, turn: BoardFlash, step: FlashStep, text: str) -> None:
        turn.step, turn.text, turn.since_ns = step, text, self._out.now_ns
        self.deadline_ns = self._out.now_ns + _LOOK_NS if step in _LIMITS else NEVER
        withhold = job.power_cycle and step in ("power cycle", "granted", "sending")
        self._beacon.withheld = turn.id if withhold else None

    def _tell(self, job: FlashStatus, turn: BoardFlash, text: str) -> None:
        self._out.event("firmware", "info", self._line(job, turn, text))

    def _line(self, job: FlashStatus, turn: BoardFlash, text: str) -> str:
        return f"flashing {self._boards[turn.id].label}: {text} ({job.by}, image {job.digest})"
