"""The port without its sockets, and the run that it makes."""

from collections import deque
from concurrent.futures import Future

from msgspec import msgpack

from hotfire import open_run
from hotfire.calibration.actions import Outcome
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal import frames
from hotfire.journal.commands import Report
from hotfire.journal.file import JournalWriter
from hotfire.journal.published import Rows
from hotfire.journal.records import SECOND, Published, Received
from hotfire.runs.store import create_run, journal_path
from hotfire.services.batch_link import PUBLISHED
from hotfire.services.clock import now_ns
from hotfire.services.elodin.exchange import Client, Exchange
from hotfire.services.elodin.news import News
from hotfire.wire.batch import MAX_BYTES
from tests.elodin.client import split
from tests.stands.small import load, write_small

STARTED_US = 1_767_225_600_123_456


class Bench:
    """Its run began a minute ago."""

    def __init__(self, folder, extra="", edits=()):
        self.folder = folder
        self.profile = load(write_small(folder / "profile", extra, edits))
        self.started_ns = now_ns() - 60 * SECOND
        self.records, self.orders, self.told = [], [], deque()
        self.outcome = Outcome("done")  # None leaves the calibrator's answer to the test
        self.restart()

    def restart(self):
        offset_ns = 1000 * STARTED_US - self.started_ns
        self.news = News(self.told)
        self.exchange = Exchange(self.profile, self.started_ns, offset_ns, self.news, self._calibrate)
        self.peer = Client("127.0.0.1", "flight software")

    def _calibrate(self, sender, action, _):
        self.orders.append((sender, action))
        self.answer = Future()
        if self.outcome:
            self.answer.set_result(self.outcome)
        return self.answer

    def send(self, data, client=None, chunk=1 << 16):
        """Returns what the client has been sent."""
        client = client or self.peer
        for at in range(0, max(len(data), 1), chunk):
            client.framer.feed(data[at : at + chunk])
            self.exchange.serve(client)
            while client.awaited and self.outcome:
                self.exchange.serve(client)
        self.exchange.intake.flush()
        while self.exchange.intake.messages:
            board, message, _ = self.exchange.intake.messages.popleft()
            assert len(message) <= MAX_BYTES
            if board == PUBLISHED:
                self.records.append(Published(now_ns(), msgpack.decode(message, type=Rows)))
            else:
                self.records.append(Received(now_ns(), board, message))
        packets, rest = split(bytes(client.out))
        client.out.clear()
        assert not rest
        return packets

    @property
    def alarms(self):
        return [each.text for each in self.told if isinstance(each, Report)]

    def run(self):
        curves = datasheet_curves(self.profile)
        run = create_run(
            self.folder / "data", self.profile, {}, curves, False, self.started_ns, 1000 * STARTED_US
        )
        writer = JournalWriter(journal_path(run))
        writer.append([frames.pack(n, frames.encode_record(record)) for n, record in enumerate(self.records)])
        writer.close()
        return open_run(run)


def published(run):
    """The numbers of each channel that no profile declares."""
    names = [name for name, channel in run.channels.items() if channel.family == "PUBLISHED"]
    return {name: run.read(name)["raw"].to_pylist() for name in names if not name.endswith(".rest")}
