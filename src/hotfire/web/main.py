"""The web process: `python -m hotfire.web.main NAME RUNTIME_FOLDER`."""

import asyncio
import contextlib
import socket
import time
from collections.abc import Iterator

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from hotfire.services.child import Child
from hotfire.web.app import create_app
from hotfire.web.backend import Backend
from hotfire.web.feed import Feed
from hotfire.web.scenarios import Scenarios

MAX_CONNECTIONS = 128  # besides the WebSockets
_PULSE_S = 0.1


class _Connection(H11Protocol):
    """The oldest gives way at the limit. Refusing the newest, as uvicorn would, could refuse an abort."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self.opened_s = time.monotonic()
        super().connection_made(transport)
        others = [c for c in self.connections if isinstance(c, _Connection) and not c.transport.is_closing()]
        if len(others) > MAX_CONNECTIONS:
            min(others, key=lambda connection: connection.opened_s).transport.abort()


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals stay ignored: the console must outlast the abort chain that Ctrl-C may start."""
        yield


async def _serve(child: Child) -> None:
    launch = child.launch
    feed = Feed(launch.profile, launch.curves)
    config = uvicorn.Config(
        create_app(Backend(child.runtime, launch, feed, Scenarios(child.runtime, launch))),
        http=_Connection,
        lifespan="off",
        log_level="error",
        access_log=False,  # it would hold the sign-in link
        proxy_headers=False,
        server_header=False,
        ws_max_size=1024,
        timeout_graceful_shutdown=1,
    )
    server = _Server(config)
    # A task that fails ends the process, so that the supervisor raises an alarm and starts a sound one.
    async with asyncio.TaskGroup() as tasks:
        serving = tasks.create_task(server.serve([socket.socket(fileno=launch.web_fd)]))
        following = tasks.create_task(feed.follow(child.ring(), child.runtime))
        while not serving.done():
            if server.started:
                child.pulse()
            server.should_exit = child.stand_has_stopped()
            await asyncio.wait([serving], timeout=_PULSE_S if server.started else 0.005)
        following.cancel()


if __name__ == "__main__":
    asyncio.run(_serve(Child()))
