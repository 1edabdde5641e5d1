"""How close a firing came to each redline of its state."""

from collections.abc import Iterator, Sequence

from hotfire.profile.names import fold
from hotfire.runs.report.firings import Stay
from hotfire.runs.report.model import Margin
from hotfire.runs.report.stored import RedlineKeys
from hotfire.runs.report.trace import Interval
from hotfire.runs.report.window import Window
from hotfire.runs.run import RunEvent

_SHUT_DOWN_S = 1.0  # for this long afterwards, a redline that is still armed is still followed
_BYPASSED, _RESTORED = " is bypassed by ", " is in force again"


def margins(
    window: Window, redlines: Sequence[RedlineKeys], stays: Sequence[Stay], events: Sequence[RunEvent]
) -> Iterator[Margin]:
    names = {fold(name): name for name in window.run.channels}
    for redline in redlines:
        if (span := _armed(window, redline, stays)) is None:
            continue
        sensor = names.get(fold(redline.sensor))
        if sensor is None and redline.sensor in window.run.channels:
            sensor = window.run.channels[redline.sensor].name
        for side, limit in (("above", redline.above), ("below", redline.below)):
            if limit is not None:
                margin = Margin(sensor or redline.sensor, side, limit, "", None, None, None, [])
                if sensor:
                    _measure(margin, window, span)
                    margin.notes += _bypasses(margin, events, span)
                else:
                    margin.notes.append("the run has no such channel")
                yield margin


def _armed(window: Window, redline: RedlineKeys, stays: Sequence[Stay]) -> Interval | None:
    firing = window.firing
    states = None if redline.states is None else set(map(fold, redline.states))
    if states is not None and fold(firing.state) not in states:
        return None
    end_s = firing.end_s
    following = next((stay for stay in stays if stay.start_s >= firing.end_s > firing.t0_s), None)
    if following and not redline.after_ms and (states is None or fold(following.state) in states):
        end_s = min(end_s + _SHUT_DOWN_S, following.end_s)
    return Interval(firing.t0_s + redline.after_ms / 1000, end_s)


def _measure(margin: Margin, window: Window, span: Interval) -> None:
    margin.unit = window.run.channels[margin.sensor].unit
    if span.length_s <= 0:
        margin.notes.append("the firing ended before it was armed")
        return
    trace = window.trace(margin.sensor)
    if not len(armed := trace.within(*span)):
        margin.notes.append("no reading while it was armed")
        return
    sign = 1 if margin.side == "above" else -1
    row = (sign * armed.value).argmax()
    margin.worst = float(armed.value[row])
    margin.after_t0_s = float(armed.time_s[row]) - window.firing.t0_s
    margin.margin = sign * (margin.limit - margin.worst)
    margin.notes += window.doubts(span, margin.sensor)
    if missing_s := sum(gap.length_s for gap in trace.gaps(span)):
        margin.notes.append(f"no value for {missing_s:.2f} s, so the true margin may be less")


def _bypasses(margin: Margin, events: Sequence[RunEvent], span: Interval) -> list[str]:
    """The core names a redline after its sensor and limits."""
    own = [
        event
        for event in events
        if event.kind == "redline"
        and event.text.startswith((f"redline {margin.sensor} above ", f"redline {margin.sensor} below "))
        and f" {margin.side} {margin.limit:g} " in event.text
        and (_BYPASSED in event.text or event.text.endswith(_RESTORED))
    ]
    in_effect = [event for event in own if event.elapsed_s < span.start_s][-1:]
    in_effect += [event for event in own if span.start_s <= event.elapsed_s <= span.end_s]
    return [f"bypassed by {e.text.partition(_BYPASSED)[2]}" for e in in_effect if _BYPASSED in e.text]
