"""Who a request is from, by the accounts as they are at that moment."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from starlette.requests import HTTPConnection

from hotfire.accounts.attempts import Attempts
from hotfire.accounts.book import AccountError, Book
from hotfire.accounts.door import Door, Identity
from hotfire.accounts.news import News
from hotfire.accounts.store import Store
from hotfire.services.clock import now_ns

_PATIENCE_S = 0.5  # with a disk that hangs; an abort may be waiting
_reader = ThreadPoolExecutor(1, "accounts")


def is_secure(connection: HTTPConnection) -> bool:
    return connection.scope["scheme"] in ("https", "wss")


def cookie_name(connection: HTTPConnection) -> str:
    """Browsers share cookies between the ports of a host, so each server's has its port in its name."""
    return f"hotfire-{connection.url.port or (443 if is_secure(connection) else 80)}"


def address_of(connection: HTTPConnection) -> str:
    return connection.client.host if connection.client else "an unknown address"


@dataclass(frozen=True, eq=False)
class Visit:
    """An open WebSocket."""

    connection: HTTPConnection
    identity: Identity
    end: Callable[[], None]


class People:
    def __init__(self, data: Path, secret: str, memory_file: Path | None = None) -> None:
        self.door = Door(secret, memory_file)
        self.attempts = Attempts()
        self.news = News()
        self.visits: set[Visit] = set()
        self.leaving: dict[str, int] = {}  # who is to lose control, and since when
        self.problem: str | None = None  # why the store cannot be read
        self._store = Store(data)
        self._stamp: tuple[int, ...] | None = None
        self._reading: asyncio.Task[None] | None = None
        self._give_up_s = 0.0

    def identify(self, connection: HTTPConnection) -> Identity | None:
        scheme, _, given = connection.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.door.by_token(given.strip())
        return self.door.by_cookie(connection.cookies.get(cookie_name(connection), ""))

    async def refresh(self, again: bool = False) -> None:
        """Take in any change to the store. As a rule that costs one `stat`, which the kernel has cached."""
        has_changed = self._store.stamp() != self._stamp
        if not self._reading and (again or has_changed):
            self._reading = asyncio.create_task(self._read())
            self._give_up_s = time.monotonic() + (_PATIENCE_S if has_changed else 0)
        if self._reading:
            # With nothing read yet, giving up would only tell everyone that they are signed out.
            patience_s = max(0, self._give_up_s - time.monotonic()) if self.door.knows_anyone else None
            await asyncio.wait([self._reading], timeout=patience_s)

    async def _read(self) -> None:
        try:
            while True:
                self._stamp = self._store.stamp()
                try:
                    self._adopt(await asyncio.get_running_loop().run_in_executor(_reader, self._store.read))
                except AccountError as error:
                    self.problem = str(error)
                if self._store.stamp() == self._stamp:
                    return
        finally:
            self._reading = None

    def _adopt(self, book: Book | None) -> None:
        if book is None and self.door.book.accounts:
            raise AccountError(f"{self._store.file} has gone. Put it back, or make the accounts again")
        self.problem = None
        operators = self.door.operators
        for name, change in self.door.adopt(book or self.door.book).items():
            self.news.lines.append((name, change))
            if name in operators:
                self.leaving[name] = now_ns()
        self._end_visits()

    def sign_out(self, name: str, session: str) -> None:
        self.door.sign_out(name, session)
        self.news.tell(name, "signed out")
        self._end_visits()
        if all(visit.identity.name != name for visit in self.visits):
            self.leaving[name] = now_ns()

    @contextmanager
    def visiting(self, visit: Visit) -> Iterator[None]:
        self.visits.add(visit)
        try:
            yield
        finally:
            self.visits.discard(visit)

    def _end_visits(self) -> None:
        for visit in [each for each in self.visits if self.identify(each.connection) != each.identity]:
            self.visits.remove(visit)
            visit.end()
