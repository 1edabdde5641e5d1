"""The whole server under 12 fast boards: redlines armed, all recorded and calibrated, a browser attached.

First at the target's rate, then at rising rates up to the ceiling, then under a flood. The sender shares the
machine, and sends each board's packets in bursts 2 ms apart. It needs Linux, and 2 GB of disk.
"""

import argparse
import contextlib
import re
import socket
import tempfile
import time
from dataclasses import dataclass
from urllib.request import Request, urlopen

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.harness import report, running, stand
from hotfire import open_run
from hotfire.journal.file import read_journal
from hotfire.journal.records import SECOND, Event, Received
from hotfire.runs.store import journal_path
from hotfire.runs.stored_piece import stored_pieces
from hotfire.services.board_link import kernel_drops
from hotfire.services.clock import now_ns
from hotfire.wire.codec import SENSOR_DATA
from tests.browser.chromium import launch
from tests.browser.console import DESKTOP, LIVE, Console
from tests.serving import TextClient, hotfire, wait_for
from tests.stands import fast

BOARDS, TARGET_M, FLOOD_M = 12, 3, 12  # millions of samples a second
MARGIN = 1.005  # so that what is measured is not a rounding under what is asked for
WARM_UP_S = 3
SEALER_LAG_S = 5  # it looks at the journal every 2 s, and a piece takes 1 s to fill

BARE = """
import socket, sys
sock = socket.fromfd(int(sys.argv[1]), socket.AF_INET, socket.SOCK_DGRAM)
with open(sys.argv[2], "wb", buffering=1 << 20) as file:
    while True:
        file.write(sock.recv(2048))
"""


def board_hz(millions):
    return millions * 1e6 * MARGIN / fast.SAMPLES / BOARDS


def cpu_s(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def verdict(is_met):
    return "met" if is_met else "MISSED"


@dataclass
class Trial:
    server: object
    console: Console
    sender: fast.Sender

    def groups(self):
        server = {p.name: [psutil.Process(p.pid)] for p in self.server.runtime.host().processes if p.pid}
        browser = [p for p in psutil.Process().children(recursive=True) if "chrom" in p.name()]
        server["supervisor"] = [psutil.Process(self.server.process.pid)]
        return server | {"browser": browser, "sender": [psutil.Process(self.sender.process.pid)]}

    def taken(self):
        return sum(board.packets for board in self.server.status().boards)

    def watch(self, seconds):
        """Each process's CPU time, in microseconds for a packet that the core took."""
        groups = self.groups()
        before, taken = {name: cpu_s(group) for name, group in groups.items()}, self.taken()
        self.console.page.wait_for_timeout(seconds * 1000)
        taken = self.taken() - taken
        return {name: (cpu_s(group) - before[name]) * 1e6 / taken for name, group in groups.items()}

    def sealer_lag_s(self):
        pieces, _ = stored_pieces(self.server.run)
        return (now_ns() - pieces[-1].about.stretch.end.time_ns) / SECOND if pieces else np.inf

    def finish(self):
        """Returns the samples sent, their rate in millions a second, and the run."""
        sent, _, seconds = self.sender.stop()
        time.sleep(0.5)  # for what is still in the socket
        self.restarts = sum(process.restarts for process in self.server.runtime.host().processes)
        self.server.stop()
        samples = sent * BOARDS * fast.SAMPLES
        return samples, samples / seconds / 1e6, open_run(self.server.run)


@contextlib.contextmanager
def trial(browser, millions):
    with stand(fast.tables(BOARDS)) as (server, boards), browser.new_context(viewport=DESKTOP) as context:
        boards.start()
        console = Console(context.new_page(), server)
        with fast.Sender(boards.server[1], BOARDS, board_hz(millions)) as sender:
            yield Trial(server, console, sender)


def stored(run):
    """The samples that read back with a calibrated value."""
    assert all(run.channels[name].calibrated for name in fast.names(BOARDS))
    return sum(statistics.count for statistics in run.statistics(fast.names(BOARDS)))


def is_exact(run):
    """Whether the last channel reads back code for code."""
    raw = run.samples(fast.names(BOARDS)[-1]).raw
    sent = fast.signals(BOARDS, fast.CYCLE)["chunks"]["samples"]["code"][-1, :, :, -1]
    return np.array_equal(raw, np.resize(sent, len(raw)))


def steady(browser, millions, seconds):
    """Returns whether nothing was lost, and whether the sealer and the live view kept up as well."""
    with trial(browser, millions) as now:
        wait_for(lambda: all(r.problem is None for r in now.server.status().readings if r.name[1:].isdigit()))
        now.server.go("Armed")
        now.console.page.wait_for_timeout(WARM_UP_S * 1000)
        costs_us = now.watch(seconds)
        lag_s, state = now.sealer_lag_s(), now.server.status().state
        megabytes = sum(process.memory_full_info().pss for process in now.server.family()) / 1e6
        events = now.console.page.evaluate("document.body.innerText")
        link = "has missed records" if "live view has missed" in events else now.console.link.text_content()
        sent, rate, run = now.finish()
        lost = sent - stored(run)
        is_whole = lost == 0 and is_exact(run) and state == "Armed" and not now.restarts and rate >= millions
    print(f"{rate:.2f} M samples/s: {sent:,} sent, {lost:,} lost; in {state}; {now.restarts} restarts")
    print(f"  the sealer {lag_s:.1f} s behind; the console {link}; {megabytes:.0f} MB")
    each = ", ".join(f"{name} {us:.1f}" for name, us in costs_us.items())
    print(f"  CPU per packet: {sum(costs_us.values()):.1f} us ({each})")
    return is_whole, is_whole and bool(LIVE.search(link)) and lag_s <= SEALER_LAG_S


def bare(millions, seconds):
    with socket.socket(type=socket.SOCK_DGRAM) as sock, tempfile.NamedTemporaryFile() as file:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * 1024 * 1024)
        sock.bind(("127.0.0.1", 0))
        with (
            running(BARE, str(sock.fileno()), file.name, pass_fds=[sock.fileno()]) as loop,
            fast.Sender(sock.getsockname()[1], BOARDS, board_hz(millions)) as sender,
        ):
            time.sleep(seconds)
            sent, _, seconds = sender.stop()
            packets, drops = sent * BOARDS, kernel_drops(sock)
            cost_us = cpu_s([psutil.Process(loop.pid)]) * 1e6 / (packets - drops)
    rate = packets * fast.SAMPLES / seconds / 1e6
    print(
        f"  baseline: a bare receive-and-write loop, at {rate:.2f} M samples/s:"
        f" {drops * fast.SAMPLES:,} lost, {cost_us:.1f} us a packet"
    )


