"""From a packet to ten browsers, the frame rate of 32 traces at 1 kHz, and with --minutes, memory.

One browser draws the traces. The other nine take and parse every update but draw nothing, since a crew's
browsers are not on the server's processors.
"""

import argparse
import contextlib
import socket
import threading
import time
from urllib.parse import urlencode

import numpy as np
import psutil
from playwright.sync_api import sync_playwright
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from benchmarks.harness import report, stand
from hotfire.wire.codec import encode
from hotfire.wire.packets import SensorData
from tests.browser.chromium import launch
from tests.browser.console import DESKTOP
from tests.web.links import gauges

BROWSERS, BOARDS = 10, 4
CHANNELS = [f"GAUGE{board + 1}.CH{connector + 1}" for board in range(BOARDS) for connector in range(8)]
CODES_PER_UNIT = 34359.738
PACKETS_PER_UNIT = 1000  # the first channel counts its packets
FILLED_MINUTES = 6  # until then the five minutes of history are still growing
FLAT_PERCENT = 10

WATCH = f"""
window.heard = [];
window.drawn = 0;
window.wallMs = () => performance.timeOrigin + performance.now();
const clearRect = CanvasRenderingContext2D.prototype.clearRect;
CanvasRenderingContext2D.prototype.clearRect = function (...area) {{
    drawn++;
    clearRect.apply(this, area);
}};
window.WebSocket = class extends WebSocket {{
    constructor(url) {{
        super(url);
        this.addEventListener("message", ({{ data }}) => {{
            const patch = window.heard && JSON.parse(data).traces?.find((p) => p.channel === "{CHANNELS[0]}");
            if (patch) heard.push([wallMs(), Math.max(...patch.values)]);
        }});
    }}
}};
"""
LISTEN = """url => {
    const socket = new WebSocket(url);
    socket.onmessage = () => socket.send("next");
}"""
BARE_DELAYS = """url => new Promise((resolve) => {
    const [socket, delays] = [new WebSocket(url), []];
    socket.onmessage = ({ data }) => delays.push(wallMs() - data);
    socket.onclose = () => resolve(delays);
})"""
BARE_CANVAS = """size => {
    const canvas = document.body.appendChild(Object.assign(document.createElement("canvas"), size));
    const brush = canvas.getContext("2d");
    requestAnimationFrame(function draw(ms) {
        brush.clearRect(0, 0, size.width, size.height);
        brush.fillRect(ms % size.width, 0, 2, size.height);
        requestAnimationFrame(draw);
    });
}"""


@contextlib.contextmanager
def sending(address):
    """Noise from each board, 10 samples to a packet. Gives the wall time of each of the first's packets."""
    sent_ms, stop, chance = [], threading.Event(), np.random.default_rng(1)

    def run(sockets):
        start_s = time.monotonic()
        while not stop.wait(start_s + len(sent_ms) / 100 - time.monotonic()):
            number = len(sent_ms)
            stamps_ms = tuple(range(10_000 + 10 * number, 10_010 + 10 * number))
            values = chance.normal(0, 5, (BOARDS, 8, 10)) + 100 * np.arange(8 * BOARDS).reshape(BOARDS, 8, 1)
            values[0, 0] = (number + 1) / PACKETS_PER_UNIT
            codes = (values * CODES_PER_UNIT).round().astype(int).tolist()
            packets = [SensorData("i", tuple(range(1, 9)), stamps_ms, tuple(map(tuple, c))) for c in codes]
            sent_ms.append(time.time() * 1000)
            for sock, packet in zip(sockets, packets, strict=True):
                sock.sendto(encode(packet), address)

    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(BOARDS)]
        for board, sock in enumerate(sockets):
            sock.bind((f"127.0.0.{101 + board}", 0))
        thread = threading.Thread(target=run, args=[sockets])
        thread.start()
        stack.callback(thread.join)
        stack.callback(stop.set)
        yield sent_ms


def delays_ms(page, sent_ms, numbers):
    """For each of those packets, the time until the first update that had it or a later one."""
    times_ms, values = np.array(page.evaluate("heard")).T
    firsts = np.searchsorted(np.round(values * PACKETS_PER_UNIT) - 1, numbers)
    return np.append(times_ms, np.inf)[firsts] - np.array(sent_ms)[numbers]


def bare_delays_ms(page):
    def tell_the_time(connection):
        with contextlib.suppress(ConnectionClosed):
            for _ in range(200):
                time.sleep(0.01)
                connection.send(str(time.time() * 1000))

    with serve(tell_the_time, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever).start()
        return page.evaluate(BARE_DELAYS, f"ws://127.0.0.1:{server.socket.getsockname()[1]}")


