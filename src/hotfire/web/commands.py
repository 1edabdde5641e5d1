"""Commands. Each is passed to the core once, and answered with the core's word."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, ConfigDict, Field, model_validator

from hotfire.journal import commands
from hotfire.journal.commands import Answer, Command, Refusal
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink, is_abort
from hotfire.web.backend import Backend, Sender, TheBackend
from hotfire.web.waiting import CrowdedError, Threads

Name = Annotated[str, Field(min_length=1, max_length=500)]
Milliseconds = Annotated[int, Field(ge=0, lt=2**31)]

MAX_KEYS = 1000  # of one body
HTTP_STATUS = {"done": 200, "refused": 409, "unknown": 504}
# A command that finds these all busy waits, with its deadline running.
_threads = Threads(8, "commands")


@dataclass(frozen=True, slots=True)
class Reply:
    outcome: Literal["done", "refused", "unknown"]
    reason: str
    refusal: Refusal | None


DONE = Reply("done", "", None)
NOT_DONE: dict[int | str, dict[str, Any]] = {
    409: {"model": Reply, "description": "Refused: it did not run, and never will"},
    504: {"model": Reply, "description": "Unknown: the core did not answer"},
}


class Body(BaseModel):
    # A mistyped field is an error: a flow test must not run for its default time because of one.
    model_config = ConfigDict(extra="forbid", strict=True)

    @model_validator(mode="before")
    @classmethod
    def _has_few_keys(cls, given: object) -> object:
        """Pydantic would find fault with each of them, on the thread that carries Abort."""
        waiting, count = [given], 0
        while waiting:
            if isinstance(part := waiting.pop(), dict):
                if (count := count + len(part)) > MAX_KEYS:
                    raise ValueError(f"the body has over {MAX_KEYS} keys")
                waiting += part.values()
        return given


class Issued(Body):
    issued_ns: int | None = Field(
        None,
        gt=0,
        lt=2**63,
        description="`time_ns` of the last status that the sender saw. The deadline counts from it.",
    )


class PlannedValve(Body):
    valve: Name
    delay_ms: Milliseconds | None = Field(description="null keeps it shut")


class TransitionBody(Issued):
    state: Name
    hold_ms: Milliseconds | None = None
    plan: list[PlannedValve] | None = None


class ValveBody(Issued):
    valve: Name
    open: bool


class DebugBody(Issued):
    on: bool


class AcknowledgeBody(Issued):
    alarm: Name | None = Field(None, description="An alarm's key; without one, all of them")


class BypassBody(Issued):
    redline: Name
    on: bool


class Commander:
    """Speaks to the core for one request."""

    def __init__(self, backend: Backend, sender: str, response: Response) -> None:
        self._backend, self._sender, self._response = backend, sender, response

    async def abort(self, command: Command) -> Reply:
        self._backend.scenarios.stop()  # or its next step could lead out of the abort state
        own_thread = ThreadPoolExecutor(1, "abort")
        try:
            loop = asyncio.get_running_loop()
            return self._reply(await loop.run_in_executor(own_thread, self._ask, command, now_ns()))
        finally:
            own_thread.shutdown(wait=False)

    async def ask(self, command: Command, issued_ns: int | None = None) -> Reply:
        try:
            return self._reply(await _threads.run(self._ask, command, issued_ns or now_ns()))
        except CrowdedError as error:
            return self.refuse(str(error))

    def _reply(self, answer: Answer) -> Reply:
        self._response.status_code = HTTP_STATUS[answer.outcome]
        return Reply(answer.outcome, answer.reason, answer.refusal)

    def refuse(self, reason: str) -> Reply:
        self._response.status_code = HTTP_STATUS["refused"]
        return Reply("refused", reason, "other")

    def _ask(self, command: Command, issued_ns: int) -> Answer:
        with CoreLink(self._backend.runtime) as link:
            urgent = is_abort(command, self._backend.launch.profile)
            return link.ask(self._sender, command, issued_ns, operator=self._sender, urgent=urgent)


async def _commander(backend: TheBackend, sender: Sender, response: Response) -> Commander:
    return Commander(backend, sender, response)


Core = Annotated[Commander, Depends(_commander)]

router = APIRouter(prefix="/api", responses=NOT_DONE)


@router.post("/abort")
async def abort(core: Core) -> Reply:
    """Takes no body, never expires, and waits behind nothing."""
    return await core.abort(commands.Abort())


@router.post("/transition")
async def transition(backend: TheBackend, core: Core, body: TransitionBody) -> Reply:
    """Enter a state. The flow state may be given a duration and a valve plan. An abort state is an abort."""
    if is_abort(commands.Transition(body.state), backend.launch.profile):
        return await core.abort(commands.Transition(body.state))
    plan = None if body.plan is None else tuple((step.valve, step.delay_ms) for step in body.plan)
    return await core.ask(commands.Transition(body.state, body.hold_ms, plan), body.issued_ns)


@router.post("/valve")
async def set_valve(core: Core, body: ValveBody) -> Reply:
    """Move one valve, in Debug."""
    return await core.ask(commands.SetValve(body.valve, body.open), body.issued_ns)


@router.post("/debug")
async def set_debug(core: Core, body: DebugBody) -> Reply:
    """Debug skips the transition table and permits single valves."""
    return await core.ask(commands.SetDebug(body.on), body.issued_ns)


@router.post("/extend")
async def extend(core: Core, body: Issued | None = None) -> Reply:
    """Move the end of the burn to its cap."""
    return await core.ask(commands.ExtendBurn(), body.issued_ns if body else None)


@router.post("/acknowledge")
async def acknowledge(core: Core, body: AcknowledgeBody) -> Reply:
    return await core.ask(commands.Acknowledge(body.alarm), body.issued_ns)


@router.post("/bypass")
async def bypass(core: Core, body: BypassBody) -> Reply:
    """Bypass one redline until the run ends, or restore it."""
    return await core.ask(commands.Bypass(body.redline, body.on), body.issued_ns)
