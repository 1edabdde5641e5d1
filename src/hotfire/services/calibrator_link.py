"""Asking the running calibrator for a change, from another process."""

import secrets
import socket

from msgspec import Struct, msgpack

from hotfire.calibration.actions import Action, Outcome
from hotfire.profile.model import Profile
from hotfire.services.clock import now_ns
from hotfire.services.core_link import MAX_MESSAGE_BYTES
from hotfire.services.runtime import Runtime

_GRACE_S = 1.5  # beyond the deadline, for the answer to come back
_SILENT = "the calibrator did not answer; the request has expired, so it cannot start later"


class Order(Struct, frozen=True):
    sender: str
    issued_ns: int
    action: Action
    operator: str | None = None  # as in a `Request`


def ask_calibrator(
    runtime: Runtime,
    profile: Profile,
    sender: str,
    action: Action,
    issued_ns: int | None = None,
    operator: str | None = None,
) -> Outcome:
    """It waits until the order is answered, or has expired."""
    message = msgpack.encode(Order(sender, min(issued_ns or now_ns(), now_ns()), action, operator))
    if len(message) > MAX_MESSAGE_BYTES:
        return Outcome("refused", "that is too much for one change; do a few sensors at a time")
    path = runtime.folder / f"client-{secrets.token_hex(6)}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
        try:
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2 * MAX_MESSAGE_BYTES)
            sock.bind(str(path))
            sock.sendto(message, socket.MSG_DONTWAIT, str(runtime.calibrator_socket))
            sock.settimeout(profile.network.command_deadline_ms / 1000 + _GRACE_S)
            return msgpack.decode(sock.recv(MAX_MESSAGE_BYTES), type=Outcome)
        except TimeoutError:
            return Outcome("unknown", _SILENT)
        except OSError as error:
            return Outcome("refused", f"the calibrator cannot be reached: {error.strerror}")
        finally:
            path.unlink(missing_ok=True)
