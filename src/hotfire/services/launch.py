"""Setting a server up: its claim on the stand, its sockets, its run and its processes."""

import contextlib
import os
import secrets
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from msgspec import msgpack

from hotfire.calibration.book import Book
from hotfire.calibration.curve import Curve
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.calibration.entry import CalibrationError, Sensor
from hotfire.calibration.store import Store
from hotfire.journal.records import MS, SECOND
from hotfire.profile.load import Loaded
from hotfire.profile.model import Profile
from hotfire.runs.store import create_run, hold_live
from hotfire.services.claim import claim
from hotfire.services.clock import now_ns
from hotfire.services.process import Process
from hotfire.services.ring import RING_BYTES
from hotfire.services.runtime import Launch, Runtime, StartError
from hotfire.services.sockets import Sockets, open_sockets

_STORE_WAIT_S = 10  # for a `hotfire calibration` that is at work


@dataclass
class Server:
    runtime: Runtime
    sockets: Sockets
    launch: Launch
    lock_fd: int
    live_fd: int
    store_fd: int
    supervisor_writer_fd: int
    control_writer_fd: int

    def start_processes(self) -> list[Process]:
        """The core first. Each inherits only what it uses."""
        launch = self.launch
        core = [launch.ring_fd, launch.boards_fd, launch.requests_fd, launch.aborts_fd, launch.supervisor_fd]
        others = [
            ("web", "hotfire.web.main", [launch.ring_fd, launch.web_fd]),
            ("recorder", "hotfire.services.recorder", [launch.ring_fd, self.live_fd]),
            ("sealer", "hotfire.services.sealer", [launch.ring_fd]),
            (
                "calibrator",
                "hotfire.services.calibrator",
                [launch.ring_fd, launch.calibrator_fd, self.store_fd],
            ),
            ("command-port", "hotfire.services.command_port", [launch.command_port_fd]),
        ]
        if launch.profile.pulsing:
            others.append(("controller", "hotfire.services.controller", [launch.ring_fd]))
        if launch.has_cameras:
            others.append(("cameras", "hotfire.services.cameras", [launch.ring_fd]))
        if launch.simulated:
            others.append(("simulator", "hotfire.services.sim_boards", [*launch.sim_board_fds.values()]))
        # A frozen core must be found, and its successor running, while the checkpoint is fresh.
        core += [self.lock_fd, self.control_writer_fd]
        processes = [Process("core", "hotfire.services.core_loop", core, self.runtime, SECOND, 100 * MS)]
        for name, module, own in others:
            descriptors = [*own, self.lock_fd, launch.control_fd]
            processes.append(Process(name, module, descriptors, self.runtime, 5 * SECOND, SECOND))
        return processes


def prepare(
    loaded: Loaded,
    profile: Profile,
    source: Path,
    data: Path,
    simulated: bool,
    host: str,
    port: int,
    tls: tuple[str, str] | None,
    say: Callable[[str], None],
) -> Server:
    runtime = Runtime.of(data)
    lock_fd = claim(data, runtime, say)
    sockets = open_sockets(profile, runtime, simulated, host, port)
    store = Store.of(data, simulated)
    store_fd = _claim_store(store)
    curves = _stored_curves(profile, store, runtime)
    try:
        ring_fd = _shared_memory(runtime.folder)
        run = create_run(data, profile, loaded.files, curves, simulated, now_ns(), time.time_ns())
    except OSError as error:
        raise StartError(f"cannot start a run in {data}: {error.strerror}") from None
    supervisor_fd, supervisor_writer_fd = (
        os.pipe()
    )  # the writing end closes with this process, however it ends
    control_fd, control_writer_fd = os.pipe()
    launch = Launch(
        profile=profile,
        curves=curves,
        run=str(run.resolve()),
        data=str(data.resolve()),
        source=str(source.resolve()),
        tls=tls,
        has_cameras=bool(loaded.cameras.names),
        calibration=str(store.folder),
        simulated=simulated,
        token=secrets.token_urlsafe(24),
        ring_fd=ring_fd,
        boards_fd=sockets.boards.fileno(),
        requests_fd=sockets.requests.fileno(),
        aborts_fd=sockets.aborts.fileno(),
        calibrator_fd=sockets.calibrator.fileno(),
        command_port_fd=sockets.command_port.fileno(),
        web_fd=sockets.web.fileno(),
        sim_board_fds={id_: sock.fileno() for id_, sock in sockets.sim_boards.items()},
        sim_board_ports={id_: sock.getsockname()[1] for id_, sock in sockets.sim_boards.items()},
        server_port=sockets.boards.getsockname()[1],
        supervisor_fd=supervisor_fd,
        control_fd=control_fd,
    )
    runtime.launch_file.write_bytes(msgpack.encode(launch))
    return Server(
        runtime, sockets, launch, lock_fd, hold_live(run), store_fd, supervisor_writer_fd, control_writer_fd
    )


def _claim_store(store: Store) -> int:
    try:
        descriptor = store.lock(_STORE_WAIT_S)
    except CalibrationError as error:
        raise StartError(str(error)) from None
    with contextlib.suppress(OSError):  # the calibrator raises the alarm for a folder that cannot be written
        store.withdraw()
    return descriptor


def _stored_curves(profile: Profile, store: Store, runtime: Runtime) -> dict[str, Curve]:
    """Tares and drive currents are no part of a curve, so the core finds them as changes already made."""
    try:
        book = store.read()
    except CalibrationError:
        book = Book()  # the calibrator raises the alarm
    stored = book.calibrations(Sensor.all_of(profile))
    settings = [each for each in stored.values() if each.tare_code is not None or each.drive_ua]
    runtime.slot("calibrations").write(msgpack.encode(settings))
    return datasheet_curves(profile) | {name: each.curve for name, each in stored.items()}


def _shared_memory(folder: Path) -> int:
    """The journal's buffer. It has no name, so it is freed however the server ends."""
    with tempfile.TemporaryFile(dir=folder) as file:
        for _ in range(RING_BYTES >> 20):
            file.write(bytes(1 << 20))  # claimed now, so that the core never finds memory short
        return os.dup(file.fileno())
