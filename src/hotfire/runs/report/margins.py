"""How close a firing came to each redline of its state."""

from collections.abc import Iterator, Sequence

from hotfire.profile.names import fold
from hotfire.runs.report.decisions import Bypassed
from hotfire.runs.report.firings import Stay
from hotfire.runs.report.model import Margin
from hotfire.runs.report.stored import RedlineKeys
from hotfire.runs.report.trace import Interval
from hotfire.runs.report.window import Window

_SHUT_DOWN_S = 1.0  # for this long afterwards, a redline that is still armed is still followed


def margins(
    window: Window, redlines: Sequence[RedlineKeys], stays: Sequence[Stay], bypasses: Sequence[Bypassed]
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
                    margin.notes += _bypasses(margin, bypasses, span)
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
        margin.notes.append(f"{trace} has no reading while it was armed")
        return
    sign = 1 if margin.side == "above" else -1
    row = (sign * armed.value).argmax()
    margin.worst = float(armed.value[row])
    margin.after_t0_s = float(armed.time_s[row]) - window.firing.t0_s
    margin.margin = sign * (margin.limit - margin.worst)
    margin.notes += window.doubts(span, margin.sensor)
    if missing_s := sum(gap.length_s for gap in trace.gaps(span)):
        margin.notes.append(f"{trace} has no value for {missing_s:.2f} s, so the true margin may be less")


def _bypasses(margin: Margin, bypasses: Sequence[Bypassed], span: Interval) -> list[str]:
    """A redline has no id but its name, which is made of its sensor and limits."""
    sensor, limit = fold(margin.sensor), f" {margin.side} {margin.limit:g} "
    own = [
        bypass
        for bypass in bypasses
        if fold(bypass.redline).startswith((f"{sensor} above ", f"{sensor} below "))
        and limit in f"{fold(bypass.redline)} "
    ]
    in_effect = [bypass for bypass in own if bypass.time_s < span.start_s][-1:]
    in_effect += [bypass for bypass in own if span.start_s <= bypass.time_s <= span.end_s]
    return [f"bypassed by {bypass.by}" for bypass in in_effect if bypass.by]
