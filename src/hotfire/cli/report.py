"""`hotfire report`"""

from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from hotfire import open_run
from hotfire.cli.common import DEFAULT_DATA, ReadDataOption, RunArgument, fail
from hotfire.cli.printing import say
from hotfire.cli.reading import STDOUT, deliver, failing
from hotfire.runs.finding import find_run
from hotfire.runs.report import html, text
from hotfire.runs.report.analyse import analyse
from hotfire.runs.report.setup import FeedOptions, Options


def _option(metavar: str, help: str) -> Any:
    panel = "Channels and constants, in place of what the run says"
    return typer.Option(metavar=metavar, help=help, rich_help_panel=panel, show_default=False)


Scale = Annotated[str | None, _option("NAME", "The load cell under its tank.")]
Valve = Annotated[str | None, _option("NAME", "Its main valve.")]
Taps = Annotated[
    list[str] | None,
    _option("NAME", "Its pressure taps; repeat it, upstream first. The last may be `ambient`."),
]
Density = Annotated[float | None, _option("KG/M3", "Of the liquid that flowed.")]
Weighed = Annotated[float | None, _option("KG", "The mass that was used or caught, in place of the scale's.")]


def command(
    run: RunArgument,
    json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Also write it as HTML, with plots.")
    ] = None,
    firing: Annotated[
        int | None, typer.Option(metavar="N", help="Only this firing, counting from 1.")
    ] = None,
    thrust: Annotated[list[str] | None, _option("NAME", "The thrust cell; repeat it to sum several.")] = None,
    chamber: Annotated[str | None, _option("NAME", "The chamber's pressure sensor.")] = None,
    throat_mm2: Annotated[float | None, _option("AREA", "The throat's area.")] = None,
    ambient_psi: Annotated[float | None, _option("PSIA", "The air's pressure. Default: 14.696.")] = None,
    fuel_scale: Scale = None,
    fuel_valve: Valve = None,
    fuel_tap: Taps = None,
    fuel_density: Density = None,
    fuel_kg: Weighed = None,
    ox_scale: Scale = None,
    ox_valve: Valve = None,
    ox_tap: Taps = None,
    ox_density: Density = None,
    ox_kg: Weighed = None,
    data: ReadDataOption = DEFAULT_DATA,
) -> None:
    """Find a run's burns and flow tests, and measure each."""
    if json and output == STDOUT:
        fail("--json and `-o -` would both write to standard output; give -o a file")
    fuel = FeedOptions(fuel_scale, fuel_valve, fuel_tap or (), fuel_density, fuel_kg)
    ox = FeedOptions(ox_scale, ox_valve, ox_tap or (), ox_density, ox_kg)
    with failing():
        opened = open_run(find_run(data, run))
        report = analyse(opened, Options(thrust or (), chamber, throat_mm2, ambient_psi, fuel, ox, firing))
        if output:
            deliver(output, iter([html.render(opened, report).encode()]))
    if output == STDOUT:
        return
    if json:
        typer.echo(msgspec.json.format(msgspec.json.encode(report)))
    else:
        say(*text.lines(report))
    if output:
        say(f"Wrote {output}", err=True)
