"""Gravity and nitrogen, as the checker, the controller, the simulator and the report all take them. SI."""

GRAVITY_M_S2 = 9.80665

GAS_K = 293.0
GAS_RT = 296.8 * GAS_K  # pressure over density
GAMMA = 1.4
CHOKED_RATIO = 0.5283
GAS_FACTOR = 2 * GAMMA / ((GAMMA - 1) * GAS_RT)
BOTTLE_EXPONENT = 1.2  # a bottle that empties cools, though less than it would with no heat from its wall
