"""Whole tests, with boards on real UDP."""

import re
import socket
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect

import hotfire
from hotfire.journal.commands import Vote
from hotfire.wire import codec
from hotfire.wire.packets import SensorData
from tests.browser.console import Console
from tests.serving import HOTFIRE, Server, free_port, wait_for
from tests.stands.example import write_example
from tests.web.clients import operator

NEWTONS_PER_KG = 9.80665


@pytest.fixture
def profile(tmp_path):
    """The example, on ports of its own, and without its camera."""
    folder = write_example(tmp_path / "profile")
    text = (folder / "config.toml").read_text()
    # A solenoid board reports all ten coils, and only those that are listed become channels to count.
    text = re.sub(r'(?s)(type = "ACTUATOR".*?active_connectors = )\[.*?\]', rf"\1{list(range(1, 11))}", text)
    board_port = free_port()
    text = re.sub(r"(?m)^listen_port = .*\n", "", text)
    text = re.sub(r"(?m)^board_id = .*$", rf"\g<0>\nlisten_port = {board_port}", text)
    for old, new in (("5005", board_port), ("5006", free_port()), ("9998", free_port(socket.SOCK_STREAM))):
        text = re.sub(rf"port = {old}\b", f"port = {new}", text)
    (folder / "config.toml").write_text(text)
    return folder


@pytest.fixture
def real_server(profile, tmp_path):
    with Server(profile, tmp_path / "data", sim=False) as server:
        yield server


@contextmanager
def boards(profile):
    with subprocess.Popen([*HOTFIRE, "sim", str(profile)], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def reading(server, name):
    return next(reading.value for reading in server.status().readings if reading.name == name) or 0


@pytest.mark.long
def test_a_hot_fire_by_hand_is_recorded_whole(real_server, profile, new_page):
    server, console = real_server, Console(new_page(), real_server)
    expect(console.panel("Boards").get_by_text("MISSING")).to_have_count(8)
    expect(console.page.get_by_text("Simulated")).to_have_count(0)

    with boards(profile) as simulator:
        server.wait_until_ready()
        expect(console.valve("Fuel Main").first).to_have_text("unknown")
        console.enter("Armed")
        for state, scale, full_kg in (("Fuel Fill", "Fuel Mass", 6.95), ("LOX Fill", "LOX Mass", 9.95)):
            console.enter(state)
            wait_for(lambda scale=scale, full_kg=full_kg: reading(server, scale) > full_kg)
        console.enter("Standby")
        console.enter("Press")
        expect(console.page.get_by_text("times out in")).to_be_visible()
        running = console.page.get_by_label("press.script").locator("[aria-current=step]")
        expect(running).to_have_text(re.compile(r"3 delay\(1\)|(7|11) +delay\(0.1\)|13 delay\(0.5\)"))
        expect(console.state).to_have_text("Ready")
        for station in server.status().crew.poll:
            server.ask(Vote(station, True))

        console.button("Fire").dblclick()
        expect(console.page.get_by_text("Burns for 5.0 s, then goes to Purge")).to_be_visible()
        second_step = console.page.get_by_role("group", name="Enter Fire?")
        expect(second_step.get_by_role("definition")).to_contain_text(["Pad GO", "recording"])
        assert server.status().state == "Ready"
        console.button("Confirm Fire").click()
        expect(console.state).to_have_text("Fire")
        expect(console.valve("Fuel Main")).to_have_text(["open", "open", ""])
        expect(console.page.get_by_text("left, then Purge")).to_be_visible()
        console.button("Extend").click()
        expect(console.answer).to_have_text("Extend: DONE")
        expect(console.state).to_have_text("Vent")
        wait_for(lambda: reading(server, "Fuel Tank") < 25 and reading(server, "LOX Tank") < 25, 60)
        console.enter("Idle")
        expect(console.panel("Alarms")).to_contain_text("None")

        simulator.terminate()
        sent = dict(re.findall(r"board (\d+) .*: (\d+) samples sent", simulator.communicate(timeout=30)[0]))
    expect(console.panel("Boards").get_by_text(re.compile(r"LOST \d"))).to_have_count(8)
    channels = server.runtime.launch().profile.channels.values()
    server.stop()

    run = hotfire.open_run(server.run)
    assert len(sent) == 8
    for board, count in sent.items():
        assert sum(run.read(c.name).num_rows for c in channels if c.board == int(board)) == int(count)

    thrust = run.read("Thrust").drop_null()
    newtons = thrust["value"].to_numpy() * NEWTONS_PER_KG
    burning = newtons > 3000
    times_s = thrust["time"].to_numpy().astype(np.int64)[burning] / 1e9
    assert times_s[-1] - times_s[0] == pytest.approx(6, abs=0.2)  # the profile's extended burn
    assert np.median(newtons[burning]) == pytest.approx(6550, rel=0.02)


# The highest row of a chart's plotting area that has a pixel of the Fuel Tank's colour, from 0 to 1.
TOP_OF_TRACE = """canvas => {
    const [width, height] = [canvas.width - 45, canvas.height];  // without the traces' numbers
    const {data} = canvas.getContext("2d").getImageData(0, 0, width, height);
    for (let i = 0; i < data.length; i += 4)
        if (data[i + 3] > 100 && data[i] > 200 && data[i + 1] < 170 && data[i + 2] > 240)
            return Math.floor(i / 4 / width) / height;
    return 1;
}"""


def test_a_spike_of_one_sample_reaches_the_chart(real_server, new_page):
    """I3"""
    launch = real_server.runtime.launch()
    calm, spike = (round(launch.curves["Fuel Tank"].code_at(psi)) for psi in (100, 876))
    watching = Console(new_page(), real_server)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as board:
        board.bind(("127.0.0.21", 0))
        for packet in range(40):
            stamps_ms = tuple(range(1000 + 45 * packet, 1045 + 45 * packet, 5))
            codes = tuple(spike if (packet, i) == (20, 4) else calm for i in range(9))
            data = SensorData("i", (1,), stamps_ms, (codes,), timestamp_ms=stamps_ms[-1])
            board.sendto(codec.encode(data), ("127.0.0.1", launch.server_port))
            time.sleep(0.045)
        board.sendto(b"\x03", ("127.0.0.1", launch.server_port))

    for console in (watching, Console(new_page(), real_server)):
        console.button("5 min").click()
        chart = console.page.get_by_label("Chart of psi")
        expect(chart).to_contain_text("Peak 876.0, Fuel Tank")
        wait_for(lambda chart=chart: chart.locator("canvas").evaluate(TOP_OF_TRACE) < 0.15)
    expect(watching.panel("Alarms")).to_contain_text("876.0 psi")
    expect(watching.panel("Boards")).to_contain_text("Rejected packets")

    with operator(real_server) as client:  # a real stand offers no faults
        assert client.post("/api/sim/inject", json={"kind": "lost_link"}).status_code == 404


def test_one_button_plays_a_whole_test(shared_server, new_page):
    console = Console(new_page(), shared_server)
    console.button("Watch a whole test").click()
    expect(console.state).to_have_text("Fire", timeout=90_000)
    expect(console.page.get_by_label("Chart of high-range kg")).to_contain_text(
        re.compile(r"Peak 6\d\d\.\d, Thrust")
    )
    expect(console.tab("Simulator")).to_contain_text(re.compile("nominal: (passed|failed)"), timeout=90_000)
    assert "nominal: passed" in console.tab("Simulator").inner_text()
