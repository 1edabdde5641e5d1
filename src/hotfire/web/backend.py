"""What the routes work with."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from hotfire.services.runtime import Launch, Runtime
from hotfire.web.feed import Feed
from hotfire.web.scenarios import Scenarios


@dataclass(frozen=True)
class Backend:
    runtime: Runtime
    launch: Launch
    feed: Feed
    scenarios: Scenarios


# Dependencies are coroutines because FastAPI runs plain functions in a pool of threads, which may be busy.
async def _backend(connection: HTTPConnection) -> Backend:
    backend: Backend = connection.app.state.backend
    return backend


async def _sender(connection: HTTPConnection) -> str:
    name: str = connection.state.identity.name
    return name


TheBackend = Annotated[Backend, Depends(_backend)]
Sender = Annotated[str, Depends(_sender)]
