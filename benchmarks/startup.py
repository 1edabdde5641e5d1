"""From starting `hotfire serve` to its sign-in link, which is printed once every process is ready."""

import subprocess
import sys
import tempfile
import time

from benchmarks.harness import report
from hotfire.sim.example import EXAMPLE
from tests.serving import Server

STARTS = 5


def main():
    ready_ms, bare_ms = [], []
    for _ in range(STARTS):
        start_s = time.monotonic()
        with tempfile.TemporaryDirectory() as data, Server(EXAMPLE, data, sim=True):
            ready_ms.append((time.monotonic() - start_s) * 1000)
        start_s = time.monotonic()
        subprocess.run([sys.executable, "-c", "import fastapi, numpy, uvicorn"], check=True)
        bare_ms.append((time.monotonic() - start_s) * 1000)
    report("serve --sim ready", ready_ms, max=3000)
    report("  baseline: importing the web libraries", bare_ms)


if __name__ == "__main__":
    main()
