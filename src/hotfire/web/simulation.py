"""Faults and scenarios. These routes exist only under `--sim`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from fastapi import APIRouter
from pydantic import Field

from hotfire.journal.commands import Note
from hotfire.services.runtime import Runtime
from hotfire.services.sim_link import SimLink, plumbing_of
from hotfire.sim.faults import Fault, FaultChoice, FaultError, FaultKind, available_faults, resolve
from hotfire.web.backend import Sender, TheBackend
from hotfire.web.commands import DONE, NOT_DONE, Body, Core, Name, Reply
from hotfire.web.scenarios import Playback

router = APIRouter(prefix="/api/sim")


@dataclass(slots=True)
class ScenarioInfo:
    name: str
    description: str
    problem: str | None  # why it cannot be played


@dataclass(slots=True)
class Simulator:
    faults: list[FaultChoice]
    active: list[Fault]
    scenarios: list[ScenarioInfo]
    playback: Playback | None


class FaultBody(Body):
    kind: FaultKind
    target: Name | None = None
    amount: float | None = Field(None, allow_inf_nan=False)


class PlayBody(Body):
    scenario: Name


@cache
def _choices(runtime: Runtime) -> list[FaultChoice]:
    launch = runtime.launch()
    return available_faults(launch.profile, plumbing_of(launch))


@router.get("")
def simulator(backend: TheBackend) -> Simulator:  # in a thread, since the first call reads files
    """The faults and scenarios on offer, and those in effect."""
    scenarios = [
        ScenarioInfo(name, "", found)
        if isinstance(found, str)
        else ScenarioInfo(name, found.description, None)
        for name, found in backend.scenarios.by_name.items()
    ]
    active = SimLink(backend.runtime).active()
    return Simulator(_choices(backend.runtime), active, scenarios, backend.scenarios.playback)


async def _change(
    runtime: Runtime, core: Core, body: FaultBody, verb: str, apply: Callable[[SimLink, Fault], None]
) -> Reply:
    try:
        fault = resolve(Fault(body.kind, body.target, body.amount), _choices(runtime))
    except FaultError as error:
        return core.refuse(str(error))
    # The note comes first, so that no run holds a fault's effects without their cause.
    noted = await core.ask(Note(f"{verb} the simulated fault: {fault}"))
    if noted.outcome != "done":
        return core.refuse(f"it could not be journalled: {noted.reason}")
    apply(SimLink(runtime), fault)
    return DONE


@router.post("/inject", responses=NOT_DONE)
async def inject(backend: TheBackend, core: Core, body: FaultBody) -> Reply:
    return await _change(backend.runtime, core, body, "injected", SimLink.inject)


@router.post("/clear", responses=NOT_DONE)
async def clear(backend: TheBackend, core: Core, body: FaultBody) -> Reply:
    return await _change(backend.runtime, core, body, "cleared", SimLink.clear)


@router.post("/play", responses=NOT_DONE)
async def play(backend: TheBackend, core: Core, sender: Sender, body: PlayBody) -> Reply:
    """Start a scenario. Done means that it has started; `GET /api/sim` follows it."""
    refusal = backend.scenarios.start(body.scenario, sender)
    return core.refuse(refusal) if refusal else DONE


@router.post("/stop")
async def stop(backend: TheBackend) -> Reply:
    """The scenario gives no more commands. The stand stays as it is."""
    backend.scenarios.stop()
    return DONE
