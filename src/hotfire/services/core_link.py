"""Asking the running core for something, from another process."""

import secrets
import select
import socket
import time
from typing import Self

from msgspec import msgpack

from hotfire.journal.commands import Abort, Answer, Command, Request, Transition
from hotfire.journal.records import MS
from hotfire.profile.model import Profile
from hotfire.profile.names import fold
from hotfire.services.clock import now_ns
from hotfire.services.runtime import Runtime

MAX_MESSAGE_BYTES = 120 * 1024  # room for a whole set of calibrations
_answers = msgpack.Decoder(Answer)


def is_abort(command: Command, profile: Profile) -> bool:
    """Asking for an abort state by name is as urgent as an abort."""
    if not isinstance(command, Transition):
        return isinstance(command, Abort)
    return any(state.is_abort and fold(name) == fold(command.state) for name, state in profile.states.items())


class CoreLink:
    """One request at a time; a thread makes a link of its own."""

    def __init__(self, runtime: Runtime, wait_ms: int = 2500) -> None:
        self._requests, self._aborts = str(runtime.requests_socket), str(runtime.aborts_socket)
        self._wait_ns = wait_ms * MS
        self._name = secrets.token_hex(6)
        self._count = 0
        self._path = runtime.folder / f"client-{self._name}"
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2 * MAX_MESSAGE_BYTES)
        try:
            self._socket.bind(str(self._path))
        except OSError:
            self._socket.close()
            raise
        self._poll = select.poll()
        self._poll.register(self._socket, select.POLLIN)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()
        self._path.unlink(missing_ok=True)

    def ask(
        self,
        sender: str,
        command: Command,
        issued_ns: int | None = None,
        operator: str | None = None,
        urgent: bool = False,
    ) -> Answer:
        """Send a command and wait for its answer. An abort, or what is `urgent`, passes the queue."""
        start_ns = now_ns()
        self._count += 1
        request = Request(
            f"{self._name}-{self._count}", sender, min(issued_ns or start_ns, start_ns), command, operator
        )
        message = msgpack.encode(request)
        if len(message) > MAX_MESSAGE_BYTES:
            return Answer(request.id, "refused", f"the command is over {MAX_MESSAGE_BYTES} bytes", "other")
        path = self._aborts if urgent or isinstance(command, Abort) else self._requests
        try:
            self._send(message, path, start_ns + self._wait_ns)
        except OSError as error:
            return Answer(request.id, "refused", f"the core cannot be reached: {error}", "other")
        return self._answer_to(request.id, start_ns + self._wait_ns)

    def _send(self, message: bytes, path: str, until_ns: int) -> None:
        while True:
            try:
                self._socket.sendto(message, path)
                return
            except BlockingIOError:  # the core's queue is full
                if now_ns() > until_ns:
                    raise
                time.sleep(0.001)

    def _answer_to(self, request_id: str, until_ns: int) -> Answer:
        while self._poll.poll(max(0, until_ns - now_ns()) / MS):
            answer = _answers.decode(self._socket.recv(MAX_MESSAGE_BYTES))
            if answer.id == request_id:
                return answer
        return Answer(request_id, "unknown", "the core did not answer; see the stand's state")
