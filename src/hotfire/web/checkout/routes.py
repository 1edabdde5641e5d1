"""Checkout: the sheet, checklists, trends, and checks of the recording. The run keeps each result."""

import asyncio
import mmap
import traceback
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response

from hotfire.checkout.orders import FlowOrder, LeakOrder
from hotfire.checkout.results import CheckResult, Entry, Mark
from hotfire.checkout.watch import Approach
from hotfire.profile.checklists import Checklist
from hotfire.profile.findings import show
from hotfire.runs.checkout.kept import MAX_ENTRIES, read_kept
from hotfire.services.clock import now_ns
from hotfire.services.frozen import frozen_profile
from hotfire.web.backend import Backend, Sender, TheBackend
from hotfire.web.checkout.desk import Desk
from hotfire.web.checkout.messages import (
    ChecklistBody,
    ChecklistLine,
    ChecklistProgress,
    Checkout,
    FlowBody,
    LeakBody,
    Listed,
    Tick,
    TickBody,
    TimingBody,
)
from hotfire.web.commands import DONE, NOT_DONE, Core, Name, Reply

_STEP_S = 0.5  # as often as a page asks
_RETRY_S = 5
_MOST_LISTED = 200
_SILENT = "the stand's readings are not coming through"


async def attend(app: FastAPI, backend: Backend, ring: mmap.mmap) -> None:
    """Runs for as long as the web process does. No failure here may end that, since it carries Abort."""
    run, desk = backend.launch.run, None
    while True:
        try:
            if desk is None:
                loaded = await asyncio.to_thread(frozen_profile, run)
                if loaded.profile is None:
                    frozen_profile.cache_clear()
                    raise OSError(f"the checkout cannot read the profile in {run}")
                kept = await asyncio.to_thread(read_kept, Path(run))
                app.state.checkout = desk = Desk(backend, app.state.viewer.folders, ring, loaded, kept)
            await desk.step()
        except Exception:
            traceback.print_exc()
            await asyncio.sleep(_RETRY_S)
        await asyncio.sleep(_STEP_S)


async def _desk(request: Request) -> Desk:
    desk: Desk | None = getattr(request.app.state, "checkout", None)
    if desk is None:
        raise HTTPException(503, "the checkout has not read the run's profile yet")
    return desk


async def _desk_with_room(desk: Annotated[Desk, Depends(_desk)]) -> Desk:
    if desk.ledger.is_full:
        raise HTTPException(409, f"a run keeps at most {MAX_ENTRIES} results and ticks")
    return desk


TheDesk = Annotated[Desk, Depends(_desk)]
DeskWithRoom = Annotated[Desk, Depends(_desk_with_room)]

router = APIRouter(prefix="/api/checkout")


def _json(content: object) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")


@router.get("/approach")
async def approach(request: Request) -> Approach:
    """Whether it is safe to approach. It holds for its `time_ns`, and no longer."""
    desk: Desk | None = getattr(request.app.state, "checkout", None)
    picture = desk.picture if desk else None
    return picture.approach if picture else Approach(now_ns(), "unknown", _SILENT)


@router.get("", response_model=Checkout)
async def checkout(desk: TheDesk) -> Response:
    results = [
        Listed(entry.number, entry.by, entry.time_ns, r.kind, r.title, r.verdict, r.summary)
        for entry in reversed(desk.ledger.entries)
        if (r := entry.result)
    ][:_MOST_LISTED]
    if picture := desk.picture:
        return _json(
            Checkout(picture.trends, picture.stays, picture.moved_ns, results, desk.work, desk.ledger.problem)
        )
    return _json(Checkout([], [], None, results, desk.work, _SILENT))


@router.get("/results/{number}", response_model=Entry)
async def result(desk: TheDesk, number: int) -> Response:
    for entry in desk.ledger.entries:
        if entry.number == number:
            return _json(entry)
    raise HTTPException(404, f"this run has no result {number}")


async def _live_sheet(desk: Desk) -> CheckResult:
    if found := await desk.sheet():
        return found
    raise HTTPException(503, _SILENT)


@router.get("/sheet", response_model=CheckResult)
async def live_sheet(desk: TheDesk) -> Response:
    return _json(await _live_sheet(desk))


async def _keep(desk: Desk, by: str, what: CheckResult | Mark) -> Reply:
    desk.ledger.add(by, now_ns(), what)
    return DONE if await desk.ledger.saved() else Reply("done", "it is not on the disk yet", None)


