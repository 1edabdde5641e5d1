"""A flow test's CdA and Reynolds number, by the report's own calculation, for a mass that was caught."""

import math
from datetime import timedelta

from hotfire.checkout.orders import FlowOrder
from hotfire.checkout.results import Cell, CheckResult, Table
from hotfire.profile.model import Profile
from hotfire.runs.report.feeds import FeedFlow
from hotfire.runs.report.figure import Figure
from hotfire.runs.report.firings import find_firings
from hotfire.runs.report.setup import AMBIENT, OPTION, Chosen, Feed
from hotfire.runs.report.tables import number
from hotfire.runs.report.window import Window, span_around
from hotfire.runs.run import Run
from hotfire.runs.store import RunError


def flow_test(run: Run, profile: Profile, order: FlowOrder) -> CheckResult:
    """Raises RunError if the run has no such flow."""
    firings = find_firings(run)
    flows = [index for index, firing in enumerate(firings) if firing.kind == "flow" and firing.ended]
    nth = order.number or len(flows)
    if not 1 <= nth <= len(flows):
        raise RunError(
            f"there is no flow {nth}: this run has {len(flows)}" if flows else "no flow has run yet"
        )
    firing = firings[flows[nth - 1]]
    feed = Feed(
        order.fluid,
        None,
        valve=Chosen(run.channels[profile.valves[order.valve].entity].name, OPTION),
        taps=Chosen((order.upstream, order.downstream or AMBIENT), OPTION),
        density_kg_m3=Chosen(order.density_kg_m3, OPTION),
        used_kg=Chosen(order.caught_kg, OPTION),
    )
    report = FeedFlow(Window(run, firing, span_around(firings, flows[nth - 1])), feed).report()
    cda, flow = report.areas[0].cda, report.figures["mean_flow"]
    figures = [cda, *_of_orifice(order, cda, flow), flow, report.figures["open_time"]]
    way = f"{order.upstream} to {order.downstream or 'atmosphere'}"
    notes = [
        f"At {run.started + timedelta(seconds=firing.t0_s):%H:%M:%S} UTC. {way}, through {order.valve}. "
        f"{order.caught_kg:g} kg of {order.fluid} caught, at {order.density_kg_m3:g} kg/m³"
        + (f" and {order.viscosity_mpa_s:g} mPa·s" if order.viscosity_mpa_s else "")
        + (f". Orifice {order.diameter_mm:g} mm." if order.diameter_mm else "."),
        *cda.notes,
    ]
    found = ", ".join(
        f"{f.label} {number(f.value)} {f.unit}".strip() for f in figures[:3] if f.value is not None
    )
    return CheckResult(
        "flow",
        f"Flow {nth}, {way}",
        "void" if cda.missing else "measured",
        cda.missing or "; ".join([found, *cda.notes]),
        [Table(("Figure", "Value", "Unit", "Resolution"), list(map(_row, figures)))],
        notes,
    )


def _of_orifice(order: FlowOrder, cda: Figure, flow: Figure) -> list[Figure]:
    if not order.diameter_mm:
        return [Figure(label, "", None, missing="no diameter was given") for label in ("Cd", "Re")]
    cd = _scaled("Cd", cda, 4 / (math.pi * order.diameter_mm**2))
    if not order.viscosity_mpa_s:
        return [cd, Figure("Re", "", None, missing="no viscosity was given")]
    return [cd, _scaled("Re", flow, 4 / (math.pi * order.diameter_mm * order.viscosity_mpa_s * 1e-6))]


def _scaled(label: str, figure: Figure, factor: float) -> Figure:
    value, plus_minus = (
        None if each is None else each * factor for each in (figure.value, figure.plus_minus)
    )
    return Figure(label, "", value, plus_minus, missing=figure.missing)


def _row(figure: Figure) -> list[Cell]:
    if figure.value is None:
        return [Cell(figure.label), Cell(figure.missing or "", "unknown"), Cell(""), Cell("")]
    within = f"± {number(figure.plus_minus, 2)}" if figure.plus_minus else ""
    value = Cell(number(figure.value), value=figure.value)
    return [Cell(figure.label), value, Cell(figure.unit), Cell(within, value=figure.plus_minus)]
