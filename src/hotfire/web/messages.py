"""What the WebSocket carries. These are dataclasses so that both msgspec and the API's schema take them."""

from dataclasses import dataclass

from hotfire.core.status import Status
from hotfire.telemetry.events import LogLine


@dataclass(slots=True)
class TracePatch:
    """Replaces all of a channel's points from `from_ms` on. Times are on the server's clock."""

    channel: str
    from_ms: int
    offsets_ms: list[float]  # from `from_ms`
    values: list[float | None]  # None is a gap


@dataclass(slots=True)
class Update:
    """All that is new since the update before it."""

    now_ns: int
    status: Status | None  # None while it is unchanged
    events: list[LogLine]
    traces: list[TracePatch]
    thinned: bool  # this browser is too slow for every status, or for the full resolution
