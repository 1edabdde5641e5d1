"""What the thrust controller says at each step. SI units; None is unknown.

The names are the Diablo stack's, since its programs read them. They are part of the run format.
"""

from msgspec import Struct


class Diagnostics(Struct, frozen=True, array_like=True):
    F_ref: float | None = None
    MR_ref: float | None = None
    F_estimated: float | None = None
    MR_estimated: float | None = None
    P_ch: float | None = None
    cost: float | None = None
    solver_iters: int = 0
    safety_filtered: bool = False
    cutoff_active: bool = False


class Measurement(Struct, frozen=True, array_like=True):
    """Gauge pressures."""

    P_copv: float | None = None
    P_reg: float | None = None
    P_u_fuel: float | None = None
    P_u_ox: float | None = None
    P_d_fuel: float | None = None
    P_d_ox: float | None = None
    P_ch_mp1: float | None = None
    P_ch_mp2: float | None = None


class Step(Struct, frozen=True, array_like=True):
    on_ms: tuple[int, int]  # for how much of the period each valve is to be open: fuel, then oxidiser
    diagnostics: Diagnostics = Diagnostics()
    measurement: Measurement = Measurement()
