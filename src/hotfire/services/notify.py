"""Telling systemd how the server is, if systemd started it. See sd_notify(3)."""

import contextlib
import os
import signal
import socket
import threading

from hotfire.services.clock import now_ns

WATCHDOG_SIGNAL = signal.SIGABRT
_PETS_PER_PERIOD = 4


def keep_watchdog_from_children() -> None:
    """systemd sends its signal to every process. The supervisor must die of it, and the core run the abort.

    Processes inherit the block from the thread that starts them. One idle thread goes without it, and
    through that the kernel ends this process, however stuck it is.
    """
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    signal.pthread_sigmask(signal.SIG_BLOCK, {WATCHDOG_SIGNAL})


class Notifier:
    def __init__(self) -> None:
        """It takes systemd's variables out of the environment, so that no child speaks for the server."""
        address = os.environ.pop("NOTIFY_SOCKET", "")
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        self._pet_every_ns = int(os.environ.pop("WATCHDOG_USEC", 0)) * 1000 // _PETS_PER_PERIOD
        os.environ.pop("WATCHDOG_PID", None)
        self._pet_ns = 0
        self._said: set[bytes] = set()

    @property
    def is_watched(self) -> bool:
        return bool(self._pet_every_ns)

    def ready(self) -> None:
        self._say_once(b"READY=1")

    def stopping(self) -> None:
        self._say_once(b"STOPPING=1")

    def pet(self) -> None:
        if self.is_watched and now_ns() >= self._pet_ns and self._send(b"WATCHDOG=1"):
            self._pet_ns = now_ns() + self._pet_every_ns

    def _say_once(self, message: bytes) -> None:
        if self._address and message not in self._said and self._send(message):
            self._said.add(message)

    def _send(self, message: bytes) -> bool:
        """It never waits. What a busy systemd does not take is sent by a later call."""
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
            return bool(sock.sendto(message, socket.MSG_DONTWAIT, self._address))
        return False
