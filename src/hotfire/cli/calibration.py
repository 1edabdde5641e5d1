"""`hotfire calibration`"""

import sys
from collections.abc import Callable
from datetime import UTC, datetime
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from hotfire.calibration import actions
from hotfire.calibration.actions import Action
from hotfire.calibration.entry import CalibrationError
from hotfire.calibration.overview import Overview, overview
from hotfire.cli.calibration_import import agreed_import
from hotfire.cli.check import load_or_fail
from hotfire.cli.common import DEFAULT_DATA, DataOption, failing_on, terminal_sender
from hotfire.cli.options import with_options
from hotfire.cli.printing import print_table, say
from hotfire.profile.load import load_profile
from hotfire.services.calibrator.client import Client

app = typer.Typer(no_args_is_help=True, help="Calibrate sensors, through a running server or without one.")

Sensor = Annotated[str, typer.Argument(metavar="SENSOR", help="A role or an entity.")]
Sensors = Annotated[list[str], typer.Argument(metavar="SENSOR", help="Roles or entities.")]
Valve = Annotated[str, typer.Argument(metavar="VALVE")]
SetName = Annotated[str, typer.Argument(metavar="NAME")]


class End(StrEnum):
    CLOSED = "closed"
    OPEN = "open"


def _client(
    profile: Annotated[
        Path | None, typer.Option("--profile", metavar="PROFILE", help="Needed where no server runs.")
    ] = None,
    sim: Annotated[bool, typer.Option("--sim", help="The simulated stand's calibration.")] = False,
    data: DataOption = DEFAULT_DATA,
) -> Client:
    # Its findings are shown only where they keep it from loading.
    loaded = (load_profile(profile).profile or load_or_fail(profile)[1]) if profile else None
    client = Client(data, loaded, sim)
    say(f"Stand: {client.desk.profile.name}{', SIMULATED' if client.desk.simulated else ''}")
    return client


def _command(name: str) -> Callable[[Callable[..., None]], object]:
    """A command whose first parameter is a `Client`. It gets the options that choose one."""
    failing = partial(failing_on, CalibrationError)
    return lambda function: app.command(name)(with_options(function, _client, failing))


@_command("list")
def list_(client: Client) -> None:
    """Every sensor's model and state."""
    sensors = _overview(client).sensors
    rows = [("SENSOR", "ENTITY", "MODEL", "CALIBRATED", "POINTS", "CURVE", "UNCERTAINTY", "TARE")]
    for s in sensors:
        show = client.desk.sensors[s.name].show
        extras = ["" if value is None else show(value) for value in (s.uncertainty, s.tare)]
        state = "yes" if s.calibrated else "NO"
        rows.append((s.name, s.entity, s.model, state, str(len(s.points)), s.basis, extras[0], extras[1]))
    print_table(rows)
    say(*(f"{s.name}: {warning}" for s in sensors for warning in s.warnings))


@_command("show")
def show(client: Client, name: Sensor) -> None:
    """One sensor's points and residuals."""
    sensor = client.desk.find(name)
    view = next(view for view in _overview(client).sensors if view.name == sensor.name)
    state = "calibrated" if view.calibrated else "NOT calibrated"
    say(f"{view.name} ({view.entity}), model {view.model}: {view.basis}; {state}", *view.warnings)
    for label, value in (("Uncertainty (95 %)", view.uncertainty), ("Tare", view.tare)):
        say(*([] if value is None else [f"{label}: {sensor.show(value)}"]))
    if view.valve:
        say(f"Driven with {view.valve.closed_ma:g} mA closed and {view.valve.open_ma:g} mA open")
    rows = [("POINT", "REFERENCE", "CODE", "RESIDUAL", "CAPTURED (UTC)", "NOTE")]
    for number, p in enumerate(view.points, 1):
        note = ", ".join(["not settled"] * (not p.settled) + ["outlier"] * p.outlier)
        reference, residual = f"{p.reference:g} {view.unit}", sensor.show(p.residual)
        rows.append((str(number), reference, f"{p.code:.10g}", residual, _when(p.time_s), note))
    print_table(rows if view.points else [])


@_command("capture")
def capture(
    client: Client,
    names: Sensors,
    reference: Annotated[float, typer.Option(metavar="VALUE", help="The true value, in the sensors' unit.")],
) -> None:
    """Add a point to each sensor, from its last second."""
    _ask(client, actions.Capture(tuple(names), reference))


