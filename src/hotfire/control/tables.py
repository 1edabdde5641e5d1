"""Working out the engine table and the policy table. Pressures are absolute."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import nan

import numpy as np

from hotfire.control.model import Burning, Factors, Model, State
from hotfire.control.planner import HORIZON, Aim, Problem
from hotfire.control.safety import room_ms
from hotfire.profile.controller_settings import Control
from hotfire.profile.controller_table import LookupTable

Axes = dict[str, Sequence[float]]
Node = dict[str, float]

# A table has one ullage for the whole burn. With more than this burnt, it would overcorrect at the start.
_BURNT_SHARE = 0.15
_MAX_ITERATIONS = 40


def engine_nodes(control: Control, axes: Axes) -> Iterator[Node]:
    """Over the two tank pressures."""
    model = Model(control.engine, Factors())
    for tank_pa in product(*axes.values()):
        burning = model.burn(tank_pa)
        drops_pa = [model.injector_drop_pa(burning, i) for i in (0, 1)]
        yield _performance(model, burning) | {
            "P_ch": burning.chamber_pa,
            "mdot_F": burning.flow_kg_s[0],
            "mdot_O": burning.flow_kg_s[1],
            "injector_dp_F": drops_pa[0],
            "injector_dp_O": drops_pa[1],
            "injector_stiffness_ok": float(min(drops_pa) >= control.min_stiffness * burning.chamber_pa),
        }


def policy_nodes(control: Control, axes: Axes) -> Iterator[Node]:
    """Over the two tank pressures at the start of a period, the thrust and the mixture ratio."""
    model, sides = Model(control.engine, Factors()), control.engine.sides
    loads_kg = [feed.load_kg for feed in control.feeds]
    ullage_m3 = [side.ullage_m3((1 - _BURNT_SHARE) * kg) for side, kg in zip(sides, loads_kg, strict=True)]
    flowing_s, guess = np.full((2, HORIZON), control.period_ms / 1000), np.full((HORIZON, 2), 0.1)
    for *tank_pa, thrust_n, ratio in product(*axes.values()):
        state = State(tank_pa, ullage_m3, [side.supply_pa for side in sides])
        problem = Problem(control, model, state, Aim(flowing_s, np.full(HORIZON, thrust_n), ratio))
        solution = problem.solve(guess, _MAX_ITERATIONS)
        node = _performance(model, model.burn(tank_pa))
        for i, (side, letter) in enumerate(zip(sides, "FO", strict=True)):
            per_m3 = control.flow_margin / side.ullage_m3(loads_kg[i])
            most = room_ms(control, i, tank_pa[i], side.supply_pa, side.feed_pa, per_m3) / control.period_ms
            duty = float(solution.controls[0, i])
            node[f"duty_{letter}"] = duty if solution.converged else nan
            node[f"u_safe_{letter}"] = min(duty, most) if solution.converged else nan
        yield node


def _performance(model: Model, burning: Burning) -> Node:
    return {"F": model.thrust_n(burning), "MR": burning.mixture_ratio if burning.flow_kg_s[0] > 0 else nan}


def tabulate(axes: Axes, nodes: list[Node]) -> LookupTable:
    return LookupTable(axes, {name: [node[name] for node in nodes] for name in nodes[0]})