@router.post("/sheet")
async def keep_sheet(desk: DeskWithRoom, sender: Sender) -> Reply:
    """Keep the sheet as it stands, whatever its verdict."""
    return await _keep(desk, sender, await _live_sheet(desk))


def _checklist(desk: Desk, file: str) -> Checklist:
    for checklist in desk.checks.checklists:
        if checklist.file == file:
            return checklist
    raise HTTPException(404, f"the profile has no checklist {show(file)}")


@router.get("/checklists")
async def checklists(desk: TheDesk) -> list[ChecklistProgress]:
    ticks = desk.ledger.ticks
    return [
        ChecklistProgress(c.file, c.title, len(c.items), len(ticks.get(c.file, ())), c.file in ticks)
        for c in desk.checks.checklists
    ]


@router.get("/checklist", response_model=list[ChecklistLine])
async def checklist(desk: TheDesk, file: Name) -> Response:
    blocks, picture = _checklist(desk, file).blocks, desk.picture
    outcomes = picture.outcomes[file] if picture else {}
    ticks = {
        line: Tick(entry.by, entry.time_ns, entry.mark.action, entry.mark.readings)
        for line, entry in desk.ledger.ticks.get(file, {}).items()
        if entry.mark
    }
    return _json(
        [
            ChecklistLine(
                b.kind, b.line, b.text, b.depth, b.condition, outcomes.get(b.line), ticks.get(b.line)
            )
            for b in blocks
        ]
    )


@router.post("/checklist/start")
async def start_checklist(desk: DeskWithRoom, sender: Sender, body: ChecklistBody) -> Reply:
    """Clear its ticks, and let its conditions tick. The run keeps the earlier ones."""
    found = _checklist(desk, body.file)
    return await _keep(desk, sender, Mark(found.file, found.title, "started", len(found.items)))


@router.post("/checklist/tick", responses=NOT_DONE)
async def tick(desk: DeskWithRoom, core: Core, sender: Sender, body: TickBody) -> Reply:
    """Ticking an item that has a condition waives the condition."""
    found = _checklist(desk, body.file)
    item = next((item for item in found.items if item.line == body.line), None)
    if item is None:
        return core.refuse(f"{found.file} has no item on line {body.line}")
    if body.on == (item.line in desk.ledger.ticks.get(found.file, ())):
        return DONE
    outcome = desk.picture.outcomes[found.file].get(item.line) if desk.picture else None
    action: Literal["ticked", "waived", "unticked"] = "ticked" if item.condition is None else "waived"
    action, readings = action if body.on else "unticked", outcome.readings if outcome else ""
    mark = Mark(found.file, found.title, action, len(found.items), item.line, item.text, readings)
    return await _keep(desk, sender, mark)


def _order(desk: Desk, core: Core, by: str, kind: str, *arguments: object) -> Reply:
    if desk.work and not desk.work.problem:
        return core.refuse("another check is being worked out; try again in a moment")
    desk.order(by, kind, *arguments)
    return DONE


@router.post("/leak", responses=NOT_DONE)
async def leak(desk: DeskWithRoom, core: Core, sender: Sender, body: LeakBody) -> Reply:
    """Judge the recording's last seconds. Like the next two, the result follows in `GET /api/checkout`."""
    pressures = desk.checks.pressures
    if unknown := [name for name in body.sensors if name not in pressures]:
        return core.refuse(f"there is no pressure {show(unknown[0])}")
    limits = {name: pressures[name].leak_psi_min for name in body.sensors}
    order = LeakOrder(limits, desk.checks.keys.approach_psi, desk.plumbing, desk.checks.can_freeze)
    return _order(desk, core, sender, "leak", body.span_s, order)


@router.post("/valves", responses=NOT_DONE)
async def valves(desk: DeskWithRoom, core: Core, sender: Sender, body: TimingBody) -> Reply:
    """Time every valve's moves."""
    return _order(desk, core, sender, "valves", body.span_s)


@router.post("/flow", responses=NOT_DONE)
async def flow(desk: DeskWithRoom, backend: TheBackend, core: Core, sender: Sender, body: FlowBody) -> Reply:
    """CdA and Re of a flow that has run, given the mass that was caught."""
    for tap in filter(None, (body.upstream, body.downstream)):
        if tap not in desk.checks.pressures:
            return core.refuse(f"there is no pressure {show(tap)}")
    if body.upstream == body.downstream:
        return core.refuse("the two taps must differ")
    if body.valve not in backend.launch.profile.valves:
        return core.refuse(f"there is no valve {show(body.valve)}")
    return _order(desk, core, sender, "flow", FlowOrder(**body.model_dump()))
