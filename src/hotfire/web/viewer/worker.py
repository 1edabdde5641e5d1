"""A worker process. Its standard input is a socket to its parent, and it ends when that closes."""

import os
import pickle
import queue
import signal
import socket
import threading
import traceback
from importlib import import_module

import msgspec

from hotfire.runs.store import RunError
from hotfire.web.viewer.jobs import HEADER, Frame, Job, JobError


def _listen(parent: socket.socket, jobs: queue.SimpleQueue[Job]) -> None:
    """In a thread, so that the parent's death ends even a job that never writes."""
    try:
        with parent.makefile("rb") as incoming:
            while True:
                jobs.put(pickle.load(incoming))
    finally:
        os._exit(0)


def _do(job: Job, parent: socket.socket) -> None:
    def send(kind: int, content: bytes) -> None:
        try:
            parent.sendall(HEADER.pack(kind, len(content)) + content)
        except OSError:
            os._exit(0)

    try:
        module, name = job.function.split(".")
        function = getattr(import_module(f"hotfire.web.viewer.{module}"), name)
        parts = [lambda part: send(Frame.PART, part)] if job.in_parts else []
        result = function(job.folders, *parts, *job.arguments)
        send(Frame.DONE, result if isinstance(result, bytes) else msgspec.json.encode(result))
    except (JobError, RunError) as error:
        send(error.status if isinstance(error, JobError) else 400, str(error).encode(errors="replace"))
    except Exception as error:
        traceback.print_exc()
        send(500, f"the viewer failed: {error!r}".encode(errors="replace"))


def main() -> None:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT, signal.SIGTERM})  # the supervisor blocks them
    parent = socket.socket(fileno=0)
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(parent, jobs), daemon=True).start()
    while True:
        _do(jobs.get(), parent)


if __name__ == "__main__":
    main()
