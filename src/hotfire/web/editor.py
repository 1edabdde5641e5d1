"""The profile editor: one shared draft, and applying it as a new run."""

import asyncio
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

from hotfire.editor.edits import Edit
from hotfire.journal.records import SECOND
from hotfire.profile.folder import MAX_FILE_BYTES
from hotfire.services.apply_link import ORDER_LASTS_NS, ApplyLink, Order
from hotfire.services.clock import now_ns
from hotfire.web.backend import Backend, Sender, TheBackend
from hotfire.web.commands import DONE, HTTP_STATUS, NOT_DONE, Body, Core, Reply
from hotfire.web.editor_messages import DraftView
from hotfire.web.statuses import OF_A_WORKER
from hotfire.web.viewer.jobs import Folders, Job, JobError
from hotfire.web.viewer.pool import Pool

_JOBS = "hotfire.web.editor_jobs"
_APPLYING = "the draft is being applied"
_LOOK_S = 0.02

_Digest = Annotated[str, Field(max_length=64)]
# One worker, so that edits are made one after another.
_worker = Pool("edits", size=1, queue=16, limit_s=60, reuse=True, preload=_JOBS)


class EditBody(Body):
    revision: _Digest = Field(description="Of the draft as the sender last saw it")
    edit: Edit


class ApplyBody(Body):
    revision: _Digest
    digest: _Digest


router = APIRouter(prefix="/api/profile")


async def _in_worker(backend: Backend, function: str, *arguments: object) -> Response:
    data = Path(backend.launch.data)
    job = Job(f"{_JOBS}.{function}", Folders(data, data), (backend.launch.source, *arguments))
    return Response(await _worker.do(job), media_type="application/json")


@router.get("/draft", response_model=DraftView, responses=OF_A_WORKER)
async def read_draft(backend: TheBackend) -> Response:
    """The profile's folder with the draft's changes, checked, and how it differs from what is running."""
    return await _in_worker(backend, "view", backend.launch.run, backend.launch.calibration)


@router.get("/revision", response_model=str, responses=OF_A_WORKER)
async def read_revision(backend: TheBackend) -> Response:
    """It differs once the draft or the profile's folder does."""
    return await _in_worker(backend, "revision")


@router.post("/draft", response_model=DraftView, responses=OF_A_WORKER, max_body_size=4 * MAX_FILE_BYTES)
async def edit_draft(backend: TheBackend, sender: Sender, body: EditBody) -> Response:
    """Any operator may edit. An edit of something that has changed meanwhile is refused."""
    if ApplyLink(backend.runtime).open_order():
        raise JobError(409, _APPLYING)
    launch = backend.launch
    return await _in_worker(backend, "edit", launch.run, launch.calibration, body.edit, body.revision, sender)


@router.post("/apply", responses=NOT_DONE)
async def apply_draft(
    backend: TheBackend, core: Core, sender: Sender, body: ApplyBody, response: Response
) -> Reply:
    """End this run and begin one on the draft. It needs control, and the stand at rest in its boot state."""
    link, order = ApplyLink(backend.runtime), Order(now_ns(), sender, body.revision, body.digest)
    if link.open_order():
        return core.refuse(_APPLYING)
    link.place(order)
    while now_ns() < order.issued_ns + ORDER_LASTS_NS + 5 * SECOND:
        if (verdict := link.verdict()) and verdict.issued_ns == order.issued_ns:
            return core.refuse(verdict.refusal) if verdict.refusal else DONE
        await asyncio.sleep(_LOOK_S)
    response.status_code = HTTP_STATUS["unknown"]
    return Reply("unknown", "the server has not said whether it applied the draft", None)
