"""`hotfire lut`: the thrust controller's lookup tables."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import isfinite, nan, prod
from pathlib import Path
from typing import Annotated

import numpy as np
import tomlkit
import typer
from tomlkit.exceptions import TOMLKitError

from hotfire.cli.common import ProfileArgument, fail
from hotfire.cli.printing import say
from hotfire.cli.progress import progress_bar
from hotfire.control.npz import from_npz, to_npz
from hotfire.control.tables import Axes, Node, engine_nodes, policy_nodes, tabulate
from hotfire.disk import write_whole
from hotfire.profile.config import CONFIG
from hotfire.profile.controller_settings import Altitude, Control, Thrust
from hotfire.profile.controller_table import MAX_TABLE_BYTES, LookupTable, TableError, from_bin, to_bin
from hotfire.profile.load import load_profile
from hotfire.profile.pressure import absolute_pa, gauge_psi

MAX_NODES = 100_000
_FORMATS = {".bin": (from_bin, to_bin), ".npz": (from_npz, to_npz)}

app = typer.Typer(no_args_is_help=True, help="Build and read the thrust controller's lookup tables.")

Range = tuple[float, float] | None
_PSI_HELP = "tank's pressures, in psi. By default, the upper half of what it can hold."
FuelOption = Annotated[Range, typer.Option(metavar="LOW HIGH", help=f"The fuel {_PSI_HELP}")]
OxOption = Annotated[Range, typer.Option(metavar="LOW HIGH", help=f"The oxidiser {_PSI_HELP}")]
PointsOption = Annotated[int, typer.Option(min=2, max=300, help="How many pressures of each tank.")]
OutputOption = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A .bin or .npz file.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]
TableArgument = Annotated[Path, typer.Argument(metavar="TABLE", help="A .bin or .npz file.")]


@app.command()
def engine(
    profile: ProfileArgument,
    output: OutputOption,
    fuel_psi: FuelOption = None,
    ox_psi: OxOption = None,
    points: PointsOption = 25,
    force: ForceOption = False,
) -> None:
    """Tabulate thrust, mixture ratio and flows over the two tank pressures."""
    _check_output(output, force)
    control = _control(profile)
    axes = _pressure_axes(control, fuel_psi, ox_psi, points)
    _write(_build(axes, engine_nodes(control, axes)), output)


@app.command()
def policy(
    profile: ProfileArgument,
    output: OutputOption,
    fuel_psi: FuelOption = None,
    ox_psi: OxOption = None,
    points: PointsOption = 13,
    thrust_n: Annotated[
        Range, typer.Option(metavar="LOW HIGH", help="By default, what those pressures can give.")
    ] = None,
    thrust_points: Annotated[int, typer.Option(min=2, max=300, help="How many thrusts.")] = 9,
    ratio: Annotated[
        list[float] | None,
        typer.Option(help="A mixture ratio; repeat it for more. By default, the profile's."),
    ] = None,
    force: ForceOption = False,
) -> None:
    """Tabulate the solver's duties over the tank pressures, the thrust wanted and the mixture ratio."""
    _check_output(output, force)
    control = _control(profile)
    ratios = sorted(set(ratio or ()))
    if not ratios and isinstance(control.goal, Thrust | Altitude):
        ratios = [control.goal.mixture_ratio]
    if not ratios or not all(0.1 <= each <= 20 for each in ratios):
        fail("give a --ratio from 0.1 to 20")
    axes = _pressure_axes(control, fuel_psi, ox_psi, points)
    low_n, high_n = (
        control.engine.most_thrust_n(ratios[0], [grid[end] for grid in axes.values()]) for end in (0, -1)
    )
    axes["thrust_desired"] = _grid("--thrust-n", thrust_n or (low_n, high_n), thrust_points, 1e9)
    axes["MR_ref"] = ratios
    _write(_build(axes, policy_nodes(control, axes)), output)


@app.command()
def show(
    table: TableArgument,
    at: Annotated[
        list[str] | None,
        typer.Option(metavar="AXIS=VALUE", help="Read it at a point: once for each axis, in SI units."),
    ] = None,
) -> None:
    """List a table's axes and outputs, or read it at a point."""
    lookup = _read(table)
    if at:
        point = _point(lookup, at)
        for name in lookup.outputs:
            value = lookup.read(name, point)
            say(f"{name} = {f'{value:.6g}' if isfinite(value) else 'unknown'}")
        return
    for name, grid in lookup.axes.items():
        say(f"axis {name}: {_span(grid)}, {len(grid)} points")
    for name, values in lookup.outputs.items():
        failed = lookup.failed_nodes(name)
        say(f"output {name}: {_span(values)}" + (f", {failed} nodes failed" if failed else ""))


