"""What is done to the server's processes, disk and clock. None of it leaves the soak's namespaces."""

import errno
import itertools
import shutil
import sys
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from pathlib import Path

import httpx
import psutil

from hotfire.services.clock import now_ns
from tests.namespaces import run
from tests.serving import is_running, wait_for

# In between, no process is ended: a restart would hide a leak.
_SPARED_FROM, _SPARED_TO = 0.35, 0.9
_DISK_BYTES = 4 * 2**30  # of memory, taken only as it is written


def _rounds(chance, choices):
    while True:
        yield from chance.sample(choices, len(choices))


def _until(timer, condition, seconds):
    """Whether it came true."""
    give_up_s = timer.elapsed_s + seconds
    while not (is_true := condition()) and timer.elapsed_s < give_up_s and timer.rest(0.05):
        pass
    return is_true


def strike_processes(server, timer, diary, chance):
    names = [process.name for process in server.runtime.host().processes]
    endings = _rounds(chance, list(itertools.product([*names, "core", "core"], ("killed", "frozen"))))
    pauses = _rounds(chance, [(name, "paused") for name in [*names, "core", "supervisor"]])
    while timer.rest(chance.uniform(0.5, 2.5)):
        name, stroke = next(pauses if _SPARED_FROM < timer.share < _SPARED_TO else endings)
        if name == "core" and chance.random() < 0.5:
            _until(timer, lambda: server.status().state == "Fire", 5)
        process = psutil.Process(server.process.pid) if name == "supervisor" else server.child(name)
        timer.say(f"{name} {stroke} in {server.status().state}")
        if name == "core":
            diary.core_faults_ns.append(now_ns())
        with suppress(psutil.NoSuchProcess):  # on a busy machine the supervisor may have come first
            _strike(process, stroke, {"core": 0.5, "supervisor": 6}.get(name, 2))
            diary.done[f"{name} {stroke}"] += 1
        if name != "supervisor":
            _wait_until_back(server, name)
        if stroke == "paused":
            timer.rest(chance.uniform(0, 8))


def _strike(process, stroke, pause_s):
    if stroke == "killed":
        process.kill()
    else:
        process.suspend()
    if stroke == "paused":
        time.sleep(pause_s)
        process.resume()
    else:
        wait_for(lambda: not is_running(process), 60)


def _wait_until_back(server, name):
    since_ns, pulse = now_ns(), server.runtime.slot(f"pulse-{name}")
    wait_for(lambda: int.from_bytes(pulse.read() or b"") > since_ns, 90)


class Disk:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        run("mount", "-t", "tmpfs", "-o", f"size={_DISK_BYTES}", "disk", folder)

    def fill_at_times(self, server, timer, diary, chance):
        def is_alarmed():
            return any(alarm.active and "not being saved" in alarm.text for alarm in server.status().alarms)

        while timer.rest(chance.uniform(15, 60)):
            self._fill()
            timer.say("disk full")
            since_ns = now_ns()
            diary.done["disk full, with an alarm"] += _until(timer, is_alarmed, 15)
            timer.rest(chance.uniform(10, 30))  # the journal's buffer holds about 200 s of this stand
            diary.full_disk_ns.append((since_ns, now_ns()))
            (self.folder / "filler").unlink()
            self._resize(_DISK_BYTES)
            timer.say("disk freed")

    def _fill(self):
        self._resize(shutil.disk_usage(self.folder).used + 2**25)
        try:
            (self.folder / "filler").write_bytes(bytes(2**26))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise

    def _resize(self, size):
        run("mount", "-o", f"remount,size={size}", self.folder)


class WallClock:
    """As the server's processes see it. The machine's own is never set."""

    def __init__(self, folder):
        self._file, library = folder / "clock-step", folder / "stepped_clock.so"
        self._file.write_bytes(bytes(8))
        run("cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("stepped_clock.c"), "-ldl")
        self.prefix = ["env", f"LD_PRELOAD={library}", f"SOAK_CLOCK={self._file}"]

    def step_at_times(self, server, timer, diary, chance):
        for sign in itertools.cycle((-1, 1)):
            if not timer.rest(chance.uniform(5, 40)):
                return
            step_s = sign * chance.choice((10, 3600, 40 * 86_400))
            with self._file.open("r+b") as file:
                file.write(step_s.to_bytes(8, sys.byteorder, signed=True))
            timer.say(f"clock set {step_s:+} s from the truth")
            has_arrived = _until(timer, lambda step_s=step_s: self._is_seen(server, step_s), 10)
            diary.done[f"clock stepped {'forward' if sign > 0 else 'back'}"] += has_arrived

    def _is_seen(self, server, step_s):
        """Every process reads the step, and the one that tells the time shows it."""
        with suppress(httpx.HTTPError, OSError):
            date = httpx.get(f"{server.url}/api/health", trust_env=False).headers["date"]
            return abs(parsedate_to_datetime(date).timestamp() - time.time() - step_s) < 3 and all(
                str(self._file) in Path(f"/proc/{process.pid}/maps").read_text()
                for process in server.family()
            )
        return False
