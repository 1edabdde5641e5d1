"""The people at a live stand: who is connected, and what the core must hear of them."""

import asyncio
import time
from dataclasses import dataclass

from fastapi import APIRouter, Request

from hotfire.accounts.book import Role
from hotfire.core.status import Status
from hotfire.journal.commands import AskControl, Command, Note, ReleaseControl, Report
from hotfire.services.core_link import CoreLink
from hotfire.services.runtime import Runtime
from hotfire.web.backend import Backend
from hotfire.web.identity import People, address_of

_TURN_S = 0.2
_ALARM = "accounts"

router = APIRouter()


@dataclass(frozen=True, order=True)
class Person:
    name: str
    role: Role
    address: str
    by_token: bool


@router.get("/api/people")
async def connected(request: Request) -> list[Person]:
    """Who has a console or a stream open."""
    people: People = request.app.state.people
    visits = [(visit.identity, address_of(visit.connection)) for visit in people.visits]
    return sorted({Person(who.name, who.role, address, who.session is None) for who, address in visits})


async def attend(people: People, backend: Backend) -> None:
    """What the core cannot be told now is told at a later turn."""
    while True:
        await people.refresh(again=people.problem is not None)
        await _tell_news(people, backend.runtime)
        if status := backend.runtime.status():
            await _free_control(people, backend, status)
            await _report_problem(people, backend.runtime, status)
        await asyncio.sleep(_TURN_S)


async def _tell(runtime: Runtime, sender: str, command: Command, operator: str | None = None) -> str:
    def ask() -> str:
        try:
            with CoreLink(runtime) as link:
                return link.ask(sender, command, operator=operator).outcome
        except OSError:
            return "refused"

    return await asyncio.to_thread(ask)


async def _tell_news(people: People, runtime: Runtime) -> None:
    lines = people.news.lines
    people.news.turn(time.monotonic())
    for _ in range(len(lines)):
        who, text = lines.popleft()
        if await _tell(runtime, who, Note(text, "account")) == "refused":  # an unknown one is still queued
            lines.appendleft((who, text))
            return


async def _free_control(people: People, backend: Backend, status: Status) -> None:
    crew = status.crew
    due = {name: since_ns for name, since_ns in people.leaving.items() if since_ns < status.time_ns}
    if backend.scenarios.player in people.leaving:
        backend.scenarios.stop()  # it commands in their name, and would take control that is free
    for name in filter(None, [*crew.asking, crew.holder]):
        # While the store cannot be read, nobody is known to have lost anything.
        is_no_operator = name not in people.door.operators and not people.problem
        if name in due or is_no_operator:
            command = ReleaseControl() if name == crew.holder else AskControl(False)
            if await _tell(backend.runtime, name, command, name) != "done":
                due.pop(name, None)
    people.leaving = {
        name: since_ns for name, since_ns in people.leaving.items() if due.get(name) != since_ns
    }


async def _report_problem(people: People, runtime: Runtime, status: Status) -> None:
    if bool(people.problem) != any(alarm.key == _ALARM and alarm.active for alarm in status.alarms):
        text = people.problem and f"The accounts stay as they were last read: {people.problem}"
        await _tell(runtime, "the web server", Report(_ALARM, text, lasts=True))
