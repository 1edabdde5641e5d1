"""What the thrust controller is set to do. Its rows reach a page as traces."""

from dataclasses import dataclass
from typing import Literal, assert_never

from fastapi import APIRouter, HTTPException

from hotfire.profile.controller_settings import Altitude, Duties, Goal, Pressures, Thrust
from hotfire.profile.pressure import gauge_psi
from hotfire.services.frozen import frozen_profile
from hotfire.web.backend import TheBackend

router = APIRouter(prefix="/api")


@dataclass(slots=True)
class PulsedFeed:
    valve: str
    tank: str
    meop_psi: float


@dataclass(slots=True)
class ControllerInfo:
    mode: str
    target: str
    uses_table: bool  # a policy table, in place of the solver
    period_ms: int
    on_fault: Literal["abort", "blowdown"]
    feeds: list[PulsedFeed]  # fuel, then oxidiser
    inputs: tuple[str, ...]


def describe_goal(goal: Goal) -> tuple[str, str]:
    match goal:
        case Thrust(((_, thrust_n),), ratio):
            return "Constant thrust", f"{thrust_n:g} N at a mixture ratio of {ratio:g}"
        case Thrust(points, ratio):
            thrusts_n = [thrust_n for _, thrust_n in points]
            span = f"{min(thrusts_n):g} to {max(thrusts_n):g} N over {points[-1][0]:g} s"
            return "Thrust curve", f"{span}, at a mixture ratio of {ratio:g}"
        case Pressures(tanks_pa):
            fuel_psi, ox_psi = map(gauge_psi, tanks_pa)
            return "Tank pressures", f"fuel {fuel_psi:.0f} psi, oxidiser {ox_psi:.0f} psi"
        case Altitude():
            return "Altitude", f"an apogee of {goal.goal_m:g} m"
        case Duties(steps, step_s):
            duties = ", then ".join(f"{100 * fuel:g} / {100 * ox:g} %" for fuel, ox in steps)
            return ("Duty sweep", f"{duties}; {step_s:g} s each") if steps[1:] else ("Fixed duty", duties)
        case _:
            assert_never(goal)


@router.get("/controller", responses={404: {"description": "This stand has none"}})
def controller(backend: TheBackend) -> ControllerInfo:
    pulsing, control = backend.launch.profile.pulsing, frozen_profile(backend.launch.run).control
    if pulsing is None or control is None:
        raise HTTPException(404, "this stand has no thrust controller")
    feeds = [PulsedFeed(feed.valve, feed.tank, feed.meop_psi) for feed in pulsing.feeds]
    mode, target = describe_goal(control.goal)
    return ControllerInfo(
        mode, target, control.policy is not None, pulsing.period_ms, pulsing.on_fault, feeds, pulsing.inputs
    )
