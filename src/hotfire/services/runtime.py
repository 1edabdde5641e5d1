"""Where a server's processes meet: a private folder in memory, found from the data folder alone."""

import hashlib
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from msgspec import Struct, msgpack

from hotfire.calibration.curve import Calibration, Curve
from hotfire.core.status import Status
from hotfire.journal.commands import Shutdown
from hotfire.profile.model import Profile
from hotfire.services.slot import Slot

STOP, FOLDER_LOST = b"s", b"f"
SHUTDOWNS = {
    STOP: Shutdown("the server was told to stop"),
    FOLDER_LOST: Shutdown("the server's runtime folder was deleted", orderly=False),
    b"": Shutdown("the supervisor was lost", orderly=False),
}


class StartError(Exception):
    """Why a server cannot start, in words for its user."""


class Launch(Struct, frozen=True, kw_only=True):
    """What the supervisor tells its processes. Descriptors are inherited, so they outlive a crash."""

    profile: Profile
    curves: dict[str, Curve]
    run: str  # the run's folder, which holds the frozen copy of the profile's files
    data: str  # the data folder
    source: str  # the profile's own folder, which may have changed since
    tls: tuple[str, str] | None  # the files of the console's certificate and key
    has_cameras: bool
    calibration: str  # the folder of its store
    simulated: bool
    token: str  # the secret of the printed sign-in link
    ring_fd: int
    boards_fd: int  # the UDP socket that boards send to
    requests_fd: int
    aborts_fd: int
    batches_fd: int  # the core's end of the queue of batches
    batches_writer_fd: int
    calibrator_fd: int
    command_port_fd: int  # listening
    elodin_fd: int  # listening
    web_fd: int  # listening
    sim_board_fds: dict[int, int]  # under --sim, each simulated board's UDP socket
    sim_board_ports: dict[int, int]
    server_port: int  # the port of boards_fd
    supervisor_fd: int  # a pipe that carries a key of SHUTDOWNS, and ends with the supervisor
    control_fd: int  # a pipe that ends once supervisor and core are both gone


@dataclass(slots=True)
class Interface:
    name: str
    address: str
    network: str
    broadcast_ip: str


@dataclass(slots=True)
class ProcessStatus:
    name: str
    pid: int | None
    restarts: int


@dataclass(slots=True)
class Host:
    """What the supervisor knows about the machine."""

    time_ns: int
    interface: Interface | None  # the one on the boards' subnet
    link_problem: str | None  # why there is none
    receive_buffer_bytes: int
    kernel_drops: int | None  # None where the system does not tell
    processes: list[ProcessStatus]


def checkpoint_name(simulated: bool) -> str:
    """The one slot that outlives a server. A simulated stand never sees or replaces a real stand's."""
    return "checkpoint-simulated" if simulated else "checkpoint"


@lru_cache(maxsize=1)
def _status_of(value: bytes) -> Status:
    """The web process asks three times as often as the core speaks."""
    return msgpack.decode(value, type=Status)


class Runtime:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.launch_file = folder / "launch"
        self.next_launch_file = folder / "next-launch"
        self.requests_socket = folder / "requests"
        self.aborts_socket = folder / "aborts"
        self.calibrator_socket = folder / "calibrator"
        self._slots: dict[str, Slot] = {}

    @classmethod
    def of(cls, data: Path) -> "Runtime":
        key = hashlib.sha256(os.fsencode(data.resolve())).hexdigest()[:16]
        memory = Path("/dev/shm") if Path("/dev/shm").is_dir() else Path("/tmp")
        return cls(memory / f"hotfire-{os.getuid()}-{key}")

    def slot(self, name: str) -> Slot:
        if name not in self._slots:
            self._slots[name] = Slot(self.folder / f"{name}.slot")
        return self._slots[name]

    def launch(self) -> Launch:
        return msgpack.decode(self.launch_file.read_bytes(), type=Launch)

    def status(self) -> Status | None:
        """The core's last word. It speaks every 100 ms, so an old `time_ns` means that it has stopped."""
        value = self.slot("status").read()
        return _status_of(value) if value else None

    def calibrations(self) -> tuple[Calibration, ...]:
        """Those that the core has taken since the run began."""
        return self.slot("calibrations").get(tuple[Calibration, ...]) or ()

    def host(self) -> Host | None:
        return self.slot("host").get(Host)
