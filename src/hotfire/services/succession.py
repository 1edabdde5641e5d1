"""Applying the draft: the running server makes way for a new run, and keeps its claim and its console.

All that can fail is done first, while the old core still runs: the check, the files (out of sight), the
run's folder, the sockets, a trial of the state machine, and the new core's process, which stands by. Only
then is the old core asked to retire. If it will not, all that is undone. The profile's folder changes last.
"""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from msgspec import msgpack
from msgspec.structs import replace

from hotfire.core.recovery import Checkpoint
from hotfire.core.stand import Core
from hotfire.disk import replace_file
from hotfire.editor import files
from hotfire.editor.draft import Draft, discard
from hotfire.editor.files import EditError
from hotfire.journal.commands import Retire
from hotfire.journal.records import MS, Started
from hotfire.profile.findings import listing
from hotfire.profile.load import Loaded, load_profile
from hotfire.profile.model import Profile
from hotfire.services.apply_link import COPIES, ORDER_LASTS_NS, Order, needs_copy
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink
from hotfire.services.interface import NoInterfaceError, find_interface, machine_addresses
from hotfire.services.launch import Server, begin_run
from hotfire.services.runtime import StartError, checkpoint_name
from hotfire.services.sockets import reopen_sockets

_LOOK_S = 0.05


class Succession:
    """It works in a thread of its own. The supervisor calls `take` once the core has ended."""

    def __init__(self, server: Server, order: Order) -> None:
        self.order = order
        self._server = server
        self._data, self._source = Path(server.launch.data), Path(server.launch.source)
        self._checkpoint = server.runtime.slot(checkpoint_name(server.launch.simulated))
        self._heir: Server | None = None
        self._taken, self._cancelled = threading.Event(), threading.Event()
        worker = ThreadPoolExecutor(1)
        self._work = worker.submit(self._attempt)
        worker.shutdown(wait=False)

    @property
    def is_over(self) -> bool:
        return self._work.done()

    @property
    def is_taken(self) -> bool:
        return self._taken.is_set()

    def take(self) -> Server | None:
        """The next run, if the core ended in order to make way for it."""
        if self._heir is None or self.is_taken or not self._last_checkpoint().retired:
            return None
        self._taken.set()
        return self._heir

    def finish(self) -> str | None:
        """Waits for it. Returns why it was refused or, once taken, why the files were not replaced."""
        self._cancelled.set()
        return self._work.result()

    def _attempt(self) -> str | None:
        """An exception that was kept would hold this object, and its descriptors, in a cycle."""
        try:
            self._carry_out()
        except (StartError, EditError) as error:
            return str(error)
        except OSError as error:
            return f"cannot write {error.filename or 'the files'}: {error.strerror}"
        except Exception as error:
            return f"the new profile cannot start: {error!r}"
        return None

    def _carry_out(self) -> None:
        self._check_moment()
        draft = Draft(self._data, self._source)
        loaded, profile = self._check(draft)
        with ExitStack() as undo:
            self._heir = self._prepare(draft, loaded, profile, undo)
            self._retire(self._heir)
            undo.pop_all()
        self._write_back(draft, self._heir)

    def _check_moment(self) -> None:
        """The core has the last word. This keeps the work away from a stand that is busy."""
        status, boot_state = self._server.runtime.status(), self._server.launch.profile.boot_state
        if status is None or status.state != boot_state:
            raise StartError(f"the stand must be at rest in {boot_state}")
        if now_ns() > self.order.issued_ns + ORDER_LASTS_NS:
            raise StartError("expired: the server was not ready for it in time")

    def _check(self, draft: Draft) -> tuple[Loaded, Profile]:
        if draft.conflicts:
            raise StartError(f"{listing(draft.conflicts)} changed in the folder too; choose a version first")
        loaded, launch = load_profile(self._source, draft.edits), self._server.launch
        if loaded.profile is None:
            raise StartError("the draft has errors")
        if (draft.revision, loaded.profile.digest) != (self.order.revision, self.order.digest):
            raise StartError("the draft or the folder has changed since you reviewed it")
        if loaded.profile.digest == launch.profile.digest and not draft.edits:
            raise StartError("this profile is running already")
        host = self._server.runtime.host()
        if host and host.interface and not launch.simulated:
            try:
                find_interface(loaded.profile, machine_addresses())
            except NoInterfaceError as error:
                raise StartError(f"the heartbeat would stop, since {error}") from None
        return loaded, loaded.profile

    def _prepare(self, draft: Draft, loaded: Loaded, profile: Profile, undo: ExitStack) -> Server:
        old, copies = self._server, needs_copy(self._source, draft.edits)
        if not copies:
            undo.callback(files.unstage, self._source)
            files.stage(self._source, draft.edits)
        sockets = reopen_sockets(old.sockets, old.launch.profile, profile, old.launch.simulated, undo)
        heir = begin_run(old.tenure, sockets, loaded, profile, self._source, undo)
        if copies and draft.edits:
            home = self._data / COPIES / Path(heir.launch.run).name
            undo.callback(shutil.rmtree, home, ignore_errors=True)
            for name, content in (loaded.files | draft.files).items():
                (home / self._source.name / name).parent.mkdir(parents=True, exist_ok=True)
                replace_file(home / self._source.name / name, content)
            heir.launch = replace(heir.launch, source=str(home / self._source.name))
        Core(profile, heir.launch.curves).step(Started(now_ns(), None, False, ()))
        heir.write_launch()
        core = heir.processes[0]
        undo.callback(core.kill)
        if not core.stand_by():
            raise StartError("a new core could not be started")
        return heir

    def _retire(self, heir: Server) -> None:
        self._check_moment()
        operator, launch, asked_ns = self.order.operator, heir.launch, now_ns()
        retire = Retire(f"apply the profile {launch.profile.digest[:8]}, as the run {Path(launch.run).name}")
        with CoreLink(self._server.runtime) as link:
            answer = link.ask(operator, retire, asked_ns, operator)
        if answer.outcome == "refused":
            raise StartError(answer.reason)
        # An answer may be lost. Only a core that has outlived the command's deadline will never act on it.
        deadline_ns = asked_ns + self._server.launch.profile.network.command_deadline_ms * MS
        while True:
            saved, cancelled = self._last_checkpoint(), self._cancelled.is_set()
            if self._taken.wait(_LOOK_S):
                return
            if cancelled or (saved.time_ns > deadline_ns and not saved.retired):
                raise StartError("the core did not take the command")

    def _write_back(self, applied: Draft, heir: Server) -> None:
        now = Draft(self._data, self._source)
        if heir.launch.source == str(self._source):
            if changed := [n for n in applied.edits if now.on_disk.get(n) != applied.on_disk.get(n)]:
                files.unstage(self._source)
                raise StartError(f"{listing(changed)} changed there in the meantime")
            files.commit(self._source)
        if now.edits == applied.edits:
            discard(self._data, self._source)

    def _last_checkpoint(self) -> Checkpoint:
        return msgpack.decode(self._checkpoint.read() or b"", type=Checkpoint)
