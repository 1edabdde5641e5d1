"""How much faster than real time the example's scenarios are rehearsed. The target is 10 times."""

import time
from statistics import median

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal.records import SECOND
from hotfire.profile.load import load_profile
from hotfire.sim.example import EXAMPLE
from hotfire.sim.player import Player
from hotfire.sim.scenario import load_scenario
from hotfire.sim.virtual import VirtualStand

REPEATS = 3


def main() -> None:
    loaded = load_profile(EXAMPLE)
    profile, plumbing = loaded.profile, loaded.plumbing
    assert profile
    curves = datasheet_curves(profile)
    print(f"{'scenario':16}{'stand time':>12}{'times real time':>18}  (median of {REPEATS})")
    for path in sorted((EXAMPLE / "scenarios").glob("*.toml")):
        scenario, speeds = load_scenario(path, profile, plumbing), []
        for _ in range(REPEATS):
            began_s = time.perf_counter()
            stand = VirtualStand(profile, curves, plumbing, control=loaded.control)
            player = Player(scenario, stand, "benchmark", lambda _: None)
            if not player.play():
                raise SystemExit(f"{scenario.name} failed {player.problem}")
            speeds.append(stand.now_ns / SECOND / (time.perf_counter() - began_s))
        print(f"{scenario.name:16}{stand.now_ns / SECOND:10.1f} s{median(speeds):18.0f}")


if __name__ == "__main__":
    main()