def frames_per_s(page, seconds):
    before, start_ms = page.evaluate("[drawn, wallMs()]")
    page.wait_for_timeout(seconds * 1000)
    after, end_ms = page.evaluate("[drawn, wallMs()]")
    return (after - before) * 1000 / (end_ms - start_ms)


def megabytes(server, page):
    tools = page.context.new_cdp_session(page)
    tools.send("HeapProfiler.collectGarbage")
    heap = tools.send("Runtime.getHeapUsage")["usedSize"]
    tools.detach()
    browser = [p for p in psutil.Process().children(recursive=True) if "chrom" in p.name()]
    return {
        "the page's heap": heap / 1e6,
        "the browser's processes": sum(p.memory_full_info().uss for p in browser) / 1e6,
        "the web process": server.child("web").memory_full_info().uss / 1e6,
        "all of the server": sum(p.memory_full_info().uss for p in server.family()) / 1e6,
    }


def report_memory(server, page, minutes):
    samples = []
    for minute in range(1, minutes + 1):
        page.wait_for_timeout(60_000)
        samples.append(megabytes(server, page))
        print(f"minute {minute:2}: " + ", ".join(f"{name} {mb:.1f} MB" for name, mb in samples[-1].items()))
    for name in samples[0]:
        filled = [sample[name] for sample in samples[FILLED_MINUTES - 1 :]]
        if len(filled) < 6:
            return print(f"memory: no verdict from less than {FILLED_MINUTES + 5} minutes")
        first, last = np.median(filled[:3]), np.median(filled[-3:])
        verdict = "met" if last <= first * (1 + FLAT_PERCENT / 100) else "MISSED"
        print(f"memory of {name}: {last:.1f} MB; flat within {FLAT_PERCENT} %: {verdict}")
        print(f"  baseline: once its history was full, {first:.1f} MB")
    return None


def open_pages(context, server):
    drawing, *others = pages = [context.new_page() for _ in range(BROWSERS)]
    drawing.goto(server.link)
    view = [("draft", ""), ("span", 10), *(("chart1", channel) for channel in CHANNELS)]
    drawing.goto(f"{server.url}/plots?{urlencode(view)}")
    drawing.get_by_text("Peak").wait_for()
    assert drawing.locator(".legend li").count() == len(CHANNELS)
    for page in others:
        page.goto(f"{server.url}/api/health")
        page.evaluate(LISTEN, server.url.replace("http", "ws") + "/api/live")
    drawing.bring_to_front()  # a tab behind others gets one frame a second
    drawing.wait_for_timeout(10_000)  # until the chart is full
    return pages


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=30, help="of delays and frames")
    parser.add_argument("--minutes", type=int, default=0, choices=range(61), metavar="0-60", help="of memory")
    options = parser.parse_args()
    with sync_playwright() as playwright, contextlib.closing(launch(playwright)) as browser:
        context = browser.new_context(viewport=DESKTOP)
        context.add_init_script(WATCH)
        with contextlib.closing(context.new_page()) as bare:
            baseline_ms = bare_delays_ms(bare)
            bare.evaluate(BARE_CANVAS, DESKTOP)
            limit = frames_per_s(bare, 3)

        with stand(gauges(BOARDS, rate_hz=1000)) as (server, boards), sending(boards.server) as sent_ms:
            boards.start()
            pages = open_pages(context, server)
            first = len(sent_ms)
            rate = frames_per_s(pages[0], options.seconds)
            numbers = np.arange(first, len(sent_ms))
            pages[0].wait_for_timeout(2000)
            each_ms = [delays_ms(page, sent_ms, numbers) for page in pages]
            report(f"packet to each of {BROWSERS} browsers", np.concatenate(each_ms), p99=100)
            report("  to the one that draws", each_ms[0], p99=100)
            report("  baseline: a bare WebSocket message", baseline_ms)
            verdict = "met" if rate >= 30 else "MISSED"
            print(f"{len(CHANNELS)} traces at 1 kHz: {rate:.1f} frames/s; >= 30: {verdict}")
            print(f"  baseline: one moving line, which is this browser's limit: {limit:.1f} frames/s")
            if options.minutes:
                for page in pages:
                    page.evaluate("heard = null")
                report_memory(server, pages[0], options.minutes)


if __name__ == "__main__":
    main()
