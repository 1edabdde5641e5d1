"""The routes that only read."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from hotfire.core.status import Rejects, Status
from hotfire.journal.records import MS
from hotfire.services.clock import now_ns
from hotfire.services.runtime import Host, Runtime
from hotfire.telemetry.events import LogLine
from hotfire.web.backend import TheBackend
from hotfire.web.description import Stand, describe
from hotfire.web.outbox import MAX_EVENTS

_STALLED_NS = 1000 * MS  # ten of the core's reports

router = APIRouter(prefix="/api")


@dataclass(slots=True)
class Health:
    ok: bool


@dataclass(slots=True)
class Diagnostics:
    now_ns: int
    status_ns: int | None  # when the core last reported
    rejects: Rejects | None
    host: Host | None
    consoles: int


def _fresh_status(runtime: Runtime) -> Status | None:
    status = runtime.status()
    return status if status and now_ns() - status.time_ns < _STALLED_NS else None


@router.get("/health", responses={503: {"model": Health, "description": "The core has stopped"}})
async def health(backend: TheBackend, response: Response) -> Health:
    """Whether the core is running. Needs no identity."""
    ok = _fresh_status(backend.runtime) is not None
    response.status_code = 200 if ok else 503
    return Health(ok)


@router.get("/status", responses={503: {"description": "The core has stopped"}})
async def status(backend: TheBackend) -> Status:
    """The stand now. An old status is never given."""
    if fresh := _fresh_status(backend.runtime):
        return fresh
    raise HTTPException(503, "the core is not reporting, so the stand's state is unknown")


@router.get("/stand")
def stand(backend: TheBackend) -> Stand:  # in a thread, since the first call reads the profile's files
    """What stays the same for the run, the profile's findings included."""
    return describe(backend.launch)


@router.get("/events")
async def events(
    backend: TheBackend, limit: Annotated[int, Query(ge=1, le=MAX_EVENTS)] = MAX_EVENTS
) -> list[LogLine]:
    """The latest lines of the event log, oldest first."""
    return list(backend.feed.events)[-limit:]


@router.get("/debug")
async def diagnostics(backend: TheBackend) -> Diagnostics:
    """Rejected packets, the kernel's buffer and drops, the interface and the processes."""
    last = backend.runtime.status()
    return Diagnostics(
        now_ns(),
        last.time_ns if last else None,
        last.rejects if last else None,
        backend.runtime.host(),
        len(backend.feed.outboxes),
    )
