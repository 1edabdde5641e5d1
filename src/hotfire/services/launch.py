"""Setting a server up: its claim on the stand, its sockets, its run and its processes."""

import contextlib
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec import msgpack

from hotfire.calibration.book import Book
from hotfire.calibration.curve import Calibration
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.calibration.entry import CalibrationError, Sensor
from hotfire.calibration.store import Store
from hotfire.journal.records import MS, SECOND
from hotfire.profile.load import Loaded
from hotfire.profile.model import Profile
from hotfire.runs.store import create_run, hold_live
from hotfire.services.batch_link import open_batch_queue
from hotfire.services.claim import claim, clear_slots
from hotfire.services.clock import now_ns
from hotfire.services.process import Process
from hotfire.services.ring import RING_BYTES
from hotfire.services.runtime import Launch, Runtime, StartError
from hotfire.services.sockets import Sockets, open_sockets

_STORE_WAIT_S = 10  # for a `hotfire calibration` that is at work


@dataclass(frozen=True)
class Tenure:
    """What a server keeps from one run to the next."""

    data: Path
    simulated: bool
    tls: tuple[str, str] | None
    token: str
    lock_fd: int
    store_fd: int


@dataclass
class Server:
    """One run of it."""

    tenure: Tenure
    runtime: Runtime
    sockets: Sockets
    launch: Launch
    settings: list[Calibration]
    live_fd: int
    supervisor_writer_fd: int
    control_writer_fd: int

    def write_launch(self) -> None:
        self.runtime.next_launch_file.write_bytes(msgpack.encode(self.launch))

    def take_over(self) -> None:
        """Make this the run that processes find. Those of the run before keep the slots that they have."""
        clear_slots(self.runtime)
        self.runtime.next_launch_file.replace(self.runtime.launch_file)
        self.runtime.slot("calibrations").put(self.settings)

    def close(self, heir: "Server") -> None:
        """Once its core has ended, this is the other processes' cue to finish."""
        launch = self.launch
        pipes = (launch.supervisor_fd, self.supervisor_writer_fd, launch.control_fd, self.control_writer_fd)
        for descriptor in (*pipes, launch.batches_fd, launch.batches_writer_fd, launch.ring_fd, self.live_fd):
            os.close(descriptor)
        for sock in self.sockets.replaceable - heir.sockets.replaceable:
            sock.close()

    @cached_property
    def processes(self) -> list[Process]:
        """The core first. Each inherits only what it uses."""
        launch, lock_fd = self.launch, self.tenure.lock_fd
        core = [launch.ring_fd, launch.boards_fd, launch.requests_fd, launch.aborts_fd, launch.supervisor_fd]
        others = [
            ("web", "hotfire.web.main", [launch.ring_fd, launch.web_fd]),
            ("recorder", "hotfire.services.recorder", [launch.ring_fd, self.live_fd]),
            ("sealer", "hotfire.services.sealer", []),
            (
                "calibrator",
                "hotfire.services.calibrator.main",
                [launch.ring_fd, launch.calibrator_fd, self.tenure.store_fd],
            ),
            ("command-port", "hotfire.services.command_port", [launch.command_port_fd]),
            (
                "elodin-port",
                "hotfire.services.elodin.port",
                [launch.ring_fd, launch.elodin_fd, launch.batches_writer_fd],
            ),
        ]
        if launch.profile.pulsing:
            others.append(("controller", "hotfire.services.controller", [launch.ring_fd]))
        if any(board.scanning for board in launch.profile.boards.values()):
            others.append(("labjack", "hotfire.services.labjack.main", [launch.batches_writer_fd]))
        if launch.has_cameras:
            others.append(("cameras", "hotfire.services.cameras.main", [launch.ring_fd]))
        if launch.simulated:
            others.append(("simulator", "hotfire.services.simulator.main", [*launch.sim_board_fds.values()]))
        # A frozen core must be found, and its successor running, while the checkpoint is fresh.
        core += [launch.batches_fd, lock_fd, self.control_writer_fd]
        processes = [Process("core", "hotfire.services.core_loop", core, self.runtime, SECOND, 100 * MS)]
        for name, module, own in others:
            descriptors = [*own, lock_fd, launch.control_fd]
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
    store_fd = _claim_store(Store.of(data, simulated))
    tenure = Tenure(data.resolve(), simulated, tls, secrets.token_urlsafe(24), lock_fd, store_fd)
    server = begin_run(tenure, sockets, loaded, profile, source, contextlib.ExitStack())
    server.write_launch()
    server.take_over()
    return server


