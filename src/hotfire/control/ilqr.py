"""Differential dynamic programming for a sum of squares, with two controls that each lie in [0, 1].

This is the Gauss-Newton form, iLQR. The backward pass solves each stage's bounded problem exactly, and a
control that rests on a bound gets no feedback (Tassa, Mansard and Todorov, 2014).
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hotfire.control.history import Floats
from hotfire.control.model import Value

# From a stage's number, state and controls, to the next state and the residuals. Given rows of arrays,
# with an array of numbers, it works out as many stages at once.
Stage = Callable[[Value, Sequence[Value], Sequence[Value]], tuple[Sequence[Value], Sequence[Value]]]

_NUDGE = 1e-6
_STEP_SIZES = (1.0, 0.5, 0.2, 0.05)
_DAMPING = 1e-6


class Solution(NamedTuple):
    controls: Floats  # a row for each stage
    cost: float
    iterations: int
    converged: bool
    # Near the first controls, and with the later ones following, the cost changes by g·d + d·H·d / 2.
    gradient: Floats
    hessian: Floats


class _Path(NamedTuple):
    states: Floats  # at the start of each stage
    controls: Floats
    cost: float


class _Policy(NamedTuple):
    steps: Floats
    gains: Floats
    gain_expected: float
    gradient: Floats
    hessian: Floats


def solve(stage: Stage, start: Floats, guess: Floats, max_iterations: int, tolerance: float) -> Solution:
    """Stops once a step promises little, by `tolerance`. The state should be scaled to about 1."""
    path = _roll_out(stage, start, lambda k, _: guess[k], len(guess))
    damping, iterations = _DAMPING, 0
    while True:
        iterations += 1
        policy = _backward(*_linearise(stage, path), path.controls, damping)
        converged = policy.gain_expected <= tolerance * (1 + path.cost**0.5)
        if converged or iterations == max_iterations:
            return Solution(path.controls, path.cost, iterations, converged, policy.gradient, policy.hessian)
        better = _forward(stage, path, policy)
        damping = max(damping / 10, _DAMPING) if better else max(damping * 100, 0.1)
        path = better or path


def _roll_out(stage: Stage, start: Floats, choose: Callable[[int, Floats], Floats], count: int) -> _Path:
    state, states, controls, cost = start, [], [], 0.0
    for k in range(count):
        states.append(state)
        controls.append([min(max(control, 0.0), 1.0) for control in choose(k, state).tolist()])
        following, residuals = stage(k, state.tolist(), controls[k])
        state = np.array(following)
        cost += sum(residual * residual for residual in residuals)
    return _Path(np.array(states), np.array(controls), cost)


def _forward(stage: Stage, path: _Path, policy: _Policy) -> _Path | None:
    for size in _STEP_SIZES:

        def choose(k: int, state: Floats, size: float = size) -> Floats:
            feedback: Floats = policy.gains[k] @ (state - path.states[k])
            return feedback + path.controls[k] + size * policy.steps[k]  # type: ignore[no-any-return]

        trial = _roll_out(stage, path.states[0], choose, len(path.controls))
        if trial.cost < path.cost:
            return trial
    return None


def _linearise(stage: Stage, path: _Path) -> tuple[Floats, Floats, Floats]:
    """By stage: the slopes of the next state and the residuals over (state, controls), and the residuals."""
    count, size = path.states.shape
    points = np.hstack([path.states, path.controls]).T[:, :, None]
    inputs = list(points + _NUDGE * np.eye(size + 2, size + 3, 1)[:, None, :])
    following, residuals = stage(np.arange(count)[:, None], inputs[:size], inputs[size:])
    outputs = np.stack([*following, *residuals], axis=1)
    slopes = (outputs[:, :, 1:] - outputs[:, :, :1]) / _NUDGE
    return slopes[:, :size], slopes[:, size:], outputs[:, size:, 0]


def _backward(motion: Floats, slopes: Floats, residuals: Floats, controls: Floats, damping: float) -> _Policy:
    count, size, _ = motion.shape
    gradients = 2 * np.einsum("krz,kr->kz", slopes, residuals)
    hessians = 2 * slopes.transpose(0, 2, 1) @ slopes
    value_gradient, value_hessian = np.zeros(size), np.zeros((size, size))
    steps, gains, expected = np.zeros((count, 2)), np.zeros((count, 2, size)), 0.0
    follow = np.eye(size + 2, size)
    for k in reversed(range(count)):
        gradient = gradients[k] + motion[k].T @ value_gradient
        hessian = hessians[k] + motion[k].T @ value_hessian @ motion[k]
        (a, b), (_, c) = hessian[size:, size:].tolist()
        damped = (a * (1 + damping) + damping, b, c * (1 + damping) + damping)
        step, inverse, change = _bounded_step(damped, gradient[size:].tolist(), controls[k].tolist())
        steps[k], expected = step, expected - change
        follow[size:] = gains[k] = -np.array(inverse) @ hessian[size:, :size]
        value_gradient = follow.T @ (gradient + hessian[:, size:] @ steps[k])
        value_hessian = follow.T @ hessian @ follow
    return _Policy(steps, gains, expected, gradient[size:], hessian[size:, size:])


def _bounded_step(
    hessian: tuple[float, float, float], gradient: list[float], controls: list[float]
) -> tuple[tuple[float, float], list[list[float]], float]:
    """The best step that stays in bounds, the Hessian's inverse over the free controls, and the change."""
    (a, b, c), (g, h), (u, v) = hessian, gradient, controls

    def change(step: tuple[float, float]) -> float:
        x, y = step
        return g * x + h * y + (a * x * x + c * y * y) / 2 + b * x * y

    determinant = a * c - b * b
    x, y = (b * h - c * g) / determinant, (b * g - a * h) / determinant
    if 0 <= u + x <= 1 and 0 <= v + y <= 1:
        inverse = [[c / determinant, -b / determinant], [-b / determinant, a / determinant]]
        return (x, y), inverse, change((x, y))
    edges = [(x, min(max(-(h + b * x) / c, -v), 1 - v)) for x in (-u, 1 - u)]
    edges += [(min(max(-(g + b * y) / a, -u), 1 - u), y) for y in (-v, 1 - v)]
    x, y = min(edges, key=change)
    return (x, y), [[(-u < x < 1 - u) / a, 0], [0, (-v < y < 1 - v) / c]], change((x, y))