def timed_ms(action):
    start_s = time.monotonic()
    action()
    return (time.monotonic() - start_s) * 1000


def aborts_ms(now):
    """Until each way's answer, which the core gives once the valves' datagrams have left."""

    def by_terminal():
        assert (result := hotfire("abort", "--data", now.server.data)).returncode == 0, result.stderr

    def by_port():
        with TextClient(now.server.command_port) as client:
            assert (reply := client.ask("TRANSITION:Abort Vent")) == "OK", reply

    def by_api():
        headers = {"Authorization": f"Bearer {now.server.token}"}
        with urlopen(Request(f"{now.server.url}/api/abort", b"", headers)) as answer:
            assert b'"done"' in answer.read()

    def by_console():
        with now.console.page.expect_response("**/abort") as answer:
            now.console.button("Abort").dispatch_event("click")
        assert answer.value.json()["outcome"] == "done"

    ways = {
        "the command port": by_port,
        "the API": by_api,
        "the console": by_console,
        "hotfire abort": by_terminal,
    }
    return {way: [timed_ms(action) for _ in range(3)] for way, action in ways.items()}


def accounts(run):
    """The fast boards' data packets in the journal, then those it says were dropped, and overwritten."""
    kept = dropped = overwritten = expected = 0
    for number, record in read_journal(journal_path(run.path)):  # sealing it all would take minutes
        overwritten, expected = overwritten + number - expected, number + 1
        if isinstance(record, Received):
            kept += record.board >= fast.FIRST_ID and record.data[0] == SENSOR_DATA
        elif isinstance(record, Event) and (found := re.search(r"has dropped (\d+)", record.text)):
            dropped = int(found[1])
    return kept, dropped, overwritten


def flood(browser):
    with trial(browser, FLOOD_M) as now:
        now.server.wait_for_alarm("has dropped")
        print(f"A flood of {FLOOD_M} M samples/s, from which the core drops packets:")
        for way, each_ms in aborts_ms(now).items():
            report(f"  an abort by {way}", each_ms)
        is_shown = "has dropped" in now.console.page.evaluate("document.body.innerText")
        print(f"  the console shows the alarm: {verdict(is_shown)}")
        sent, rate, run = now.finish()
        kept, dropped, overwritten = accounts(run)
    lost = sent // fast.SAMPLES - kept
    print(f"  {rate:.1f} M samples/s were sent; {lost:,} of {lost + kept:,} packets are lost")
    print(f"  the run counts {dropped:,} dropped and {overwritten:,} overwritten, other boards' among them")
    print(f"  all loss is counted: {verdict(lost <= dropped + overwritten <= 1.01 * lost)}")
    print(f"  no process is restarted: {verdict(not now.restarts)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=30, choices=range(1, 101), metavar="1-100")
    parser.add_argument("--only", choices=["target", "ceiling", "flood"])
    options = parser.parse_args()
    with sync_playwright() as playwright, contextlib.closing(launch(playwright)) as browser:
        if options.only in (None, "target"):
            is_whole, keeps_up = steady(browser, TARGET_M, options.seconds)
            print(f"  >= {TARGET_M} M samples/s with nothing lost: {verdict(is_whole)}")
            print(f"  with the sealer and the console keeping up: {verdict(keeps_up)}")
            bare(TARGET_M, 3)
        if options.only in (None, "ceiling"):
            millions = TARGET_M + 1
            while millions < FLOOD_M and steady(browser, millions, options.seconds / 3)[0]:
                millions += 1
            print(f"The ceiling: from {TARGET_M + 1} M samples/s up, the first loss is at {millions} M")
            bare(FLOOD_M, 3)
        if options.only in (None, "flood"):
            flood(browser)


if __name__ == "__main__":
    main()
