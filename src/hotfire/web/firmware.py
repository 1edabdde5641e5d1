"""Firmware updates. An image is handed in first, so that the order itself is small and has a deadline."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Request
from pydantic import Field

from hotfire.journal.commands import CancelFlash, Flash
from hotfire.services.flash_link import FlashLink, ImageInfo, UpdatePort
from hotfire.web.backend import TheBackend
from hotfire.web.commands import NOT_DONE, Core, Issued, Name, Reply
from hotfire.web.statuses import explained
from hotfire.web.waiting import CrowdedError, Threads
from hotfire.wire.firmware import MAX_IMAGE_BYTES, ImageError

router = APIRouter(prefix="/api/firmware")

_checker = Threads(1, "images")
_BINARY = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


class FlashBody(Issued):
    digest: str = Field(pattern="^[0-9a-f]{64}$", description="Of an image that was handed in")
    boards: list[Annotated[int, Field(ge=0, lt=2**31)]] = Field(max_length=254)
    confirmed: list[Name] = Field([], description="The valves that will open: each board's `flash_opens`")
    power_cycle: bool = Field(False, description="For two-task actuators")


@router.post(
    "/image",
    max_body_size=MAX_IMAGE_BYTES,
    openapi_extra={"requestBody": _BINARY},
    responses=explained({422: "It is not a whole image", 429: "Too many images wait to be checked"}),
)
async def hand_in(backend: TheBackend, request: Request) -> ImageInfo:
    """Check an image, and keep it ready. The server keeps the last four."""
    link, data = FlashLink(backend.runtime), await request.body()
    try:
        return await _checker.run(link.hand_in, data)
    except CrowdedError as error:
        raise HTTPException(429, str(error)) from None
    except ImageError as error:
        raise HTTPException(422, str(error)) from None


@router.post("/flash", responses=NOT_DONE)
async def flash(backend: TheBackend, core: Core, body: FlashBody) -> Reply:
    """Done means that it has begun. Its progress and result are in the status, as `flash`."""
    if not FlashLink(backend.runtime).path_of(body.digest).exists():
        return core.refuse("the server does not have that image; hand it in again")
    order = Flash(tuple(body.boards), body.digest, tuple(body.confirmed), body.power_cycle)
    return await core.ask(order, body.issued_ns)


@router.post("/cancel", responses=NOT_DONE)
async def cancel(core: Core, body: Issued | None = None) -> Reply:
    return await core.ask(CancelFlash(), body.issued_ns if body else None)


@router.get("/port")
async def port(backend: TheBackend) -> UpdatePort | None:
    """Where `OTA_FLASH` is served, on loopback. Null in the server's first seconds."""
    return FlashLink(backend.runtime).port()
