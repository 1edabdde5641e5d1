"""Taking the core's status. This changes nothing."""

import math

from hotfire.core import status
from hotfire.core.board import BoardWatch
from hotfire.core.board_news import BoardNews
from hotfire.core.feedback import position
from hotfire.core.parts import Parts
from hotfire.core.redlines import RedlineWatch
from hotfire.core.script_run import blind_sensor
from hotfire.core.sensor import Sensor
from hotfire.journal.records import MS
from hotfire.profile.model import State, Valve


def snapshot(parts: Parts, now_ns: int) -> status.Status:
    sequencer, timer, rejects = parts.sequencer, parts.sequencer.timer, parts.monitor.rejects
    return status.Status(
        time_ns=now_ns,
        state=sequencer.state.name,
        entered_ns=sequencer.entered_ns,
        started=sequencer.started,
        debug=sequencer.debug,
        abort_cause=sequencer.abort_cause,
        stopping=parts.shutdown is not None,
        link_problem=parts.out.link_problem,
        timer=status.TimerStatus(*timer, sequencer.can_extend, sequencer.script_line) if timer else None,
        states=[_state(parts, state, now_ns) for state in parts.profile.states.values()],
        valves=[_valve(parts, valve, now_ns) for valve in parts.profile.valves.values()],
        readings=[_reading(sensor, now_ns) for sensor in parts.sensors.values()],
        boards=[_board(watch, parts.monitor.news[id_], now_ns) for id_, watch in parts.boards.items()],
        redlines=[_redline(watch, now_ns) for watch in parts.redlines.watches],
        alarms=[
            status.Alarm(a.key, a.text, a.raised_ns, a.active, a.acknowledged)
            for a in parts.alarms.latched.values()
        ],
        rejects=status.Rejects(dict(rejects.by_cause), dict(rejects.unknown_senders)),
        crew=_crew(parts, now_ns),
        controller=parts.pulser.status(now_ns) if parts.pulser else None,
        flash=parts.flashing.status(),
    )


def _crew(parts: Parts, now_ns: int) -> status.CrewStatus:
    roster = parts.crew.roster
    poll = {station: parts.crew.ballot(station, now_ns) for station in parts.profile.poll.stations}
    return status.CrewStatus(roster.holder, roster.asking, roster.pad_locked_by, roster.countdown_ns, poll)


def _age_ms(then_ns: int | None, now_ns: int) -> int | None:
    return None if then_ns is None else max(0, now_ns - then_ns) // MS


def _state(parts: Parts, state: State, now_ns: int) -> status.StateStatus:
    stopping = parts.shutdown is not None and not state.is_abort
    refusal = "the server is stopping" if stopping else parts.sequencer.refusal(state, now_ns)
    blind = blind_sensor(state.script, parts.sensors, now_ns) if state.script else None
    return status.StateStatus(state.name, str(refusal) if refusal else None, blind)


def _valve(parts: Parts, valve: Valve, now_ns: int) -> status.ValveStatus:
    valves, feedback, name = parts.valves, parts.monitor.feedback, valve.name
    return status.ValveStatus(
        name=name,
        commanded=position(valves.commanded[name]) if name in valves.commanded else None,
        waiting=position(valves.waiting[name][1]) if name in valves.waiting else None,
        manual=name in valves.manual,
        sensed=feedback.sensed(valve, now_ns),
        mismatch=feedback.mismatched.get(name, False),
        trial_ua=parts.drive.trials.get(valve),
        duty=valves.duties.get(name),
    )


def _reading(sensor: Sensor, now_ns: int) -> status.Reading:
    problem = sensor.problem(now_ns)
    value = None if problem else sensor.smoothed
    if value == math.inf:
        value, problem = None, sensor.over_range
    age_ms = _age_ms(sensor.sampled_ns, now_ns)
    return status.Reading(
        sensor.name,
        value,
        problem,
        sensor.curve.calibrated,
        age_ms,
        value is not None and sensor.is_extrapolated,
        sensor.tare,
    )


def _board(watch: BoardWatch, news: BoardNews, now_ns: int) -> status.BoardStatus:
    link, age_ms = watch.link(now_ns), _age_ms(watch.heard_ns, now_ns)
    return status.BoardStatus(
        watch.board.id,
        link,
        watch.state_name,
        age_ms,
        watch.packets,
        news.firmware,
        news.failed,
        list(news.log),
        watch.heartbeats,
        news.tested_ns,
        news.passed,
        watch.stream.gaps.missing + watch.lost // max(1, len(watch.board.connectors)),
    )


def _redline(watch: RedlineWatch, now_ns: int) -> status.RedlineStatus:
    return status.RedlineStatus(
        name=watch.redline.name,
        armed=watch.from_ns <= now_ns < watch.until_ns,
        over=watch.is_over(now_ns),
        blind=watch.sensor.blind(now_ns),
        bypassed_by=watch.bypassed_by,
    )