@_command("zero")
def zero(client: Client, names: Annotated[list[str] | None, typer.Argument(metavar="SENSOR")] = None) -> None:
    """Make vented or unloaded sensors read 0. With no name, every pressure sensor."""
    _ask(client, actions.Zero(tuple(names or ())))


@_command("tare")
def tare(
    client: Client, names: Sensors, off: Annotated[bool, typer.Option("--off", help="Remove it.")] = False
) -> None:
    """Display the present load as 0."""
    _ask(client, actions.Tare(tuple(names), not off))


@_command("clear")
def clear(client: Client, names: Sensors) -> None:
    """Go back to the datasheet."""
    _ask(client, actions.Clear(tuple(names)))


@_command("remove")
def remove(
    client: Client, name: Sensor, number: Annotated[int, typer.Argument(metavar="POINT", min=1, max=9999)]
) -> None:
    """Remove one point, by its number in `show`."""
    _ask(client, actions.RemovePoint(name, number))


@_command("history")
def history(client: Client) -> None:
    """The changes that can be undone, the last first."""
    changes = [(_when(each.time_s), each.sender, each.what) for each in _overview(client).history]
    print_table([("WHEN (UTC)", "WHO", "WHAT"), *changes])


@_command("undo")
def undo(client: Client, yes: Annotated[bool, typer.Option("--yes", help="Ask nothing.")] = False) -> None:
    """Take back the last change."""
    last = next(iter(_overview(client).history), None)
    if last:
        say(f"The last change: {last.what}, by {last.sender}, at {_when(last.time_s)} UTC")
        if sys.stdin.isatty() and not yes and not typer.confirm("Undo it?"):
            raise CalibrationError("nothing is undone")
    _ask(client, actions.Undo(last.time_s if last else None))


@_command("end")
def end(client: Client, valve: Valve, which: Annotated[End, typer.Argument(metavar="closed|open")]) -> None:
    """Take a ball valve's present position for one of its ends."""
    _ask(client, actions.CaptureEnd(valve, "open" if which is End.OPEN else "closed"))


@_command("drive")
def drive(client: Client, valve: Valve, closed_ma: float, open_ma: float) -> None:
    """Set the currents that close and open a ball valve."""
    _ask(client, actions.SetDrive(valve, closed_ma, open_ma))


@_command("trust")
def trust(client: Client) -> None:
    """On a simulated stand, let every datasheet count as a calibration."""
    _ask(client, actions.Trust())


@_command("sets")
def sets(client: Client) -> None:
    """List the named sets."""
    rows = [(each.name, _when(each.time_s), ", ".join(each.sensors)) for each in _overview(client).sets]
    print_table([("SET", "SAVED (UTC)", "SENSORS"), *rows])


@_command("save")
def save(client: Client, name: SetName) -> None:
    """Keep the present calibration as a named set."""
    _ask(client, actions.SaveSet(name))


@_command("load")
def load(client: Client, name: SetName) -> None:
    """Put a named set in place of the present calibration."""
    _ask(client, actions.LoadSet(name))


@_command("delete")
def delete(client: Client, name: SetName) -> None:
    """Delete a named set."""
    _ask(client, actions.DeleteSet(name))


@_command("import")
def import_(
    client: Client,
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    pairs: Annotated[
        list[str] | None, typer.Option("--map", metavar="KEY=SENSOR", help="Repeatable.")
    ] = None,
    skips: Annotated[list[str] | None, typer.Option("--skip", metavar="KEY", help="Leave it out.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Ask nothing.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would happen.")] = False,
) -> None:
    """Read a Diablo calibration file or a bench CSV."""
    if action := agreed_import(client, file, pairs or [], skips or [], yes, dry_run):
        _ask(client, action)


def _overview(client: Client) -> Overview:
    return overview(client.desk, client.store.read())


def _ask(client: Client, action: Action) -> None:
    """The exit status is 0 only if all of it was done."""
    outcome = client.ask(terminal_sender(), action)
    if outcome.outcome == "done" or len(outcome.results) > 1:
        say(*map(str, outcome.results))
    if outcome.outcome != "done":
        raise CalibrationError(f"{outcome.outcome}: {outcome.reason}")
    say(f"Done; {outcome.reason}." if outcome.reason else "Done.")
    raise typer.Exit(0 if all(result.done for result in outcome.results) else 1)


def _when(time_s: float) -> str:
    return f"{datetime.fromtimestamp(time_s, UTC):%Y-%m-%d %H:%M:%S}" if time_s else ""