def begin_run(
    tenure: Tenure,
    sockets: Sockets,
    loaded: Loaded,
    profile: Profile,
    source: Path,
    undo: contextlib.ExitStack,
) -> Server:
    """Nothing that runs is touched. Closing `undo` takes away all that this makes."""
    data, simulated = tenure.data, tenure.simulated
    runtime, store = Runtime.of(data), Store.of(data, simulated)
    stored = _stored_calibrations(profile, store)
    curves = datasheet_curves(profile) | {name: each.curve for name, each in stored.items()}
    ring_fd = _shared_memory(runtime.folder)
    undo.callback(os.close, ring_fd)
    try:
        run = create_run(data, profile, loaded.files, curves, simulated, now_ns(), time.time_ns())
    except OSError as error:
        raise StartError(f"cannot start a run in {data}: {error.strerror}") from None
    undo.callback(shutil.rmtree, run, ignore_errors=True)
    live_fd = hold_live(run)
    # The writing ends close with this process, however it ends.
    supervisor_fd, supervisor_writer_fd = os.pipe()
    control_fd, control_writer_fd = os.pipe()
    for descriptor in (live_fd, supervisor_fd, supervisor_writer_fd, control_fd, control_writer_fd):
        undo.callback(os.close, descriptor)
    batches_fd, batches_writer_fd = open_batch_queue()
    undo.callback(os.close, batches_fd)
    undo.callback(os.close, batches_writer_fd)
    launch = Launch(
        profile=profile,
        curves=curves,
        run=str(run.resolve()),
        data=str(data),
        source=str(source.resolve()),
        tls=tenure.tls,
        has_cameras=bool(loaded.cameras.in_use(simulated).names),
        calibration=str(store.folder),
        simulated=simulated,
        token=tenure.token,
        ring_fd=ring_fd,
        boards_fd=sockets.boards.fileno(),
        requests_fd=sockets.requests.fileno(),
        aborts_fd=sockets.aborts.fileno(),
        batches_fd=batches_fd,
        batches_writer_fd=batches_writer_fd,
        calibrator_fd=sockets.calibrator.fileno(),
        command_port_fd=sockets.command_port.fileno(),
        elodin_fd=sockets.elodin.fileno(),
        web_fd=sockets.web.fileno(),
        sim_board_fds={id_: sock.fileno() for id_, sock in sockets.sim_boards.items()},
        sim_board_ports={id_: sock.getsockname()[1] for id_, sock in sockets.sim_boards.items()},
        server_port=sockets.boards.getsockname()[1],
        supervisor_fd=supervisor_fd,
        control_fd=control_fd,
    )
    # Tares and drive currents are no part of a curve, so the core finds them as changes already made.
    settings = [each for each in stored.values() if each.tare_code is not None or each.drive_ua]
    return Server(
        tenure, runtime, sockets, launch, settings, live_fd, supervisor_writer_fd, control_writer_fd
    )


def _claim_store(store: Store) -> int:
    try:
        descriptor = store.lock(_STORE_WAIT_S)
    except CalibrationError as error:
        raise StartError(str(error)) from None
    with contextlib.suppress(OSError):  # the calibrator raises the alarm for a folder that cannot be written
        store.withdraw()
    return descriptor


def _stored_calibrations(profile: Profile, store: Store) -> dict[str, Calibration]:
    try:
        book = store.read()
    except CalibrationError:
        book = Book()  # the calibrator raises the alarm
    return book.calibrations(Sensor.all_of(profile))


def _shared_memory(folder: Path) -> int:
    """The journal's buffer. It has no name, so it is freed however the server ends."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            for _ in range(RING_BYTES >> 20):
                file.write(bytes(1 << 20))  # claimed now, so that the core never finds memory short
            return os.dup(file.fileno())
    except OSError as error:
        raise StartError(f"cannot have {RING_BYTES >> 20} MiB in {folder.parent}: {error.strerror}") from None
