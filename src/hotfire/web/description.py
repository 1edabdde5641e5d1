"""The stand as a page needs it: all that stays the same for a run, and the findings that still stand."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hotfire.calibration.store import Store
from hotfire.journal.records import MS
from hotfire.profile.findings import Level, still_standing
from hotfire.profile.model import Limits, Profile, State
from hotfire.profile.paths import automatic_targets, walk
from hotfire.script.faults import split_lines
from hotfire.services.frozen import frozen_profile
from hotfire.services.run_clock import run_clock
from hotfire.services.runtime import Launch


@dataclass(slots=True)
class MoveInfo:
    valve: str
    open: bool
    delay_ms: int


@dataclass(slots=True)
class HoldInfo:
    kind: Literal["plain", "burn", "flow"]
    duration_ms: int
    then: str
    max_ms: int
    gate: str | None


@dataclass(slots=True)
class ScriptInfo:
    file: str
    lines: list[str]
    timeout_ms: int
    valves: tuple[str, ...]  # every valve that it may move
    targets: list[str]  # every state that it may lead to


@dataclass(slots=True)
class StateInfo:
    name: str
    is_abort: bool
    is_safing: bool
    leads_to_burn: bool  # it is the burn state, or may go on to it with no further command
    panel: tuple[int, int] | None
    moves: list[MoveInfo]
    pulsed: list[str]  # the valves that the thrust controller drives in it, whatever its column says
    exits: tuple[str, ...]  # its row of the transition table
    hold: HoldInfo | None
    script: ScriptInfo | None


@dataclass(slots=True)
class ChannelInfo:
    name: str
    entity: str
    board: int  # 0 for a derived channel
    unit: str
    valve: str | None  # the valve that it senses
    nop: float | None
    meop: float | None
    quantity: str
    full_scale: float | None  # None where nothing says how high it can read


@dataclass(slots=True)
class BarInfo:
    label: str
    sensors: tuple[str, ...]
    color: str | None


@dataclass(slots=True)
class BoardInfo:
    id: int
    key: str
    type: str
    has_valves: bool


@dataclass(slots=True)
class RedlineInfo:
    name: str
    action: Literal["abort", "alarm", "state"]
    target: str | None


@dataclass(slots=True)
class FindingInfo:
    level: Level
    file: str
    line: int
    message: str
    fix: str


@dataclass(slots=True)
class Stand:
    name: str
    digest: str
    run: str
    simulated: bool
    utc_offset_ms: int  # added to a time on the server's clock, gives Unix time
    states: list[StateInfo]
    boot_state: str
    can_abort: bool  # False where the profile has valves and no abort state
    channels: list[ChannelInfo]
    bars: list[BarInfo]
    boards: list[BoardInfo]
    redlines: list[RedlineInfo]
    findings: list[FindingInfo]
    groups: dict[str, tuple[str, ...]]  # the channels that the profile plots together
    tabs: tuple[str, ...]  # the pages that it pins, by the Diablo stack's names or ours
    poll_required_for: tuple[str, ...]
    has_controller: bool
    has_cameras: bool


def leads_to_burn(profile: Profile, start: str) -> bool:
    """Follows timers and scripts."""
    paths = walk(start, lambda name: automatic_targets(profile.states[name]))
    return any(profile.states[path[-1]].is_burn for path in paths)


def _script(state: State, files: dict[str, bytes]) -> ScriptInfo | None:
    script, file = state.script, state.script_file
    if script is None or file is None:
        return None
    text = files.get(f"scripts/{file}", b"").decode("utf-8-sig", errors="replace")
    targets = list(dict.fromkeys(script.targets))
    return ScriptInfo(file, split_lines(text.rstrip()), script.timeout_ms, script.program.valves, targets)


def _state(profile: Profile, state: State, files: dict[str, bytes]) -> StateInfo:
    hold = state.hold
    pulsed = [feed.valve for feed in profile.pulsing.feeds] if profile.pulsing and state.is_burn else []
    return StateInfo(
        state.name,
        state.is_abort,
        state.is_safing,
        leads_to_burn(profile, state.name),
        state.panel,
        [MoveInfo(move.valve, move.open, move.delay_ms) for move in state.moves if move.valve not in pulsed],
        pulsed,
        state.exits,
        HoldInfo(hold.kind, hold.duration_ms, hold.then, hold.max_ms, hold.gate) if hold else None,
        _script(state, files),
    )


def _channels(profile: Profile) -> list[ChannelInfo]:
    valves = {valve.feedback: valve.name for valve in profile.valves.values()}
    channels = []
    for name, c in profile.channels.items():
        limits = profile.limits.get(name, Limits())
        top = c.span[1] if math.isfinite(c.span[1]) else None
        channels.append(
            ChannelInfo(
                name, c.entity, c.board, c.unit, valves.get(name), limits.nop, limits.meop, c.quantity, top
            )
        )
    return channels


def _findings(launch: Launch) -> list[FindingInfo]:
    calibrated = Store(Path(launch.calibration)).calibrated(launch.profile)
    findings = still_standing(frozen_profile(launch.run).findings, calibrated)
    return [FindingInfo(f.level, f.file, f.line, f.message, f.fix) for f in findings]


def describe(launch: Launch) -> Stand:
    profile, files = launch.profile, frozen_profile(launch.run).files
    return Stand(
        name=profile.name,
        digest=profile.digest,
        run=Path(launch.run).name,
        simulated=launch.simulated,
        utc_offset_ms=run_clock(launch.run).utc_offset_ns // MS,
        states=[_state(profile, state, files) for state in profile.states.values()],
        boot_state=profile.boot_state,
        can_abort=profile.abort_state is not None or not profile.valves,
        channels=_channels(profile),
        bars=[BarInfo(bar.label, bar.sensors, bar.color) for bar in profile.bars],
        boards=[BoardInfo(b.id, b.key, b.type_name, b.has_valves) for b in profile.boards.values()],
        redlines=[RedlineInfo(line.name, line.action, line.target) for line in profile.redlines],
        findings=_findings(launch),
        groups=profile.groups,
        tabs=profile.tabs,
        poll_required_for=profile.poll.required_for,
        has_controller=profile.pulsing is not None,
        has_cameras=launch.has_cameras,
    )
