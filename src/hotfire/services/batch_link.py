"""Handing batches of samples to the core, which reads them after commands and boards."""

import os
import select
import socket

BOARD_BYTES = 2  # the board's id goes before each batch
PUBLISHED = 0  # in place of an id, before a publisher's `Rows`
_QUEUE_BYTES = 256 * 1024


def open_batch_queue() -> tuple[int, int]:
    """The descriptors of the core's end and of the services'."""
    ends = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
    for end in ends:
        end.setblocking(False)
        for option in (socket.SO_SNDBUF, socket.SO_RCVBUF):
            end.setsockopt(socket.SOL_SOCKET, option, _QUEUE_BYTES)
    return ends[0].detach(), ends[1].detach()


def send_batch(descriptor: int, board: int, batch: bytes, wait_s: float = 0) -> bool:
    """False if the queue stayed full. The batch is then the sender's to keep, or to count as lost."""
    select.select([], [descriptor], [], wait_s)
    try:
        os.write(descriptor, board.to_bytes(BOARD_BYTES, "little") + batch)
    except BlockingIOError:
        return False
    return True