@app.command()
def convert(
    table: TableArgument,
    output: Annotated[Path, typer.Argument(metavar="FILE", help="A .bin or .npz file.")],
    force: ForceOption = False,
) -> None:
    """Write a table in the other format."""
    _check_output(output, force)
    _write(_read(table), output)


def _control(profile: Path) -> Control:
    loaded = load_profile(profile)
    if loaded.profile and not loaded.control:
        # The table that the profile names may be the one that is about to be built.
        with suppress(KeyError, TOMLKitError):
            config = tomlkit.parse(loaded.files[CONFIG].decode("utf-8-sig"))
            config["controller"]["lut_path"] = ""
            loaded = load_profile(profile, {CONFIG: tomlkit.dumps(config).encode()})
    if loaded.control is None:
        for finding in loaded.findings:
            if finding.level != "warning":
                typer.echo(finding, err=True)
        fail(f"{profile} has no working thrust controller, which takes the pwm_fuel and pwm_ox roles")
    return loaded.control


def _pressure_axes(control: Control, fuel_psi: Range, ox_psi: Range, points: int) -> Axes:
    axes: Axes = {}
    for side, given, top_pa in zip(("fuel", "ox"), (fuel_psi, ox_psi), control.ceilings_pa, strict=True):
        psi = _grid(f"--{side}-psi", given or (gauge_psi(top_pa) / 2, gauge_psi(top_pa)), points, 20_000)
        axes[f"P_u_{side}"] = list(map(absolute_pa, psi))
    return axes


def _grid(option: str, ends: tuple[float, float], points: int, most: float) -> list[float]:
    if not (ends[0] >= 0 and ends[0] + 1 <= ends[1] <= most):
        fail(f"{option} takes a low value and one that is higher by 1 or more, from 0 to {most:g}")
    return [float(value) for value in np.linspace(*ends, points)]


def _build(axes: Axes, nodes: Iterator[Node]) -> LookupTable:
    count = prod(map(len, axes.values()))
    if count > MAX_NODES:
        fail(f"that is {count} nodes, and the limit is {MAX_NODES}")
    with progress_bar() as bar:
        return tabulate(axes, list(bar.track(nodes, count, description="Solving")))


def _point(table: LookupTable, written: list[str]) -> dict[str, float]:
    point = {}
    for name, _, value in (each.rpartition("=") for each in written):
        try:
            point[name] = float(value)
        except ValueError:
            point[name] = nan
    if set(point) != set(table.axes) or not all(map(isfinite, point.values())):
        fail(f"give --at AXIS=NUMBER for each of {', '.join(table.axes)}")
    return point


def _span(values: Sequence[float]) -> str:
    known = list(filter(isfinite, values))
    return f"{min(known):.6g} to {max(known):.6g}" if known else "unknown"


def _suffix(path: Path) -> str:
    if path.suffix.lower() not in _FORMATS:
        fail(f"the name {path} must end in .bin or .npz")
    return path.suffix.lower()


def _check_output(path: Path, force: bool) -> None:
    _suffix(path)
    if not path.parent.is_dir():
        fail(f"there is no folder {path.parent}")
    if path.exists() and not force:
        fail(f"{path} exists; add --force to replace it")


def _read(path: Path) -> LookupTable:
    decode, _ = _FORMATS[_suffix(path)]
    if not path.is_file():
        fail(f"there is no file {path}")
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise TableError(f"it is over {MAX_TABLE_BYTES >> 20} MiB")
        return decode(path.read_bytes())
    except (OSError, TableError) as error:
        fail(f"cannot read {path}: {error}")


def _write(table: LookupTable, path: Path) -> None:
    _, encode = _FORMATS[_suffix(path)]
    try:
        write_whole(path, encode(table))
    except OSError as error:
        fail(f"cannot write {path}: {error.strerror}")
    failed = max(map(table.failed_nodes, table.duty_outputs or table.outputs))
    note = f", of which {failed} have an unknown value" if failed else ""
    typer.echo(f"Wrote {path}: {prod(table.shape)} nodes{note}.")
