"""The simulated stand's scenarios. They play in the server, so closing a page does not end one."""

import threading
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from hotfire.services.runtime import Launch, Runtime
from hotfire.services.sim_link import plumbing_of
from hotfire.services.simulator.player import play
from hotfire.sim.scenario import Scenario, ScenarioError, load_scenario

_MAX_LINES = 100


@dataclass(slots=True)
class Playback:
    scenario: str
    outcome: Literal["playing", "passed", "failed", "stopped"]
    lines: list[str]


class Scenarios:
    def __init__(self, runtime: Runtime, launch: Launch) -> None:
        self.playback: Playback | None = None  # the latest
        self.player: str | None = None  # who started it
        self._runtime, self._launch = runtime, launch
        self._stop = threading.Event()

    @cached_property
    def by_name(self) -> dict[str, Scenario | str]:
        """Each scenario under its file's name, or why it cannot be played."""
        found: dict[str, Scenario | str] = {}
        plumbing = plumbing_of(self._launch)
        for path in sorted(Path(self._launch.run, "profile", "scenarios").glob("*.toml")):
            try:
                found[path.stem] = load_scenario(path, self._launch.profile, plumbing)
            except ScenarioError as error:
                found[path.stem] = str(error)
        return found

    def start(self, name: str, sender: str) -> str | None:
        """Returns why it was not started."""
        scenario = self.by_name.get(name, f"there is no scenario called {name}")
        if isinstance(scenario, str):
            return scenario
        if self.playback and self.playback.outcome == "playing":
            return f"{self.playback.scenario} is still playing"
        self.playback, self.player = Playback(name, "playing", []), sender
        self._stop.clear()
        threading.Thread(target=self._play, args=(scenario, self.playback, sender), daemon=True).start()
        return None

    def stop(self) -> None:
        self._stop.set()

    def _play(self, scenario: Scenario, playback: Playback, sender: str) -> None:
        def add_line(line: str) -> None:
            playback.lines = [*playback.lines, line][-_MAX_LINES:]

        passed = False
        try:
            passed = play(scenario, self._runtime, sender, self._stop, add_line)
        finally:
            playback.outcome = "passed" if passed else "stopped" if self._stop.is_set() else "failed"
