"""More packets than the core can take."""

import re
import urllib.request

from hotfire.journal.file import read_journal
from hotfire.journal.records import Entered, Event, Received
from hotfire.runs.store import journal_path
from tests.fake_boards import FakeBoards
from tests.serving import Server, TextClient, hotfire, wait_for
from tests.stands import fast
from tests.stands.small import redline

# Limits that are always passed make each packet dear, so that a small flood is enough.
DEAR = "\n".join(redline(name, above=20 + n, action="alarm") for name in fast.names(1) for n in range(15))


def test_a_flood_is_counted_alarmed_and_stored_and_every_abort_is_answered(tmp_path):
    with (
        FakeBoards(tmp_path / "profile", fast.tables(1) + DEAR) as boards,
        Server(boards.start().folder, tmp_path / "data", sim=False) as server,
    ):
        with fast.Sender(boards.server[1], 1, 40_000) as sender:
            server.wait_for_alarm("has dropped")
            size = journal_path(server.run).stat().st_size
            with TextClient(server.command_port) as client:
                assert client.ask("TRANSITION:GSE Abort") == "OK"
            headers = {"Authorization": f"Bearer {server.token}"}
            request = urllib.request.Request(f"{server.url}/api/abort", b"", headers)
            with urllib.request.urlopen(request, timeout=30) as answer:
                assert b'"done"' in answer.read()
            assert hotfire("abort", "--data", server.data).returncode == 0
            wait_for(lambda: journal_path(server.run).stat().st_size > size)
            sent, beats, _ = sender.stop()
        assert [process.name for process in server.runtime.host().processes if process.restarts] == []
        boards.tank_psi = 100  # once that is read, all that was sent before it has been
        wait_for(lambda: any(r.name == "Tank" and (r.value or 0) > 50 for r in server.status().readings))
        wait_for(lambda: all(b.link == "active" for b in server.status().boards if b.id != fast.FIRST_ID))
        server.stop()
    journal = [record for _, record in read_journal(journal_path(server.run))]
    stored = [r for r in journal if isinstance(r, Received)]
    counts = [re.search(r"has dropped (\d+)", r.text) for r in journal if isinstance(r, Event)]
    dropped = max(int(found[1]) for found in counts if found)
    lost = sent + beats - sum(record.board == fast.FIRST_ID for record in stored)
    # The other boards lose packets too: at most all that they sent.
    assert 0 < lost <= dropped <= lost + 4 * len(boards.tank_codes_sent)
    assert any(isinstance(record, Entered) and record.state == "GSE Abort" for record in journal)
