"""Each process's own memory, over its longest life."""

from contextlib import suppress

import psutil

from benchmarks.soak.verdict import Verdict

_WARM_UP_S = 360  # the live plots' history fills for five minutes
_LEAST_HALF_S = 240  # two of the sealer's pieces
_GROWTH_BYTES, _GROWTH_SHARE = 2e6, 0.05


def watch_memory(server, timer, diary, _):
    while timer.rest(1):
        pids = {process.name: process.pid for process in server.runtime.host().processes if process.pid}
        for name, pid in {"supervisor": server.process.pid, **pids}.items():
            with suppress(psutil.NoSuchProcess):
                memory = psutil.Process(pid).memory_info()
                diary.memory[name, pid].append((timer.elapsed_s, memory.rss - memory.shared))


def _floor(sizes):
    return sorted(sizes)[len(sizes) // 4]


def judge_memory(diary):
    """After a warm-up, one half against the other. A leak lifts the floor; peaks come and go."""
    by_length = sorted(diary.memory.items(), key=lambda item: len(item[1]))
    for name, life in sorted({name: life for (name, _), life in by_length}.items()):
        (born_s, _), (last_s, _) = life[0], life[-1]
        warm_s = born_s + min(_WARM_UP_S, (last_s - born_s) / 2)
        half_s = (last_s - warm_s) / 2
        before = _floor([size for s, size in life if warm_s <= s <= warm_s + half_s] or [0])
        after = _floor([size for s, size in life if s >= warm_s + half_s])
        is_judged = half_s >= _LEAST_HALF_S
        has_grown = is_judged and after - before > _GROWTH_BYTES + _GROWTH_SHARE * before
        figures = f"{before / 1e6:.1f} MB, then {after / 1e6:.1f} MB, in a life of {last_s - born_s:.0f} s"
        figures += f"; at most {max(size for _, size in life) / 1e6:.1f} MB"
        yield Verdict(f"Memory of {name}", figures, ["it grows"] * has_grown, is_judged)
