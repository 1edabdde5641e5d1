"""The web process: `python -m hotfire.web.main NAME RUNTIME_FOLDER`."""

import asyncio
import contextlib
import gc
import socket
from collections.abc import Iterator
from pathlib import Path

import uvicorn

from hotfire.accounts.door import MEMORY_FILE
from hotfire.disk import write_whole
from hotfire.services.child import Child
from hotfire.web import attendance, checkout
from hotfire.web.app import create_app
from hotfire.web.backend import Backend
from hotfire.web.base import server_config
from hotfire.web.feed import Feed
from hotfire.web.identity import People
from hotfire.web.scenarios import Scenarios

_PULSE_S = 0.1


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals stay ignored: the console must outlast the abort chain that Ctrl-C may start."""
        yield


def _kept_tls(child: Child) -> tuple[str, str] | None:
    """A copy, so that this process can restart whatever has become of the files since they were checked."""
    if not child.launch.tls:
        return None
    kept = child.runtime.folder / "tls.pem"
    if not kept.exists():
        pem = b"\n".join(Path(name).read_bytes() for name in dict.fromkeys(child.launch.tls))
        write_whole(kept, pem, private=True)
    return str(kept), str(kept)


async def _serve(child: Child) -> None:
    launch = child.launch
    feed = Feed(launch.profile, launch.curves)
    backend = Backend(child.runtime, launch, feed, Scenarios(child.runtime, launch))
    people = People(Path(launch.data), launch.token, child.runtime.folder / MEMORY_FILE)
    tls = _kept_tls(child)
    app = create_app(backend, people, tls)
    server = _Server(server_config(app, tls))
    gc.freeze()  # or each full collection would hold up updates and Abort, to walk the libraries
    # A task that fails ends the process, so that the supervisor raises an alarm and starts a sound one.
    async with asyncio.TaskGroup() as tasks:
        serving = tasks.create_task(server.serve([socket.socket(fileno=launch.web_fd)]))
        following = tasks.create_task(feed.follow(child.ring(), child.runtime))
        checking = tasks.create_task(checkout.attend(app, backend, child.ring()))
        attending = tasks.create_task(attendance.attend(people, backend))
        while not serving.done():
            if server.started:
                child.pulse()
            server.should_exit = child.stand_has_stopped()
            await asyncio.wait([serving], timeout=_PULSE_S if server.started else 0.005)
        following.cancel()
        checking.cancel()
        attending.cancel()


if __name__ == "__main__":
    asyncio.run(_serve(Child()))
