"""The WebSocket: status, event lines and samples."""

import asyncio

import msgspec
from fastapi import APIRouter, HTTPException, WebSocket, WebSocketDisconnect

from hotfire.journal.records import SECOND
from hotfire.services.clock import now_ns
from hotfire.web.backend import TheBackend
from hotfire.web.feed import Feed
from hotfire.web.messages import Update
from hotfire.web.outbox import Outbox
from hotfire.web.statuses import explained

MAX_SOCKETS = 32
KEPT_FOR_OPERATORS = 8  # so that viewers' pages cannot leave an operator blind
MAX_MESSAGES_PER_S = 1000  # from one console, which only answers updates
_POLICY_VIOLATION, _TRY_AGAIN_LATER = 1008, 1013
_NOT_A_SOCKET = explained({426: "The request was plain HTTP"})

router = APIRouter()


@router.get("/api/live", response_description="Each of its messages", responses=_NOT_A_SOCKET)
async def describe_live() -> Update:
    """A WebSocket. Answer each message with any short text: only two are sent ahead."""
    raise HTTPException(426, "this is a WebSocket", {"upgrade": "websocket"})


@router.websocket("/api/live")
async def live(socket: WebSocket, backend: TheBackend) -> None:
    await socket.accept()
    limit = MAX_SOCKETS - (0 if socket.state.identity.role == "operator" else KEPT_FOR_OPERATORS)
    if len(backend.feed.outboxes) >= limit:
        await socket.close(_TRY_AGAIN_LATER, f"{limit} consoles are open already")
        return
    with backend.feed.outbox() as outbox:
        try:
            async with asyncio.TaskGroup() as tasks:
                sending = tasks.create_task(_send(socket, backend.feed, outbox))
                is_flooding = await _take_answers(socket, outbox)
                sending.cancel()
            if is_flooding:
                await socket.close(_POLICY_VIOLATION, f"over {MAX_MESSAGES_PER_S} messages in a second")
        except* WebSocketDisconnect:
            pass


async def _take_answers(socket: WebSocket, outbox: Outbox) -> bool:
    """Until the socket closes, or with True once they come so fast that they would hold up commands."""
    second, count = 0, 0
    while (await socket.receive())["type"] == "websocket.receive":
        outbox.pace.answered(time_ns := now_ns())
        count = count + 1 if time_ns // SECOND == second else 1
        second = time_ns // SECOND
        if count > MAX_MESSAGES_PER_S:
            return True
    return False


async def _send(socket: WebSocket, feed: Feed, outbox: Outbox) -> None:
    while True:
        await outbox.ready.wait()
        outbox.ready.clear()
        if outbox.pace.allows(now_ns()):
            await socket.send_text(msgspec.json.encode(outbox.take(feed.status, now_ns())).decode())
