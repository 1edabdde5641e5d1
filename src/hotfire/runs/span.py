"""A stretch of a run, from the ways in which people give one."""

import math
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from hotfire.runs.store import EPOCH, RunError

Moment = float | datetime | str

_FAR_NS = 2**63 - 1


class Span(NamedTuple):
    """In UTC. Both ends are included."""

    start_ns: int = -_FAR_NS
    end_ns: int = _FAR_NS


def span_of(started_utc_ns: int, start: Moment | None, end: Moment | None) -> Span:
    span = Span(
        -_FAR_NS if start is None else _utc_ns(start, "start", started_utc_ns),
        _FAR_NS if end is None else _utc_ns(end, "end", started_utc_ns),
    )
    if span.start_ns > span.end_ns:
        raise RunError(f"the start ({start}) is after the end ({end})")
    return span


def _utc_ns(given: Moment, which: str, started_utc_ns: int) -> int:
    moment = _parse(given, which) if isinstance(given, str) else given
    if isinstance(moment, datetime):
        if moment.utcoffset() is None:
            raise RunError(f"the {which} ({given}) has no time zone; give it one, such as datetime.UTC")
        utc_ns = (moment - EPOCH) // timedelta(microseconds=1) * 1000
    elif math.isfinite(microseconds := moment * 1e6):
        utc_ns = started_utc_ns + round(microseconds) * 1000
    else:
        raise RunError(f"the {which} ({given}) is not a finite number of seconds")
    return max(-_FAR_NS, min(utc_ns, _FAR_NS))


def _parse(text: str, which: str) -> float | datetime:
    with suppress(ValueError):
        return float(text)
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise RunError(
            f"the {which} ({text!r}) is neither seconds from the run's start, such as 12.5, "
            "nor an ISO time, such as 2026-11-07T22:03:22Z"
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
