"""A T7 at its top rate, 100,000 samples a second, counted in the stored run.

python -m benchmarks.labjack [SECONDS]
"""

import re
import socket
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from hotfire import open_run
from hotfire.labjack.registers import Registers
from hotfire.labjack.session import Session, stop_stream
from tests.labjack.jack import ADDRESS, T7, channel, own_ports, simulator, write_jack
from tests.serving import Server, free_port, wait_for
from tests.stands.small import load, redline

SAMPLES_PER_S = 100_000
PROCESSES = ("labjack", "core", "recorder", "sealer", "web")


def write_profile(folder, width):
    """Every input has a redline, so the core judges every sample."""
    modbus, stream = (free_port(socket.SOCK_STREAM) for _ in range(2))
    keys = f"scan_rate_hz = {SAMPLES_PER_S // width}\nmodbus_port = {modbus}\nstream_port = {stream}"
    inputs = "".join(channel(n, "PT", role=f"P{n}", signal="1-5V", full_scale=1000) for n in range(width))
    limits = "".join(redline(f"P{n}", above=650) for n in range(width))
    return write_jack(folder / "profile", keys, inputs, limits, own_ports())


def baseline(folder, seconds):
    profile = load(write_profile(folder, 1))
    board = profile.boards[T7]
    with (
        simulator(folder / "profile"),
        socket.create_connection((ADDRESS, board.listen_port)) as modbus,
        socket.create_connection((ADDRESS, board.scanning.port)) as frames,
        (folder / "stream").open("wb") as file,
    ):
        registers = Registers(lambda request: modbus.sendall(request) or modbus.recv(1040))
        Session(board, profile.time_sync, registers).start()
        began_s, cpu_s = time.monotonic(), time.process_time()
        while time.monotonic() < began_s + seconds:
            file.write(frames.recv(65536))
        share = (time.process_time() - cpu_s) / seconds
        stop_stream(registers)
        samples = file.tell() // (16 + 2 * board.scans_per_batch) * board.scans_per_batch
    print(f"Baseline, the stream copied to a file: {samples / seconds:,.0f} samples/s, {share:.1%} of a core")


def served(folder, seconds, width):
    profile = write_profile(folder, width)
    with simulator(profile) as unit, Server(profile, folder / "data", sim=False) as server:
        wait_for(lambda: any(r.name == "P0" and r.value is not None for r in server.status().readings))
        processes = {name: server.child(name) for name in PROCESSES}
        for process in processes.values():
            process.cpu_percent()
        time.sleep(seconds)
        shares = ", ".join(f"{name} {process.cpu_percent():.0f}%" for name, process in processes.items())
        unit.terminate()
        taken = int(re.search(r"(\d+) samples sent", unit.stdout.read())[1])
        server.wait_for_alarm("is not streaming")
        server.stop()
    run = open_run(server.run)
    tables = [run.read(f"P{n}") for n in range(width)]
    stored = sum(np.isfinite(table["value"].to_numpy()).sum() for table in tables)
    times_ns = tables[0]["time"].to_numpy().astype(np.int64)
    rate = stored / (times_ns[-1] - times_ns[0]) * 1e9
    frame = load(profile).boards[T7].scans_per_batch * width
    sent = taken // frame * frame  # the rest never filled a frame
    print(
        f"{width} x {SAMPLES_PER_S // width} Hz: {rate:,.0f} samples/s; "
        f"{sent:,} sent, {stored:,} stored; none lost: {'met' if stored == sent else 'MISSED'}\n"
        f"  share of a core: {shares}"
    )


def main():
    seconds = float(sys.argv[1]) if sys.argv[1:] else 30
    with tempfile.TemporaryDirectory() as folder:
        baseline(Path(folder), min(seconds, 5))
    for width in (1, 4):
        with tempfile.TemporaryDirectory() as folder:
            served(Path(folder), seconds, width)


if __name__ == "__main__":
    main()
