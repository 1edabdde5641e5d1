"""The one gate in front of every route. Anyone who is signed in may read, and only operators change."""

import asyncio
import contextlib
import ipaddress
import re
import socket
from collections.abc import Collection
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotfire.accounts.door import Identity
from hotfire.web.identity import People, Visit, address_of, is_secure
from hotfire.web.pages import sign_in_page

_PUBLIC = re.compile(r"(GET|HEAD) (/signin|/api/health|/openapi\.json|/assets/.*)|POST /signin")
_FOR_VIEWERS = re.compile(r"(GET|HEAD|WebSocket) .*|POST /signin|POST /api/signout", re.DOTALL)
_FOR_THE_PUBLIC = re.compile(r"(GET|HEAD) .*|PUT /api/runs/[^/]+/description", re.DOTALL)
_POLICY_VIOLATION = 1008
_HOST = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:]+))(?::(?P<port>[0-9]{1,5}))?")
_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def is_own_host(host: str, certified: Collection[str]) -> bool:
    """An address, or a name of this machine or its certificate. Another could be made to point here."""
    parts = _HOST.fullmatch(host.lower())
    if not parts or int(parts["port"] or 0) > 65535:
        return False
    machine, name = socket.gethostname().lower(), parts["name"] or ""
    if name in ("localhost", machine, machine.partition(".")[0] + ".local", *certified):
        return True
    if f"*.{name.partition('.')[2]}" in certified:
        return True
    try:
        ipaddress.IPv6Address(parts["v6"]) if parts["v6"] else ipaddress.IPv4Address(name)
    except ValueError:
        return False
    return True


def _wish(scope: Scope) -> str:
    return f"{scope.get('method', 'WebSocket')} {scope['path']}"


def _with_headers(send: Send) -> Send:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in _HEADERS.items():
                headers.setdefault(name, value)
        await send(message)

    return send_with_headers


async def _refuse(refusal: Response, scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close"})  # before the handshake, this is a 403
    else:
        await refusal(scope, receive, _with_headers(send))


class PublicGate:
    """Of `hotfire view --public`. No origin is checked: a browser sends no other site's PUT unasked."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if _FOR_THE_PUBLIC.fullmatch(_wish(scope)):
            await self._app(scope, receive, _with_headers(send))
        else:
            refusal = JSONResponse({"detail": "a public viewer changes nothing but descriptions"}, 403)
            await _refuse(refusal, scope, receive, send)


class Gate:
    def __init__(self, app: ASGIApp, people: People, certified: Collection[str]) -> None:
        self._app, self._people, self._certified = app, people, certified

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        if not is_own_host(connection.headers.get("host", ""), self._certified):
            refusal = self._refusal(connection, None, 400, "reach this server by its address or its own name")
            await _refuse(refusal, scope, receive, send)
            return
        await self._people.refresh()
        identity = connection.state.identity = self._people.identify(connection)
        if objection := self._objection(connection, identity):
            await _refuse(self._refusal(connection, identity, *objection), scope, receive, send)
        elif identity and scope["type"] == "websocket":
            await self._visit(connection, identity, receive, send)
        else:
            await self._app(scope, self._while_admitted(connection, receive), _with_headers(send))

    def _objection(self, connection: HTTPConnection, identity: Identity | None) -> tuple[int, str] | None:
        wish = _wish(connection.scope)
        own_origin = f"{'https' if is_secure(connection) else 'http'}://{connection.headers['host']}"
        # The cookie is no defence here: a page from another port of this host counts as the same site.
        if connection.headers.get("origin") not in (None, own_origin):
            return 403, "pages of another origin may not use this server"
        if identity is None:
            advice = "sign in, or send a token as 'Authorization: Bearer TOKEN'"
            return None if _PUBLIC.fullmatch(wish) else (401, advice)
        if identity.role == "operator" or _FOR_VIEWERS.fullmatch(wish):
            return None
        return 403, "a viewer may not change anything"

    def _refusal(
        self, connection: HTTPConnection, identity: Identity | None, status: int, why: str
    ) -> Response:
        if not _FOR_VIEWERS.fullmatch(wish := _wish(connection.scope)):
            cause = "not signed in" if status == 401 else why
            text = f"was refused {quote(wish[:60], safe='/ ')} from {address_of(connection)} ({cause})"
            self._people.news.tell(identity.name if identity else None, text)
        if status != 401:
            return JSONResponse({"detail": why}, status)
        if "text/html" in connection.headers.get("accept", ""):
            return sign_in_page(401)
        way = "link" if self._people.door.link_works else "password"
        return JSONResponse({"detail": why, "sign_in": way}, 401, {"www-authenticate": "Bearer"})

    def _while_admitted(self, connection: HTTPConnection, receive: Receive) -> Receive:
        """A command whose body is held back must not outlast its sender's right to give it."""

        async def checked() -> Message:
            message = await receive()
            await self._people.refresh()
            ended = self._objection(connection, self._people.identify(connection))
            return {"type": "http.disconnect"} if ended else message

        return checked

    async def _visit(
        self, connection: HTTPConnection, identity: Identity, receive: Receive, send: Send
    ) -> None:
        try:
            async with asyncio.timeout(None) as stay:
                with self._people.visiting(Visit(connection, identity, lambda: stay.reschedule(0))):
                    await self._app(connection.scope, receive, send)
        except TimeoutError:
            if not stay.expired():
                raise
            closing = {
                "type": "websocket.close",
                "code": _POLICY_VIOLATION,
                "reason": "your access has changed",
            }
            with contextlib.suppress(OSError, RuntimeError):  # it has closed meanwhile
                await send(closing)
