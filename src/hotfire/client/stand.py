"""A running stand, as a script sees it."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import msgspec

from hotfire.client.errors import NoReadingError, NotCommandedError
from hotfire.client.link import Link
from hotfire.client.stream import Sample, follow
from hotfire.core.status import Reading, Status
from hotfire.journal.records import SECOND
from hotfire.profile.names import fold
from hotfire.telemetry.events import LogLine

_POLL_S = 0.1  # the core reports no more often


class Stand:
    """A command returns once the core has carried it out, and otherwise raises a `StandError`."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self.name: str = self.get("/api/session")["name"]  # the token's account

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Changes nothing on the stand: control stays where it is."""
        self._link.close()

    def get(self, path: str, /, **query: Any) -> Any:
        """Any route's answer."""
        return self._link.get(path, query)

    def post(self, path: str, /, **body: Any) -> Any:
        """Send to any route, with no deadline but one that counts from its arrival."""
        return self._link.post(path, body or None)

    def command(self, path: str, /, **body: Any) -> Any:
        """Send to any route that takes `issued_ns`. If it is held up on the way, it expires."""
        return self.post(path, **{"issued_ns": self.status().time_ns, **body})

    def status(self) -> Status:
        """The stand now; never an old status."""
        return msgspec.convert(self.get("/api/status"), Status)

    def readings(self) -> dict[str, Reading]:
        return {reading.name: reading for reading in self.status().readings}

    def read(self, channel: str) -> float:
        """Its gross value. As for a state's script, an uncalibrated channel has none; see `readings`."""
        reading = _find(self.status(), channel)
        if reading.value is None or not reading.calibrated:
            raise NoReadingError(f"{reading.name}: {reading.problem or 'it is not calibrated'}")
        return reading.value

    def events(self, limit: int = 100) -> list[LogLine]:
        """The last lines of the log, oldest first."""
        return msgspec.convert(self.get("/api/events", limit=limit), list[LogLine])

    def wait_for(self, condition: Callable[[Status], object], timeout_s: float) -> Status:
        """The first status that meets the condition."""
        give_up_s = time.monotonic() + timeout_s
        while not condition(status := self.status()):
            if time.monotonic() >= give_up_s:
                raise TimeoutError(f"not met within {timeout_s} s; the stand is in {status.state}")
            time.sleep(_POLL_S)
        return status

    def stream(self, *channels: str, duration_s: float = math.inf) -> Iterator[Sample | LogLine]:
        """Events, and samples of these channels or of all, from this call on.

        The samples are each 50 ms's lowest and highest, not all: for those, see `hotfire.open_run`.
        """
        status = self.status()
        chosen = [_find(status, channel) for channel in channels] or status.readings
        names = [reading.name for reading in chosen]
        return follow(self._link, names, status.time_ns, status.time_ns + duration_s * SECOND)

    def abort(self) -> None:
        """Needs no control and no status, and never expires."""
        _check_valves_were_told(self.post("/api/abort"))

    def transition(
        self, state: str, hold_ms: int | None = None, plan: Mapping[str, int | None] | None = None
    ) -> None:
        """The flow state may be given a duration, and each valve's delay in ms or None to keep it shut."""
        steps = None if plan is None else [{"valve": valve, "delay_ms": ms} for valve, ms in plan.items()]
        _check_valves_were_told(self.command("/api/transition", state=state, hold_ms=hold_ms, plan=steps))

    def extend_burn(self) -> None:
        self.command("/api/extend")

    def set_debug(self, on: bool) -> None:
        self.command("/api/debug", on=on)

    def set_valve(self, valve: str, *, open: bool) -> None:
        self.command("/api/valve", valve=valve, open=open)

    def acknowledge(self, alarm: str | None = None) -> None:
        """One alarm by its key, or all."""
        self.command("/api/acknowledge", alarm=alarm)

    def bypass(self, redline: str, on: bool = True) -> None:
        self.command("/api/bypass", redline=redline, on=on)

    def take_control(self, over: str | None = None) -> None:
        """To take it from its holder, name them."""
        self.command("/api/control/take", over=over)

    def ask_for_control(self, on: bool = True) -> None:
        self.command("/api/control/ask", on=on)

    def release_control(self, to: str | None = None) -> None:
        self.command("/api/control/release", to=to)

    def set_pad(self, *, occupied: bool) -> None:
        self.command("/api/pad", occupied=occupied)

    def vote(self, station: str, *, go: bool) -> None:
        self.command("/api/poll/vote", station=station, go=go)

    def new_poll(self) -> None:
        self.command("/api/poll/new")

    def set_countdown(self, seconds: float | None) -> None:
        """T-0 in so many seconds; None clears it."""
        now_ns = self.status().time_ns
        zero_ns = None if seconds is None else now_ns + round(seconds * SECOND)
        self.post("/api/countdown", zero_ns=zero_ns, issued_ns=now_ns)

    def note(self, text: str) -> None:
        self.post("/api/note", text=text)


def _find(status: Status, channel: str) -> Reading:
    for reading in status.readings:
        if fold(reading.name) == fold(channel):
            return reading
    names = ", ".join(reading.name for reading in status.readings)
    raise NoReadingError(f"there is no channel called {channel!r}; there are {names}")


def _check_valves_were_told(reply: dict[str, Any]) -> None:
    if reply["reason"]:
        raise NotCommandedError(f"the state was entered, but {reply['reason']}")
