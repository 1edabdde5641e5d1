"""Requests to one server. Each is sent once, on a connection of its own."""

import re
import ssl
from os import PathLike
from typing import Any

import httpx
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from hotfire.client.errors import AccessError, LinkError, RefusedError, StandError, UnknownOutcomeError

PATIENCE_S = 8  # longer than the server waits for its core or its calibrator
_MAX_UPDATE_BYTES = 16 * 1024 * 1024


class Link:
    def __init__(self, url: str, token: str, ca: str | PathLike[str] | None) -> None:
        try:
            address = httpx.URL(url.strip())
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise ValueError("the URL must be like http://127.0.0.1:3000")
        if not re.fullmatch(r"[!-~]+", token := token.strip()):
            raise AccessError("that is not a token; make one with `hotfire user token create`")
        if ca and address.scheme == "http":
            raise ValueError("`ca` needs an https:// URL")
        self.url = f"{address.scheme}://{address.netloc.decode()}"
        self._headers = {"authorization": f"Bearer {token}"}
        self._tls = ssl.create_default_context(cafile=ca) if address.scheme == "https" else None
        self._http = httpx.Client(
            base_url=self.url,
            headers=self._headers,
            verify=self._tls or True,
            timeout=PATIENCE_S,
            trust_env=False,  # a proxy would see the token, and might repeat a command
            # A kept connection may be closed just as it is used, and an abort lost with it.
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, query: dict[str, Any]) -> Any:
        try:
            response = self._http.get(_own(path), params=query or None)
        except httpx.TransportError as error:
            raise LinkError(f"no answer from {self.url}: {error}") from error
        return _content(response, LinkError)

    def post(self, path: str, body: dict[str, Any] | None) -> Any:
        try:
            response = self._http.post(_own(path), json=body)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise LinkError(f"not sent, since {self.url} cannot be reached: {error}") from error
        except httpx.TransportError as error:
            raise UnknownOutcomeError(
                f"no answer from {self.url} ({error}); see the stand's state"
            ) from error
        return _content(response, UnknownOutcomeError)

    def open_socket(self, path: str) -> ClientConnection:
        try:
            return connect(
                self.url.replace("http", "ws", 1) + path,
                additional_headers=self._headers,
                ssl=self._tls,
                proxy=None,
                open_timeout=PATIENCE_S,
                close_timeout=1,
                max_size=_MAX_UPDATE_BYTES,
            )
        except (OSError, WebSocketException) as error:
            raise LinkError(f"cannot stream from {self.url}: {error}") from error


def _own(path: str) -> str:
    """A whole URL would take the token to another server."""
    if not path.startswith("/api/"):
        raise ValueError(f"a path starts with /api/, unlike {path!r}")
    return path


def _content(response: httpx.Response, on_failure: type[StandError]) -> Any:
    is_json = response.headers.get("content-type") == "application/json" and response.content
    content = response.json() if is_json else response.text
    if response.is_success:
        return content
    told = content if isinstance(content, dict) else {}
    reason = told.get("reason") or told.get("detail") or f"{response.status_code} {response.reason_phrase}"
    if isinstance(reason, list):
        reason = "; ".join(f"{problem['loc'][-1]}: {problem['msg']}" for problem in reason)
    if response.status_code == 401:
        raise AccessError("the server does not know this token; see `hotfire user token`")
    if response.status_code == 403:
        raise AccessError(reason)
    raise RefusedError(reason, told.get("refusal")) if response.is_client_error else on_failure(reason)
