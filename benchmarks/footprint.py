"""Processor time and memory of a whole server at a real stand's rate, with one browser attached.

The stand is the example, with its controller and without its camera, and with more boards. Everything counts
but the simulator and the browser. It takes four minutes, as a run's first piece is sealed after two.

Each process that follows the journal has its 32 MiB ring in its RSS once that has gone round, which takes
longer than this. So summed RSS goes on rising, while PSS, which is what the machine must have, does not.
"""

import argparse
import contextlib
import shutil
import socket
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
from playwright.sync_api import expect, sync_playwright

from benchmarks.harness import running
from hotfire import open_run
from hotfire.web.viewer.pool import IDLE_S
from tests.browser.chromium import launch
from tests.browser.console import DESKTOP, Console
from tests.serving import Server, wait_for
from tests.stands.example import write_example
from tests.web.links import board

MOST_PERCENT, MOST_MB = 15, 500
MORE_BOARDS = "".join(board(f"more{n}", "PT", 23 + n, channels) for n, channels in enumerate((9, 9, 7)))
BARE = """
import socket, sys
sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
sock.bind(("127.0.0.1", 0))
print(sock.getsockname()[1], flush=True)
with open(sys.argv[1], "wb", buffering=0) as file:
    while True:
        file.write(sock.recv(2048))
"""


def counted(server):
    names = {each.pid: each.name for each in server.runtime.host().processes}
    names[server.process.pid] = "supervisor"
    named = {process: names.get(process.pid, "web's workers") for process in server.family()}
    return {process: name for process, name in named.items() if name != "simulator"}


def cpu_s(processes):
    """With that of workers that have ended, which passes to their parent."""
    used = Counter()
    for process, name in processes.items():
        times = process.cpu_times()
        ended_s = times.children_user + times.children_system
        used[name] += times.user + times.system
        used["web's workers"] += ended_s if name == "web" else 0
    return used


def megabytes(processes):
    rss, pss = Counter(), Counter()
    for process, name in processes.items():
        with contextlib.suppress(psutil.NoSuchProcess):
            memory = process.memory_full_info()
            rss[name] += memory.rss / 1e6
            pss[name] += memory.pss / 1e6
    return rss, pss


def verdict(value, limit):
    return f"<= {limit}: {'met' if value <= limit else 'MISSED'}"


def report_memory(rss, pss):
    for words, mb in (
        ("PSS, which divides a shared page among its users", pss.total()),
        ("summed RSS, which counts it again for each", rss.total()),
    ):
        print(f"  {words}: {mb:.0f} MB; {verdict(mb, MOST_MB)}")


def measure(title, server, page, seconds):
    before_s, start_s = cpu_s(counted(server)), time.monotonic()
    page.wait_for_timeout(seconds * 1000)
    used_s, took_s = cpu_s(counted(server)) - before_s, time.monotonic() - start_s
    rss, pss = megabytes(counted(server))
    print(f"{title:<36}% of a core   RSS MB   PSS MB")
    for name in rss:
        print(f"  {name:<34}{100 * used_s[name] / took_s:11.1f}{rss[name]:9.0f}{pss[name]:9.0f}")
    percent = 100 * used_s.total() / took_s
    print(f"  processor: {percent:.1f} % of a core; {verdict(percent, MOST_PERCENT)}")
    report_memory(rss, pss)


def review(server, page):
    page.goto(f"{server.url}/runs/{server.run.name}")
    expect(page.locator("canvas").first).to_be_visible(timeout=60_000)
    page.get_by_role("link", name="Report", exact=True).click()
    expect(page.frame_locator("iframe").locator("body")).to_contain_text(server.run.name, timeout=60_000)


def rates(server, seconds):
    """Samples and packets a second, of late."""
    run, profile, status = open_run(server.run), server.runtime.launch().profile, server.status()
    age_s = time.time() - psutil.Process(server.process.pid).create_time()
    window = (age_s - 5 - seconds, age_s - 5)
    samples = sum(
        run.read(name, *window).num_rows
        for name, each in profile.channels.items()
        if each.board in profile.boards
    )
    return samples / seconds, sum(each.packets for each in status.boards) / age_s


def baseline(folder, packets_per_s, seconds):
    with running(BARE, folder / "bare") as bare, socket.socket(type=socket.SOCK_DGRAM) as sock:
        address, processes = ("127.0.0.1", int(bare.stdout.readline())), {psutil.Process(bare.pid): "bare"}
        before_s = cpu_s(processes).total()
        for _ in range(round(packets_per_s * seconds)):
            sock.sendto(bytes(300), address)
            time.sleep(1 / packets_per_s)
        percent = 100 * (cpu_s(processes).total() - before_s) / seconds
        rss_mb = megabytes(processes)[0].total()
    print(
        f"baseline: bare Python that writes as many packets to a file: {percent:.1f} %, RSS {rss_mb:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=30, help="of each measurement")
    parser.add_argument("--profile", type=Path, help="another stand's, which is simulated")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        copy = folder / "profile"
        profile = (
            shutil.copytree(options.profile, copy) if options.profile else write_example(copy, MORE_BOARDS)
        )
        with Server(profile, folder / "data") as server, contextlib.closing(launch(playwright)) as browser:
            page = Console(browser.new_page(viewport=DESKTOP), server).page
            page.wait_for_timeout(10_000)  # past the boards' self-tests
            measure("Live", server, page, options.seconds)
            wait_for(lambda: time.sleep(1) or any(server.run.glob("samples/*.parquet")), 180)
            review(server, page)
            print("With a piece sealed, and the viewer and a report just used")
            report_memory(*megabytes(counted(server)))
            Console(page, server)
            wait_for(lambda: time.sleep(1) or not server.child("web").children(), 2 * IDLE_S)
            measure("Once their workers have ended", server, page, options.seconds)
            samples_per_s, packets_per_s = rates(server, options.seconds)
        print(f"The stand sent {samples_per_s:.0f} samples/s in {packets_per_s:.0f} packets/s.")
        baseline(folder, packets_per_s, options.seconds / 3)


if __name__ == "__main__":
    main()
