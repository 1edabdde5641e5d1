"""What each frame from a client does, and what it is answered. No sockets."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field

from hotfire.calibration.actions import Action, Outcome
from hotfire.profile.model import Profile
from hotfire.services.clock import now_ns
from hotfire.services.elodin.commands import Commands
from hotfire.services.elodin.intake import Intake
from hotfire.services.elodin.news import News
from hotfire.services.elodin.registry import RefusedError, Registry
from hotfire.telemetry.diablo_map import DiabloMap
from hotfire.wire.codec import MalformedError
from hotfire.wire.elodin import frames, ids, postcard
from hotfire.wire.elodin.diablo import CALIBRATION
from hotfire.wire.elodin.frames import MESSAGE, ROW, Frame, Framer, frame, label
from hotfire.wire.elodin.messages import decode_metadata, earliest_reply, error_reply
from hotfire.wire.elodin.vtable import VTable, decode_vtable

_UNREAD_ERRORS_BYTES = 1024 * 1024
_INSTEAD = "hotfire keeps history in its runs: use `hotfire sql`, `hotfire export` or hotfire.open_run"

Calibrate = Callable[[str, Action, int], Future[Outcome]]  # given the sender, and the time of issue


@dataclass(eq=False)
class Client:
    address: str
    peer: str | None  # its name under [peers]
    framer: Framer = field(default_factory=Framer)
    out: bytearray = field(default_factory=bytearray)
    issued_ns: int = 0  # the earliest at which it can have sent what is in its framer
    late_since_ns: int | None = None  # the same, if that is long ago
    publishes: bool = False
    # By table: the layout that it last registered, or why that was refused.
    layouts: dict[bytes, VTable | str] = field(default_factory=dict)
    # A command, as a row, whose outcome everything after it waits for.
    awaited: tuple[Frame, bytes, Future[Outcome]] | None = None

    @property
    def is_served(self) -> bool:
        return self.peer is not None or self.address.startswith("127.")

    def __str__(self) -> str:
        return f"{self.peer} ({self.address})" if self.peer else f"an unlisted client at {self.address}"


class Exchange:
    def __init__(
        self, profile: Profile, started_ns: int, utc_offset_ns: int, news: News, calibrate: Calibrate
    ) -> None:
        self.stand = DiabloMap(profile)
        self._registry, self._commands = Registry(self.stand), Commands(profile)
        self.intake = Intake(profile, self._registry, started_ns, utc_offset_ns, news.warn)
        self._started_us = (started_ns + utc_offset_ns) // 1000
        self._news, self._calibrate = news, calibrate
        self.subscribers: dict[bytes, dict[Client, int]] = {}  # by table: each one's request id

    def serve(self, client: Client) -> None:
        """Take the frames that its framer has, in order. Raises FramingError."""
        if client.awaited and not self._settle(client, *client.awaited):
            return
        for each in client.framer.frames():
            try:
                if each.payload is None:
                    raise RefusedError(f"a payload may have {frames.MAX_PAYLOAD_BYTES} bytes at most")
                (self._take_row if each.kind == ROW else self._take_message)(client, each, each.payload)
            except (RefusedError, MalformedError) as error:
                self._refuse(client, each, str(error))
            if client.awaited:
                return

    def is_subscriber(self, client: Client, among: Iterable[bytes] | None = None) -> bool:
        return any(client in self.subscribers.get(id_, ()) for id_ in among or self.subscribers)

    def leave(self, client: Client) -> None:
        for id_, clients in list(self.subscribers.items()):
            if clients.pop(client, None) is not None and not clients:
                del self.subscribers[id_]

    def deliver(self, id_: bytes, rows: bytes, size: int) -> None:
        for client, request in self.subscribers.get(id_, {}).items():
            head = frame(ROW, id_, request, rows[:size])[: frames.HEADER.size]
            client.out += head + head.join([rows[at : at + size] for at in range(0, len(rows), size)])

    def _refuse(self, client: Client, refused: Frame, reason: str) -> None:
        # A publisher that never reads must not lose its good rows for that.
        if refused.kind != ROW or len(client.out) < _UNREAD_ERRORS_BYTES:
            client.out += error_reply(refused.request, reason)
        if refused.kind == ROW and client.peer and refused.id != CALIBRATION.id:
            table = label(refused.id)
            text = f"Elodin table {table}: rows from {client} are refused, and not recorded: {reason}"
            self._news.refuse_row("stand" if refused.id in self.stand.tables else table, text)
        elif refused.kind == ROW or refused.id != ids.SUBSCRIBE:  # clients try thousands of tables
            self._news.note(f"refused {client}: {reason}")

    def _take_message(self, client: Client, message: Frame, payload: bytes) -> None:
        match message.id:
            case ids.SUBSCRIBE:
                id_ = postcard.Reader(payload).take(2)
                client.out += frame(MESSAGE, ids.VTABLE, message.request, self._registry.declaration(id_))
                self.subscribers.setdefault(id_, {})[client] = message.request
            case ids.GET_EARLIEST:
                client.out += earliest_reply(message.request, self._started_us)
            case ids.VTABLE:
                self._register(client, payload)
            case ids.COMPONENT_METADATA:
                metadata = decode_metadata(payload)
                if not self._registry.is_stands(metadata.component):
                    _listed(client)
                    if self._registry.name(metadata):
                        self.intake.rename(metadata.component)
            case other if other in ids.FORBIDDEN:
                never = "hotfire sends to no address, writes to no path and takes no setting from a client"
                raise RefusedError(f"{ids.FORBIDDEN[other]} is refused: {never}")
            case other if other in ids.QUERIES:
                raise RefusedError(f"{ids.QUERIES[other]} is not served: {_INSTEAD}")
            case other if other != ids.ENTITY_METADATA:
                self._news.note(f"{client} sends messages of unknown kinds, which are not recorded")

    def _register(self, client: Client, payload: bytes) -> None:
        try:
            table = decode_vtable(payload)
            if self._registry.is_fixed(table.id):
                return
            _listed(client)
            is_changed = self._registry.register(table, payload)
        except (RefusedError, MalformedError) as error:
            client.layouts[payload[:2]] = str(error)
            raise
        client.layouts[table.id] = table
        self.intake.close(table.id)
        # Diablo clients ignore a table's declaration, so they would misread the new rows.
        for subscriber, request in self.subscribers.pop(table.id, {}).items() if is_changed else ():
            subscriber.out += error_reply(request, f"table {label(table.id)} has changed; subscribe again")

    def _take_row(self, client: Client, row: Frame, payload: bytes) -> None:
        sender = _listed(client)
        if row.id == CALIBRATION.id:
            return self._command(client, sender, row, payload)
        self._check_layout(client, row.id)
        is_first = not self.intake.is_flowing(row.id)
        payload = self.intake.take(row.id, payload, now_ns(), client.late_since_ns)
        client.publishes = True
        if is_first:
            self._news.note(f"{client} publishes table {label(row.id)}")
        for subscriber, request in self.subscribers.get(row.id, {}).items():
            subscriber.out += frame(ROW, row.id, request, payload)
        return None

    def _check_layout(self, client: Client, id_: bytes) -> None:
        """Read by a layout that its sender does not use, a row would give false readings."""
        meant = client.layouts.get(id_)
        if isinstance(meant, str):
            raise RefusedError(f"your layout of table {label(id_)} was refused: {meant}")
        if meant and meant != self._registry.published(id_):
            raise RefusedError(f"another client has given table {label(id_)} another layout")

    def _command(self, client: Client, sender: str, row: Frame, payload: bytes) -> None:
        command, action = self._commands.read(payload)
        if isinstance(action, str):
            self._news.note(f"{sender} {action}")
            self.deliver(row.id, command, len(command))
        else:
            client.awaited = row, command, self._calibrate(sender, action, client.issued_ns)

    def _settle(self, client: Client, row: Frame, command: bytes, asked: Future[Outcome]) -> bool:
        """Returns whether the command has its outcome. The calibrator has put that in the event log."""
        if not asked.done():
            return False
        client.awaited, outcome = None, asked.result()
        if outcome.outcome == "done":
            self._commands.done.append(command)
            self.deliver(row.id, command, len(command))
        if outcome.outcome != "done" or outcome.reason:
            client.out += error_reply(row.request, f"{outcome.outcome}: {outcome.reason}")
        if outcome.outcome == "unknown":
            self._news.tell(f"a calibration command from {client}: {outcome.reason}")
        return True


def _listed(client: Client) -> str:
    if client.peer is None:
        line = f'"{client.address}" = "a name"'
        raise RefusedError(f"you may only read; to publish or command, add {line} under [peers]")
    return client.peer
