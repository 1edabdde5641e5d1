"""A profile's pressures are gauge psi; physics is done in absolute pascals."""

PA_PER_PSI = 6894.757
AMBIENT_PA = 101_325.0


def absolute_pa(gauge_psi: float) -> float:
    return gauge_psi * PA_PER_PSI + AMBIENT_PA


def gauge_psi(pressure_pa: float) -> float:
    return (pressure_pa - AMBIENT_PA) / PA_PER_PSI
