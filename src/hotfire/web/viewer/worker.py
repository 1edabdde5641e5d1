"""A worker process. Its standard input is a socket to its parent, and it ends when that closes."""

import os
import pickle
import queue
import signal
import socket
import sys
import threading
import time
import traceback
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import NoReturn

import msgspec

from hotfire.runs.location import ArchiveError
from hotfire.runs.store import RunError
from hotfire.web.viewer.jobs import HEADER, Frame, Job, JobError

_TIDY_UP_S = 2


def _listen(parent: socket.socket, jobs: queue.SimpleQueue[Job]) -> None:
    """In a thread, so that even a job that hangs ends. One that can first removes its scratch files."""
    try:
        with parent.makefile("rb") as incoming:
            while True:
                jobs.put(pickle.load(incoming))
    finally:
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_TIDY_UP_S)
        os._exit(0)


def _end(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, lambda *_: None)  # a second one would cut the tidying short
    raise SystemExit


def _module(name: str) -> ModuleType:
    """One of this package's, unless its whole name is given."""
    return import_module(name if "." in name else f"hotfire.web.viewer.{name}")


def _do(job: Job, parent: socket.socket) -> None:
    def send(kind: int, content: bytes) -> None:
        try:
            parent.sendall(HEADER.pack(kind, len(content)) + content)
        except OSError:
            _end()

    try:
        module, name = job.function.rsplit(".", 1)
        function = getattr(_module(module), name)
        parts = [lambda part: send(Frame.PART, part)] if job.in_parts else []
        result = function(job.folders, *parts, *job.arguments)
        send(Frame.DONE, result if isinstance(result, bytes) else msgspec.json.encode(result))
    except (JobError, RunError) as error:
        send(error.status if isinstance(error, JobError) else 400, str(error).encode(errors="replace"))
    except ArchiveError as error:
        send(502, str(error).encode(errors="replace"))
    except Exception as error:
        traceback.print_exc()
        send(500, f"the viewer failed: {error!r}".encode(errors="replace"))


def main() -> None:
    parent = socket.socket(fileno=0)
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    with suppress(SystemExit):
        signal.signal(signal.SIGTERM, _end)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})  # the supervisor blocks it
        threading.Thread(target=_listen, args=(parent, jobs), daemon=True).start()
        for module in sys.argv[1:]:
            _module(module)
        while True:
            _do(jobs.get(), parent)
    os._exit(0)


if __name__ == "__main__":
    main()
