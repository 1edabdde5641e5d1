"""The soak itself, in its own namespaces."""

import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from itertools import pairwise
from pathlib import Path
from random import Random

from benchmarks.soak.boards import Boards
from benchmarks.soak.crew import NEXT_STATES, OPERATOR, operate, subscribe
from benchmarks.soak.diary import Diary, Timer
from benchmarks.soak.faults import Disk, WallClock, strike_processes
from benchmarks.soak.memory import judge_memory, watch_memory
from benchmarks.soak.safety import Valves, judge_journal
from benchmarks.soak.samples import Ledger
from benchmarks.soak.stand import write_profile
from benchmarks.soak.verdict import Verdict
from hotfire import open_run
from hotfire.journal.commands import Transition
from hotfire.journal.records import SECOND
from hotfire.services.clock import now_ns
from tests.namespaces import run, settle_in
from tests.serving import HOTFIRE, Server, wait_for
from tests.stands.small import load

_FULL_MINUTES = 30  # enough for every verdict to be judged
_LIVE_SILENCE_NS = 30 * SECOND  # the web process may be frozen, and then killed as soon as it is back


def soak(server, parts, minutes, seed, diary):
    timer = Timer(60 * minutes)
    with ThreadPoolExecutor(len(parts)) as pool:
        work = [pool.submit(part, server, timer, diary, Random(f"{seed} {part.__name__}")) for part in parts]
        try:
            wait(work, return_when=FIRST_EXCEPTION)
        finally:
            timer.end()
            diary.calmed_ns = now_ns()
    for part in work:
        part.result()


def kill_the_supervisor_in_a_burn(server, diary):
    def is_burning():
        if (state := server.status().state) in NEXT_STATES:
            server.ask(Transition(NEXT_STATES[state][0]))
        time.sleep(0.5)
        return server.status().state == "Fire"

    time.sleep(3)  # for delayed packets, and for one more from each board to show the last gap
    wait_for(is_burning, 60)
    diary.kernel_drops, diary.ended_ns = server.runtime.host().kernel_drops, now_ns()
    server.process.kill()
    wait_for(lambda: not server.family(), 60)


def judge_faults(wire, diary):
    names = sorted({name for name, _ in diary.memory} - {"supervisor"})
    wanted = [f"{name} {stroke}" for name in names for stroke in ("killed", "frozen")]
    wanted += ["supervisor paused", "disk full, with an alarm", "clock stepped forward", "clock stepped back"]
    wanted += [f"packets {mishap}" for mishap in ("lost", "doubled", "delayed")]
    done = diary.done + Counter({f"packets {mishap}": count for mishap, count in wire.mishaps.items()})
    figures = "; ".join(f"{fault} {done[fault]}" for fault in wanted)
    return Verdict("Every fault took effect", figures, [], all(done[fault] for fault in wanted))


def judge_live_view(diary, began_ns):
    times_ns = [began_ns, *diary.live_ns, diary.calmed_ns]
    longest_ns = max(later - earlier for earlier, later in pairwise(times_ns))
    failures = [*diary.live_errors, *["it stopped"] * (longest_ns > _LIVE_SILENCE_NS)]
    when_full = sum(start < ns < end for start, end in diary.full_disk_ns for ns in diary.live_ns)
    failures += ["it showed nothing while the disk was full"] * bool(diary.full_disk_ns and not when_full)
    return Verdict("The live view goes on", f"its longest silence is {longest_ns / SECOND:.1f} s", failures)


def judge_command(title, *arguments):
    result = subprocess.run([*HOTFIRE, *arguments], capture_output=True, text=True)
    lines = (result.stdout + result.stderr).splitlines()
    return Verdict(title, " ".join(lines[:2]), lines if result.returncode else [])


def verdicts(path, wire, diary):
    stored = open_run(path)
    yield judge_faults(wire, diary)
    ledger, valves = Ledger(stored, wire, diary), Valves(wire, diary, stored.manifest.started_ns)
    yield from ledger.verdicts()
    entries_ns = stored.samples("State").time_ns - stored.started_utc_ns + stored.manifest.started_ns
    yield from (valves.heartbeat(), valves.burns(entries_ns.tolist()), valves.aborts(ledger.stored))
    yield from judge_journal(stored, load(path / "profile"), wire, diary)
    yield judge_live_view(diary, stored.manifest.started_ns)
    yield from judge_memory(diary)
    yield judge_command("The run verifies", "runs", "verify", path)
    yield judge_command("The run replays", "replay", path)


def main(minutes, seed):
    settle_in()
    folder = Path(tempfile.mkdtemp(prefix="hotfire-soak-"))
    print(
        f"Soaking for {minutes:g} minutes with seed {seed}. {folder} is kept if a verdict fails.", flush=True
    )
    boards, disk, clock = Boards(seed), Disk(folder / "disk"), WallClock(folder)
    diary = Diary(time.time_ns() - now_ns())
    parts = [operate, subscribe, watch_memory, strike_processes, disk.fill_at_times, clock.step_at_times]
    profile, accounts = write_profile(folder / "profile"), {OPERATOR: "operator"}
    try:
        with Server(profile, disk.folder, sim=False, prefix=clock.prefix, accounts=accounts) as server:
            soak(server, parts, minutes, seed, diary)
            boards.calm()
            kill_the_supervisor_in_a_burn(server, diary)
    finally:
        shutil.copytree(disk.folder, folder / "data")
    wire = boards.stop()
    (folder / "evidence.pickle").write_bytes(pickle.dumps((wire, diary)))
    has_failed = False
    for verdict in verdicts(folder / "data" / server.run.relative_to(disk.folder), wire, diary):
        print(verdict, flush=True)
        has_failed |= bool(verdict.failures) or (minutes >= _FULL_MINUTES and not verdict.is_judged)
    if has_failed:
        sys.exit(1)
    run("umount", disk.folder)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(float(sys.argv[1]), int(sys.argv[2]))
