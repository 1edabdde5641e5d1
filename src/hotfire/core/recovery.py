"""The checkpoint, and what a new core makes of the one that it finds."""

from msgspec import DecodeError, Struct, msgpack
from msgspec.structs import replace

from hotfire.core import calibrations
from hotfire.core.board import obeys
from hotfire.core.crew import Roster
from hotfire.core.parts import Parts
from hotfire.core.sequencer import Burn
from hotfire.core.status import Alarm, FlashStatus
from hotfire.journal.commands import Shutdown
from hotfire.journal.records import SECOND, Started

FRESH_NS = 2 * SECOND  # well inside the 5 s of silence after which ball valves open
_SUCCESSION_NS = 30 * SECOND


class Checkpoint(Struct, gc=False, array_like=True):
    digest: str
    time_ns: int
    state: str
    entered_ns: int
    started: bool
    debug: bool
    is_timed: bool
    timer_ends_ns: int | None
    burn: Burn | None
    abort_cause: str | None
    abort_path: list[str]
    aborted_ns: int
    commanded: dict[str, bool]
    wanted: dict[str, bool]
    manual: dict[str, bool]
    pulsed_until_ns: dict[str, int]
    active_boards: list[int]
    locked_until_ns: dict[int, int]
    left_in: str | None
    # These end with the run.
    bypassed: dict[str, str]
    alarms: list[Alarm]
    shutdown: Shutdown | None
    retired: bool
    roster: Roster
    flash: FlashStatus | None


_encode = msgpack.Encoder().encode


def save(parts: Parts, now_ns: int) -> bytes:
    sequencer, valves = parts.sequencer, parts.valves
    return _encode(
        Checkpoint(
            digest=parts.profile.digest,
            time_ns=now_ns,
            state=sequencer.state.name,
            entered_ns=sequencer.entered_ns,
            started=sequencer.started,
            debug=sequencer.debug,
            is_timed=sequencer.is_timed,
            timer_ends_ns=sequencer.timer.ends_ns if sequencer.timer else None,
            burn=sequencer.burn,
            abort_cause=sequencer.abort_cause,
            abort_path=sequencer.abort_path,
            aborted_ns=sequencer.aborted_ns,
            commanded=valves.commanded,
            wanted=valves.wanted,
            manual=valves.manual,
            pulsed_until_ns=valves.pulsed_until_ns,
            active_boards=[id_ for id_, watch in parts.boards.items() if obeys(watch.announced)],
            locked_until_ns={id_: watch.locked_by_us_until_ns for id_, watch in parts.boards.items()},
            left_in=parts.stacklight.left_in,
            bypassed={w.redline.name: w.bypassed_by for w in parts.redlines.watches if w.bypassed_by},
            alarms=list(parts.alarms.latched.values()),
            shutdown=parts.shutdown,
            retired=parts.retired,
            roster=parts.crew.roster,
            flash=parts.flashing.job,
        )
    )


def start(parts: Parts, started: Started) -> None:
    parts.sequencer.entered_ns = started.time_ns
    parts.redlines.enter(parts.sequencer.state, started.time_ns)
    parts.monitor.start()
    parts.beacon.restart()
    calibrations.apply(parts, [change for change in started.calibrations if change.channel in parts.sensors])
    if started.checkpoint is not None:
        _restore(parts, started.checkpoint, started.same_run)


def _restore(parts: Parts, data: bytes, same_run: bool) -> None:
    try:
        saved = msgpack.decode(data, type=Checkpoint)
    except DecodeError:
        _start_cold(parts, "an unknown state")
        return
    parts.crew.roster.pad_locked_by = saved.roster.pad_locked_by  # only a person can say that it is clear
    if saved.retired and not same_run:
        _succeed(parts, saved)
        return
    fresh = 0 <= parts.out.now_ns - saved.time_ns <= FRESH_NS
    if saved.digest != parts.profile.digest or not (fresh or same_run):
        # A server that moved nothing left the stand as it found it.
        _start_cold(parts, saved.state if saved.started else saved.left_in or saved.state)
        return
    parts.stacklight.left_in = saved.left_in
    if same_run:
        _restore_run(parts, saved)
    parts.alarms.sound("core", f"the core restarted in {saved.state}")
    if saved.started:
        _restore_stand(parts, saved, fresh)
        parts.drive.end_inherited_trials()


def _succeed(parts: Parts, saved: Checkpoint) -> None:
    """The run before this one made way for it, in the boot state. The crew is the same."""
    parts.succeeded_ns = parts.out.now_ns
    parts.stacklight.left_in = None if saved.started else saved.left_in
    if 0 <= parts.out.now_ns - saved.time_ns <= _SUCCESSION_NS:
        parts.crew.roster = replace(saved.roster, ballots={})


def _start_cold(parts: Parts, left_in: str) -> None:
    parts.stacklight.left_in = left_in
    parts.alarms.sound("core", f"the last server left the stand in {left_in}; valve positions are unknown")


def _restore_run(parts: Parts, saved: Checkpoint) -> None:
    parts.alarms.latched = {alarm.key: alarm for alarm in saved.alarms}
    parts.shutdown, parts.retired, parts.crew.roster = saved.shutdown, saved.retired, saved.roster
    parts.flashing.resume(saved.flash)
    for watch in parts.redlines.watches:
        watch.bypassed_by = saved.bypassed.get(watch.redline.name)


def _restore_stand(parts: Parts, saved: Checkpoint, fresh: bool) -> None:
    sequencer, state = parts.sequencer, parts.profile.states[saved.state]
    for board in saved.active_boards:
        parts.boards[board].presume_active(parts.out.now_ns)
    for board, until_ns in saved.locked_until_ns.items():
        parts.boards[board].locked_by_us_until_ns = until_ns
    ends_ns = saved.timer_ends_ns
    if ends_ns is not None and saved.time_ns == saved.entered_ns:
        ends_ns += parts.out.now_ns - saved.entered_ns  # it may have died before it sent this state's column
    sequencer.resume(state, saved.entered_ns, ends_ns)
    sequencer.debug, sequencer.aborted_ns, sequencer.burn = saved.debug, saved.aborted_ns, saved.burn
    parts.valves.resume(saved.commanded, saved.wanted, saved.manual)
    parts.valves.pulsed_until_ns = saved.pulsed_until_ns
    if parts.pulser and state.is_burn:
        parts.pulser.record_end()
    if state.is_abort:
        sequencer.abort_cause, sequencer.abort_path = saved.abort_cause, saved.abort_path
        if saved.debug and not fresh:
            sequencer.fault("the core crashed")
        else:
            parts.valves.resend()
        if state.hold is None:
            parts.broadcast.start()
    elif fresh and not saved.is_timed:
        parts.valves.resend()
    elif sequencer.in_boot_state:
        parts.valves.apply(state.moves, state.name)
    else:
        sequencer.fault(f"the core crashed in {state.name}")
