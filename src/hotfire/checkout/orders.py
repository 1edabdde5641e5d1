"""What an operator asks to have worked out from the recording."""

from dataclasses import dataclass

from hotfire.profile.plumbing import Plumbing


@dataclass(frozen=True)
class LeakOrder:
    limits_psi_min: dict[str, float]  # by the pressures to judge
    vented_psi: float
    plumbing: Plumbing | None
    can_freeze: frozenset[str]


@dataclass(frozen=True)
class FlowOrder:
    number: int | None  # of the run's flow tests, from 1; None for the last
    valve: str
    upstream: str
    downstream: str | None  # None for the atmosphere
    fluid: str
    density_kg_m3: float
    viscosity_mpa_s: float | None
    diameter_mm: float | None
    caught_kg: float
