"""A few periods of a burn, with their readings, and what the model expects those readings to be.

The unknowns are logarithms: the two tank pressures and ullages at the start, the model's factors, and then
for each period a jump in each tank's pressure, which stands for all that the model gets wrong about it.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from hotfire.control.burn import Burn
from hotfire.control.history import Floats, History, Pulse
from hotfire.control.model import (
    LAG_S,
    Factors,
    Model,
    Pair,
    Period,
    State,
    Value,
    gas_flow_kg_s,
    regulated_pa,
)
from hotfire.journal.records import SECOND
from hotfire.profile.controller_settings import Control
from hotfire.profile.physics import GAS_RT
from hotfire.profile.pressure import AMBIENT_PA, PA_PER_PSI

TANKS, ULLAGES, FACTORS = slice(0, 2), slice(2, 4), slice(4, 11)
CARRIED = FACTORS.stop  # the unknowns that pass from one window to the next

_NOISE_PA = 1.5 * PA_PER_PSI  # a sensor's, with the model's own roughness
_START_NOISE_PA = 10 * PA_PER_PSI
_EDGE_S = 0.01  # how well the time of a valve's edge is known
_MAX_SAMPLES = 16  # a period, of one channel: more would only repeat the model's own error
_JUMP = 0.001
_START_JUMP = 0.03
_PULSE_ERROR = 0.05


class Source(NamedTuple):
    channel: str
    kind: Literal["tank", "injector", "chamber"]
    side: int = 0


def factors_of(values: Sequence[Value]) -> Factors:
    return Factors(values[4:6], values[6:8], values[8:10], values[10])


def sources_of(control: Control) -> list[Source]:
    sources = [Source(feed.tank, "tank", i) for i, feed in enumerate(control.feeds)]
    sources += [Source(feed.injector, "injector", i) for i, feed in enumerate(control.feeds) if feed.injector]
    return sources + [Source(name, "chamber") for name in control.chambers]


class Window:
    def __init__(
        self, control: Control, history: History, burn: Burn, pulses: list[Pulse], end_ns: int, start: State
    ) -> None:
        self._control, self._supply_pa = control, start.supply_pa
        edges_ns = [*(pulse.time_ns for pulse in pulses), end_ns]
        self._lengths_s = np.diff(edges_ns) / SECOND
        self._open_s = np.minimum(
            np.array([pulse.on_ms for pulse in pulses]) / 1000, self._lengths_s[:, None]
        )
        self._flowing_s = list(map(burn.flowing_s, edges_ns, edges_ns[1:]))
        is_starting = np.array(edges_ns[:-1]) < burn.settled_ns
        slopes = np.array([_rise_pa_s(control, start, i) for i in (0, 1)])
        rises = self._open_s * slopes / start.tank_pa
        self.jumps = (
            _JUMP + _PULSE_ERROR * np.minimum(rises, 1) + _START_JUMP * is_starting[:, None]
        ).ravel()

        self.sources = sources_of(control)
        is_burning = np.min(self._flowing_s, axis=1) > 0
        self.time_ns, self.measured_pa, self.source = _gather(history, self.sources, edges_ns)
        self.period = np.searchsorted(edges_ns, self.time_ns, side="right") - 1
        self._into_s = (self.time_ns - np.array(edges_ns)[self.period]) / SECOND
        self.is_tank = self.source < 2
        self._kinds = [self.source == index for index in range(len(self.sources))]

        open_s = self._open_s[self.period]
        near_pulse = (open_s > 0) & (self._into_s[:, None] < open_s + LAG_S + 2 * _EDGE_S)
        blur_pa = near_pulse * slopes * _EDGE_S
        own_pa = np.where(self.source == 0, blur_pa[:, 0], blur_pa[:, 1])
        is_early = self.time_ns < burn.settled_ns
        self.noise_pa = _NOISE_PA + np.where(self.is_tank, own_pa, blur_pa.max(axis=1, initial=0))
        self.noise_pa += is_early * _START_NOISE_PA
        self.noise_pa[~self.is_tank & (is_early | ~is_burning[self.period])] = np.inf

    def expect(self, unknowns: Floats) -> tuple[Floats, list[Period]]:
        """For each column of unknowns, a column of readings."""
        values = np.exp(unknowns)
        model = Model(self._control.engine, factors_of(list(values)))
        state, starts, periods = State(list(values[TANKS]), list(values[ULLAGES]), self._supply_pa), [], []
        for k, length_s in enumerate(self._lengths_s.tolist()):
            state = state._replace(tank_pa=[state.tank_pa[i] * values[CARRIED + 2 * k + i] for i in (0, 1)])
            starts.append(state)
            periods.append(model.advance(state, self._open_s[k].tolist(), self._flowing_s[k], length_s))
            state = periods[-1].end
        tank_pa = self._tanks_pa(starts, [period.end for period in periods])
        burning = model.burn(tank_pa)
        expected = np.empty_like(tank_pa[0])
        for (_, kind, i), rows in zip(self.sources, self._kinds, strict=True):
            if kind == "injector":
                expected[rows] = (tank_pa[i] - model.line_drop_pa(burning, i))[rows]
            else:
                expected[rows] = (tank_pa[i] if kind == "tank" else burning.chamber_pa)[rows]
        return expected, periods

    def _tanks_pa(self, starts: list[State], ends: list[State]) -> Pair:
        """At each reading's time. The ullage grows through a period, and the gas through a pulse."""
        before, after = (np.array([state[:2] for state in states])[self.period] for states in (starts, ends))
        into_s = self._into_s[:, None, None]
        pulsed = np.clip((into_s - LAG_S) / np.maximum(self._open_s[self.period][:, :, None], 1e-6), 0, 1)
        held, final = before[:, 0] * before[:, 1], after[:, 0] * after[:, 1]
        grown = (after[:, 1] - before[:, 1]) * into_s / self._lengths_s[self.period][:, None, None]
        tank_pa = (held + (final - held) * pulsed) / (before[:, 1] + grown)
        return tank_pa[:, 0], tank_pa[:, 1]


def _rise_pa_s(control: Control, state: State, i: int) -> float:
    side = control.engine.sides[i]
    flow_kg_s = gas_flow_kg_s(side.press_m2, regulated_pa(side, state.supply_pa[i]), state.tank_pa[i])
    return float(GAS_RT * flow_kg_s / state.ullage_m3[i])


def _gather(history: History, sources: list[Source], edges_ns: list[int]) -> tuple[Value, Floats, Value]:
    """Each reading's time, pressure and source."""
    columns = []
    for index, source in enumerate(sources):
        time_ns, psi = history.traces[source.channel].between(edges_ns[0], edges_ns[-1])
        stride = max(-(-len(psi) // (_MAX_SAMPLES * (len(edges_ns) - 1))), 1)
        time_ns, psi = time_ns[::-stride], psi[::-stride]
        columns.append((time_ns, psi * PA_PER_PSI + AMBIENT_PA, np.full(len(psi), index)))
    time_ns, pressure_pa, origin = (np.concatenate(column) for column in zip(*columns, strict=True))
    return time_ns, pressure_pa, origin
