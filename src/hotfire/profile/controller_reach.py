"""Whether the stand can do what the thrust controller is asked for."""

from itertools import pairwise
from math import inf

from hotfire.profile.config import Table
from hotfire.profile.controller_settings import Altitude, Control, Pressures, Thrust
from hotfire.profile.findings import LockError, Place, show
from hotfire.profile.physics import BOTTLE_EXPONENT, GRAVITY_M_S2
from hotfire.profile.pressure import gauge_psi

_CROWDED = 0.85  # of MEOP: above it, the safety filter is likely to cut pulses short
_SETTLING_S = 1
_SLICES = 100  # of a burn


def check_reach(control: Control, table: Table, burn_s: float) -> None:
    """What can never be reached locks the burn. What may be missed for a part of it is a warning."""
    match goal := control.goal:
        case Thrust():
            place = table.at("thrust_curve_path" if len(goal.points) > 1 else "thrust_desired")
            _check_thrust(control, goal, table, place, burn_s)
        case Pressures():
            _check_pressures(control, goal, table)
        case Altitude():
            _check_altitude(control, goal, table, burn_s)


def _check_pressures(control: Control, goal: Pressures, table: Table) -> None:
    keys = ("pressure_fuel_target", "pressure_ox_target")
    for key, feed, target_pa, top_pa in zip(
        keys, control.feeds, goal.tanks_pa, control.ceilings_pa, strict=True
    ):
        if not 0 < gauge_psi(target_pa) < gauge_psi(top_pa):
            message = f"{show(feed.tank)} cannot be held at {gauge_psi(target_pa):.0f} psi."
            fix = f"Set `{key}` above 0 and under {gauge_psi(top_pa):.0f} psi, which its MEOP and gas allow."
            raise LockError(table.at(key), message, fix)
        if target_pa > _CROWDED * feed.meop_pa:
            message = (
                f"This is so near the MEOP of {show(feed.tank)} that the safety filter may hold it lower."
            )
            table.report.warn(table.at(key), message, "Ask for less.")


def _check_altitude(control: Control, goal: Altitude, table: Table, burn_s: float) -> None:
    place = table.at("altitude_goal")
    if goal.goal_m <= goal.cutoff_margin_m:
        fix = f"Set `altitude_goal` above the `cutoff_margin_m` of {goal.cutoff_margin_m:g}."
        raise LockError(place, "the altitude goal would cut the burn off on the ground.", fix)
    most_n = control.engine.most_thrust_n(goal.mixture_ratio, control.ceilings_pa)
    empty_kg = max(goal.mass_kg - sum(feed.load_kg for feed in control.feeds), goal.mass_kg / 10)
    climb = max(most_n / empty_kg - GRAVITY_M_S2, 0)
    apogee_m = climb * burn_s**2 / 2 * (1 + climb / GRAVITY_M_S2)
    if apogee_m < goal.goal_m:
        message = f"{most_n:.0f} N for {burn_s:g} s lifts the vehicle {apogee_m:.0f} m at most, with no drag."
        raise LockError(place, message, "Lower `altitude_goal`, or mend `vehicle_mass_kg`.")


def _check_thrust(control: Control, goal: Thrust, table: Table, place: Place, burn_s: float) -> None:
    engine, ratio = control.engine, goal.mixture_ratio
    times = {burn_s * i / _SLICES for i in range(_SLICES + 1)} | {t for t, _ in goal.points if 0 < t < burn_s}
    curve = [(time_s, goal.at(time_s)) for time_s in sorted(times)]
    low_n, high_n = min(n for _, n in curve), max(n for _, n in curve)
    most_n = engine.most_thrust_n(ratio, control.ceilings_pa)
    # Stiffness is in proportion to thrust.
    least_n = most_n * control.min_stiffness / min(need.stiffness for need in engine.steady(most_n, ratio))
    fix = f"At a mixture ratio of {ratio:g}, ask for {least_n:.0f} to {most_n:.0f} N."
    if high_n > most_n:
        tanks = " and ".join(f"{gauge_psi(need.tank_pa):.0f}" for need in engine.steady(high_n, ratio))
        message = f"{high_n:.0f} N needs the tanks at {tanks} psi, more than their MEOP and gas allow."
        raise LockError(place, message, fix)
    if high_n <= least_n:
        raise LockError(place, f"{high_n:.0f} N is too little to keep the injectors stiff.", fix)
    if low_n < least_n:
        message = f"{low_n:.0f} N is too little to keep the injectors stiff, so thrust will stay above it."
        table.report.warn(place, message, fix)
    if trouble := _first_trouble(control, ratio, curve):
        table.report.warn(place, *trouble)


def _first_trouble(
    control: Control, ratio: float, curve: list[tuple[float, float]]
) -> tuple[str, str] | None:
    """Follows the curve with full tanks and a full bottle. Gas is counted as pressure times volume."""
    engine = control.engine
    left_kg = [feed.load_kg for feed in control.feeds]
    used = [0.0, 0.0]
    for (start_s, start_n), (end_s, end_n) in pairwise(curve):
        needs = zip(engine.steady(start_n, ratio), engine.steady(end_n, ratio), strict=True)
        for i, (before, after) in enumerate(needs):
            side, tank = engine.sides[i], show(control.feeds[i].tank)
            held = before.tank_pa * side.ullage_m3(left_kg[i])
            left_kg[i] -= (before.flow_kg_s + after.flow_kg_s) / 2 * (end_s - start_s)
            if left_kg[i] < 0:
                return f"At this thrust {tank} is empty after {start_s:.1f} s.", "Shorten the burn."
            added = after.tank_pa * side.ullage_m3(left_kg[i]) - held
            if added < -1e-6 * held:
                message = f"At {start_s:.1f} s the curve falls faster than {tank} can blow down."
                return message, "Let it fall more slowly: the valves can only add gas."
            # The filter leaves room for about three pulses, with nothing flowing out.
            pulse = added / (end_s - start_s) * control.period_ms / 1000
            room_pa = 3 * control.flow_margin * pulse / side.ullage_m3(left_kg[i])
            meop_pa = control.feeds[i].meop_pa
            if start_s >= _SETTLING_S and side.feed_pa > meop_pa and after.tank_pa + room_pa > meop_pa:
                message = (
                    f"At {start_s:.1f} s {tank} is so near its MEOP that the safety filter may hold it lower."
                )
                return message, "Ask for less thrust."
            used[i] += added
            drawn = (sum(used) if engine.shares_supply else used[i]) / (side.supply_pa * side.supply_m3)
            floor_pa = max(after.tank_pa, control.min_supply_pa if side.supply_m3 < inf else 0)
            if side.supply_pa * max(1 - drawn, 0) ** BOTTLE_EXPONENT < floor_pa:
                return f"The gas for {tank} runs short after {start_s:.1f} s.", "Shorten the burn."
    return None
