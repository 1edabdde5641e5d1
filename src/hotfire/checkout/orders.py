"""What an operator asks to have worked out from the recording."""

from dataclasses import dataclass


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
