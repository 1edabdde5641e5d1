import numpy as np
import pytest
from scipy.optimize import lsq_linear, minimize

from hotfire.control import ilqr
from hotfire.control.model import Factors, Model, State
from hotfire.control.planner import Aim, Problem
from tests.control.profiles import settings

STAGES = 4
FLOWING_S = np.full((2, STAGES), 0.167)


def thrust(*newtons):
    return Aim(FLOWING_S, np.array(newtons, float), 1.37)


@pytest.mark.parametrize(
    ("tanks_pa", "supply_pa", "aim"),
    [
        ((3.5e6, 3.8e6), 27e6, thrust(6550, 6550, 6550, 6550)),
        ((3.5e6, 3.8e6), 27e6, thrust(6000, 5000, 5000, 6500)),
        ((2.0e6, 3.8e6), 27e6, thrust(6550, 6550, 6550, 6550)),
        ((1.5e6, 1.2e6), 27e6, thrust(6550, 6550, 6550, 6550)),
        ((4.0e6, 4.2e6), 27e6, thrust(7800, 7800, 7800, 7800)),
        ((3.5e6, 3.8e6), 5.8e6, thrust(6550, 6550, 6550, 6550)),
        ((3.0e6, 4.0e6), 27e6, Aim(FLOWING_S, tanks_pa=(3.6e6, 3.6e6))),
    ],
    ids=["holding", "duty at 0", "no fuel flow", "duty at 1", "MEOP", "supply floor", "pressures"],
)
def test_its_cost_is_within_a_per_cent_of_scipys(tanks_pa, supply_pa, aim):
    control = settings(controller="P_copv_min_pa = 5e6")
    state = State(tanks_pa, (3e-3, 9e-3), (supply_pa, supply_pa))
    problem = Problem(control, Model(control.engine, Factors()), state, aim)

    def cost(duties):
        scaled, total = problem.start.tolist(), 0
        for k, pair in enumerate(np.reshape(duties, (-1, 2)).tolist()):
            scaled, residuals = problem.stage(k, scaled, pair)
            total += sum(residual**2 for residual in residuals)
        return total

    guess = np.full((STAGES, 2), 0.1)
    best = minimize(cost, guess.ravel(), method="L-BFGS-B", bounds=[(0, 1)] * guess.size)
    solution = ilqr.solve(problem.stage, problem.start, guess, max_iterations=60, tolerance=1e-5)
    assert solution.cost == pytest.approx(cost(solution.controls))
    assert solution.cost <= 1.01 * best.fun
    assert 0 <= solution.controls.min() <= solution.controls.max() <= 1
    assert problem.solve(solution.controls).iterations == 1  # a warm start has nothing left to do


@pytest.mark.parametrize("seed", range(5))
def test_a_linear_problem_with_bounds_gets_its_known_least_cost(seed):
    """The state is the sum of the controls so far, and should follow some targets."""
    targets = np.cumsum(np.random.default_rng(seed).uniform(-0.5, 1.5, (5, 2)), axis=0)

    def stage(k, state, controls):
        following = [state[i] + controls[i] for i in (0, 1)]
        return following, [*(following[i] - targets[k, i] for i in (0, 1)), *controls]

    matrix = np.vstack([np.tri(5), np.eye(5)])
    least = sum(2 * lsq_linear(matrix, [*column, *[0] * 5], (0, 1)).cost for column in targets.T)
    assert ilqr.solve(stage, np.zeros(2), np.zeros((5, 2)), 30, 1e-8).cost == pytest.approx(least, 0.01)
