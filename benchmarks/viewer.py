"""The viewer on an hour of 100 channels at 1 kHz: a window over HTTP, and the first plot in a browser."""

import random
import sys
import time
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

import hotfire
from benchmarks.harness import report
from benchmarks.store import long_run
from tests.browser.chromium import launch
from tests.browser.console import DESKTOP
from tests.web.clients import operator
from tests.web.viewing import Viewer

CHANNELS = 8
POINTS = 2 * DESKTOP["width"]  # as the page asks
# The time from the start of the navigation to the frame after the one in which the plots got their data.
FIRST_PLOT = """async () => {
    const frame = () => new Promise(requestAnimationFrame);
    const drawn = () => /^[0-9-]/.test(document.querySelector(".curves li .figure")?.textContent ?? "");
    while (!drawn()) {
        if (performance.now() > 30_000) throw new Error("no plot within 30 s");
        await frame();
    }
    await frame();
    return performance.now();
}"""


def timed_ms(client, url, **query):
    start_s = time.perf_counter()
    client.get(url, params=query).raise_for_status()
    return (time.perf_counter() - start_s) * 1000


def windows(viewer, run, names, count):
    chance = random.Random(1)
    url, query = f"/api/runs/{run.id}/series", {"channel": names, "points": POINTS}
    with operator(viewer) as client:
        timed_ms(client, url, **query)  # starts the worker
        for length_s in (run.duration_s, run.duration_s / 10, 30, 1):
            starts_s = [chance.uniform(0, max(0, run.duration_s - length_s)) for _ in range(count)]
            times_ms = [timed_ms(client, url, **query, start=s, end=s + length_s) for s in starts_s]
            report(f"{CHANNELS} channels over HTTP, {length_s:.0f} s", times_ms, p50=50, p99=50)
        report("  baseline: an empty request", [timed_ms(client, "/api/session") for _ in range(count)])


def first_plot_ms(browser, viewer, path):
    """In a browser with nothing cached."""
    with browser.new_context(viewport=DESKTOP) as context:
        page = context.new_page()
        page.goto(f"{viewer.link}&{urlencode({'page': path})}", wait_until="commit")
        return page.evaluate(FIRST_PLOT)


def main():
    quick = "--quick" in sys.argv
    run = hotfire.open_run(long_run(quick))
    data = run.path.parents[1]
    names = [c.name for c in run.channels.values() if c.kind == "sensor"][::12][:CHANNELS]
    assert len(names) == CHANNELS
    path = f"/runs/{run.id}?{urlencode({'ch': names}, doseq=True)}"
    loads = 2 if quick else 5
    with sync_playwright() as playwright, launch(playwright) as browser:
        with Viewer(data) as viewer:
            windows(viewer, run, names, 10 if quick else 50)
            warm_ms = [first_plot_ms(browser, viewer, path) for _ in range(loads)]
        report("first plot", warm_ms, max=1000)
        cold_ms = []
        for _ in range(loads):
            with Viewer(data) as viewer, operator(viewer) as client:
                client.get("/api/session")
                cold_ms.append(first_plot_ms(browser, viewer, path))
        report("first plot, with no worker started yet", cold_ms, max=1000)


if __name__ == "__main__":
    main()
