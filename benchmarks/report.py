"""How far the report's figures are from the simulator's truth, by the burn's length. The target is 1 %.

Each burn has its own seed and is aborted at its own instant, so that its edges fall anywhere between samples.
"""

import sys
import tempfile
import time
from pathlib import Path

from hotfire.journal.commands import Abort
from hotfire.runs.report.analyse import analyse
from tests.report.simulated import Day

GATE_MS = 500  # after T-0
AREAS_MM2 = ((50.4, 32.0), (50.4, 32.5))


def errors(firing, truth):
    for key, value in truth.get("figures", {}).items():
        yield key, firing.figures[key].value / value - 1
    for feed, areas_mm2 in zip(firing.feeds, AREAS_MM2, strict=True):
        for area, true_mm2 in zip(feed.areas, areas_mm2, strict=False):
            yield "cda", area.cda.value / true_mm2 - 1


def main():
    seeds = range(2 if "--quick" in sys.argv else 10)
    titles = ("whole, 5 s", "aborted, 4 s", "aborted, 2.5 s", "aborted, 1 s", "flow, 2 s")
    worst, took_s = {title: {} for title in titles}, []
    for seed in seeds:
        day = Day(seed)
        day.fire()
        for burn_ms in (4000, 2500, 1000):
            day.fire(at_ms=GATE_MS + burn_ms + 5 * seed, act=lambda stand: stand.ask(Abort()))
        day.fire("Flow Test")
        with tempfile.TemporaryDirectory() as folder:
            run, began_s = day.save(Path(folder)), time.perf_counter()
            firings = analyse(run).firings
            took_s.append((time.perf_counter() - began_s) / len(firings))
        for title, firing, truth in zip(titles, firings, day.truths, strict=True):
            for key, error in errors(firing, truth):
                worst[title][key] = max(worst[title].get(key, 0), abs(error) * 100)
    print(f"The worst error of {len(seeds)} firings, against the simulator's truth; target <= 1 %")
    print(f"{'':14}" + "".join(f"{title:>16}" for title in titles))
    for key in worst[titles[0]]:
        row = (worst[title].get(key) for title in titles)
        cells = ("" if e is None else f"{e:.2f} % {'met   ' if e <= 1 else 'MISSED'}" for e in row)
        print(f"{key:14}" + "".join(f"{cell:>16}" for cell in cells))
    print(f"Analysis takes {min(took_s):.2f} s a firing")


if __name__ == "__main__":
    main()
