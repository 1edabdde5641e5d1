"""The one gate in front of every route: a route needs an identity unless it is listed here."""

import ipaddress
import re
import socket
from abc import ABC, abstractmethod

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotfire.web.identity import sender_of
from hotfire.web.pages import sign_in_page

_PUBLIC = re.compile(r"/signin|/api/health|/openapi\.json|/assets/.*")
_DESCRIPTION = re.compile(r"/api/runs/[^/]+/description")
_HOST = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:]+))(?::(?P<port>[0-9]{1,5}))?")
_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def is_own_host(host: str) -> bool:
    """An address or this machine's name. Any other name could be a stranger's, made to point here."""
    parts = _HOST.fullmatch(host.lower())
    if not parts or int(parts["port"] or 0) > 65535:
        return False
    machine = socket.gethostname().lower()
    if parts["name"] in ("localhost", machine, machine.partition(".")[0] + ".local"):
        return True
    try:
        ipaddress.IPv6Address(parts["v6"]) if parts["v6"] else ipaddress.IPv4Address(parts["name"])
    except ValueError:
        return False
    return True


class _Gate(ABC):
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._admit(HTTPConnection(scope))
        if refusal and scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # before the handshake, this is a 403
        else:
            await (refusal or self._app)(scope, receive, send_with_headers)

    @abstractmethod
    def _admit(self, connection: HTTPConnection) -> Response | None:
        """Name the request's sender, if it has one, or return its refusal."""


class PublicGate(_Gate):
    """Of `hotfire view --public`. No origin is checked: a browser sends no other site's PUT unasked."""

    def _admit(self, connection: HTTPConnection) -> Response | None:
        method = connection.scope.get("method")
        if method in ("GET", "HEAD") or (
            method == "PUT" and _DESCRIPTION.fullmatch(connection.scope["path"])
        ):
            return None
        return JSONResponse({"detail": "a public viewer changes nothing but descriptions"}, 403)


class Gate(_Gate):
    def __init__(self, app: ASGIApp, token: str) -> None:
        super().__init__(app)
        self._token = token

    def _admit(self, connection: HTTPConnection) -> Response | None:
        host = connection.headers.get("host", "")
        if not is_own_host(host):
            return JSONResponse({"detail": "reach this server by its address or its own host name"}, 400)
        # The cookie is no defence here: a page from another port of this host counts as the same site.
        if connection.headers.get("origin") not in (None, f"http://{host}"):
            return JSONResponse({"detail": "pages of another origin may not use this server"}, 403)
        if sender := sender_of(connection, self._token):
            connection.state.sender = sender
            return None
        if _PUBLIC.fullmatch(connection.scope["path"]):
            return None
        if "text/html" in connection.headers.get("accept", ""):
            return sign_in_page(401)
        return JSONResponse(
            {"detail": "open the sign-in link, or send its token as 'Authorization: Bearer TOKEN'"},
            401,
            {"www-authenticate": "Bearer"},
        )
