"""`hotfire rehearse`: a scenario against the real core and the simulated stand, in virtual time."""

import os
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from hotfire.calibration.curve import Curve
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.calibration.entry import Sensor
from hotfire.cli.check import load_or_fail
from hotfire.cli.common import DEFAULT_DATA, DataOption, ProfileArgument, fail
from hotfire.cli.printing import say
from hotfire.cli.reading import failing
from hotfire.journal import frames
from hotfire.journal.commands import Shutdown
from hotfire.journal.file import JournalWriter
from hotfire.journal.records import SECOND
from hotfire.profile.model import Profile
from hotfire.runs.sealing import seal
from hotfire.runs.store import create_run, hold_live, journal_path
from hotfire.sim.player import Player
from hotfire.sim.scenario import Scenario, ScenarioError, load_scenario
from hotfire.sim.virtual import VirtualStand
from hotfire.telemetry.events import EventLog

_SENDER = "rehearsal"
_WIND_DOWN_MS = 10_000  # beyond the abort chain's own timers

ScenarioArgument = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A file, or the name of one in the profile's scenarios/.")
]


def command(folder: ProfileArgument, name: ScenarioArgument, data: DataOption = DEFAULT_DATA) -> None:
    """Play a scenario on the simulated stand, faster than real time, and say whether it went as expected."""
    loaded, profile = load_or_fail(folder)
    try:
        scenario = load_scenario(_find(folder, name), profile, loaded.plumbing)
    except ScenarioError as error:
        fail("the scenario cannot be played:", *str(error).splitlines())
    curves = _curves(profile)
    stand = VirtualStand(profile, curves, loaded.plumbing, control=loaded.control)
    try:
        run = create_run(data, profile, loaded.files, curves, True, stand.now_ns, time.time_ns())
        live = hold_live(run)
    except OSError as error:
        fail(f"cannot make a run in {data}: {error.strerror}")
    began_s = time.perf_counter()
    try:
        problem = _play(scenario, stand)
        _shut_down(stand)
    finally:
        _save(stand, run)
        os.close(live)
    took_s, stand_s = time.perf_counter() - began_s, stand.now_ns / SECOND
    with failing():
        seal(run)
    typer.echo(f"\nFAILED {scenario.name} {problem}" if problem else f"\nPASSED {scenario.name}")
    typer.echo(f"{stand_s:.1f} s of stand time in {took_s:.1f} s, {stand_s / took_s:.0f} times real time")
    typer.echo(f"run: {run}")
    raise typer.Exit(1 if problem else 0)


def _curves(profile: Profile) -> dict[str, Curve]:
    """Simulated sensors follow their datasheets, so here those count as calibrations."""
    curves = datasheet_curves(profile)
    fitted = [name for name in Sensor.all_of(profile) if not curves[name].calibrated]
    if fitted:
        say(f"Taken as calibrated, but on the stand they need points: {', '.join(fitted)}")
    return curves | {name: replace(curves[name], calibrated=True) for name in fitted}


def _find(folder: Path, name: str) -> Path:
    scenarios = folder / "scenarios"
    path = next(filter(os.path.isfile, (Path(name), scenarios / name, scenarios / f"{name}.toml")), None)
    if path is None:
        known = ", ".join(sorted(path.stem for path in scenarios.glob("*.toml"))) or "none"
        fail(f"there is no scenario {name!r}, as a file or in {scenarios}, which has: {known}")
    return path


def _play(scenario: Scenario, stand: VirtualStand) -> str | None:
    """Prints the timeline: the scenario's steps, marked, among the lines of the event log."""
    log, logged = EventLog(), 0

    def show(step: str) -> None:
        nonlocal logged
        for line in log.feed(stand.records[logged:]):
            if line.kind not in ("command", "note"):  # the steps say the same
                mark = "!" if line.level == "alarm" else " "
                say(f"{line.time_ns / SECOND:8.3f} {mark}   {line.text}")
        logged = len(stand.records)
        typer.echo(f"{stand.now_ns / SECOND:8.3f} > {step}")

    say(f"{scenario.name}: {scenario.description}".removesuffix(": "))
    player = Player(scenario, stand, _SENDER, show)
    player.play()
    show("end")
    return player.problem


def _shut_down(stand: VirtualStand) -> None:
    holds_ms = sum(s.hold.max_ms for s in stand.profile.states.values() if s.is_abort and s.hold)
    stand.ask(Shutdown("the rehearsal ended"), _SENDER)
    stand.run_until(lambda: stand.stopped, holds_ms + _WIND_DOWN_MS)


def _save(stand: VirtualStand, run: Path) -> None:
    try:
        with closing(JournalWriter(journal_path(run))) as journal:
            journal.append([frames.pack(n, frames.encode_record(r)) for n, r in enumerate(stand.records)])
            journal.sync()
    except OSError as error:
        fail(f"cannot save the run {run}: {error.strerror}")
