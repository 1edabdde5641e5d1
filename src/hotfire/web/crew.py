"""Control and its hand-over, the pad, the poll, the countdown and notes. `Status.crew` shows the result."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field, StringConstraints

from hotfire.journal import commands
from hotfire.journal.records import SECOND
from hotfire.profile.findings import printable
from hotfire.services.clock import now_ns
from hotfire.web.commands import NOT_DONE, Body, Core, Issued, Name, Reply

MAX_COUNTDOWN_S = 48 * 3600


class TakeBody(Issued):
    over: Name | None = Field(None, description="The holder, to take it from them; that is logged")


class AskBody(Issued):
    on: bool = True


class ReleaseBody(Issued):
    to: Name | None = Field(None, description="An operator who has asked for it")


class PadBody(Issued):
    occupied: bool


class VoteBody(Issued):
    station: Name
    go: bool


class CountdownBody(Issued):
    zero_ns: int | None = Field(description="T-0, on the clock of a status's `time_ns`; null clears it")


class NoteBody(Body):
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


router = APIRouter(prefix="/api", responses=NOT_DONE)


@router.post("/control/take")
async def take_control(core: Core, body: TakeBody) -> Reply:
    return await core.ask(commands.TakeControl(body.over), body.issued_ns)


@router.post("/control/ask")
async def ask_for_control(core: Core, body: AskBody) -> Reply:
    return await core.ask(commands.AskControl(body.on), body.issued_ns)


@router.post("/control/release")
async def release_control(core: Core, body: ReleaseBody) -> Reply:
    return await core.ask(commands.ReleaseControl(body.to), body.issued_ns)


@router.post("/pad")
async def set_pad(core: Core, body: PadBody) -> Reply:
    """Any operator may mark the pad as occupied. Clearing it needs control."""
    return await core.ask(commands.SetPad(body.occupied), body.issued_ns)


@router.post("/poll/vote")
async def vote(core: Core, body: VoteBody) -> Reply:
    return await core.ask(commands.Vote(body.station, body.go), body.issued_ns)


@router.post("/poll/new")
async def new_poll(core: Core, body: Issued) -> Reply:
    """Forget every station's answer."""
    return await core.ask(commands.NewPoll(), body.issued_ns)


@router.post("/countdown")
async def set_countdown(core: Core, body: CountdownBody) -> Reply:
    """The shared clock, which starts nothing."""
    if body.zero_ns is not None and abs(body.zero_ns - now_ns()) > MAX_COUNTDOWN_S * SECOND:
        return core.refuse(f"T-0 must be within {MAX_COUNTDOWN_S // 3600} hours of now")
    return await core.ask(commands.SetCountdown(body.zero_ns), body.issued_ns)


@router.post("/note")
async def note(core: Core, body: NoteBody) -> Reply:
    """A line on the run's timeline."""
    return await core.ask(commands.Note(printable(" ".join(body.text.split()))))
