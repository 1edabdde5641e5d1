"""The keys of [controller], which is the Diablo stack's, and of [thrust_control], which is ours."""

from typing import Annotated, Any, Literal

from pydantic import Field

from hotfire.profile.controller_settings import STEP_MS
from hotfire.profile.schema import DiabloTable, Flag, Number, OurTable, Text, wanted, whole

MAX_SWEEP_STEPS = 100

_Fraction = Annotated[float, Field(ge=0, le=1)]
_Duty = Annotated[_Fraction, wanted("a number from 0 to 1")]
_Amount = Annotated[float, Field(ge=0, le=1e9), wanted("a number from 0 to 1e9")]
_Kilograms = Annotated[Annotated[float, Field(gt=0, le=1e6)] | None, wanted("a number of kilograms above 0")]


class ControllerKeys(DiabloTable):
    guarded = (
        *("command_type", "thrust_desired", "thrust_curve_path", "lut_path", "altitude_goal"),
        *("pressure_fuel_target", "pressure_ox_target", "P_copv_min_pa", "pwm_frequency_hz"),
        *("fallback_fuel_duty_cycle", "fallback_ox_duty_cycle"),
        *("duty_sweep_enabled", "duty_sweep_step_duration_sec", "duty_sweep_steps"),
    )

    pwm_frequency_hz: Annotated[float, Field(ge=2, le=10), wanted("a number from 2 to 10")] = 10
    command_type: Annotated[
        Literal["THRUST_DESIRED", "ALTITUDE_GOAL", "PRESSURE_TARGET"],
        wanted('one of "THRUST_DESIRED", "ALTITUDE_GOAL" and "PRESSURE_TARGET"'),
    ] = "THRUST_DESIRED"
    thrust_desired: _Amount = 0
    thrust_curve_path: Text = ""
    lut_path: Text = ""
    altitude_goal: _Amount = 0
    pressure_fuel_target: _Amount = 0
    pressure_ox_target: _Amount = 0
    P_copv_min_pa: _Amount = 0
    fallback_fuel_duty_cycle: _Duty = 0
    fallback_ox_duty_cycle: _Duty = 0
    duty_sweep_enabled: Flag = False
    duty_sweep_step_duration_sec: Annotated[
        float, Field(ge=0.1, le=3600), wanted("a number of seconds from 0.1 to 3600")
    ] = 2
    duty_sweep_steps: Annotated[
        list[Annotated[list[_Fraction], Field(min_length=2, max_length=2)]],
        Field(max_length=MAX_SWEEP_STEPS),
        wanted(f"at most {MAX_SWEEP_STEPS} pairs of duties from 0 to 1, such as [[0.1, 0.1], [0.2, 0.15]]"),
    ] = []


class ThrustControlKeys(OurTable):
    mixture_ratio: Annotated[
        Annotated[float, Field(ge=0.1, le=20)] | None, wanted("a number from 0.1 to 20")
    ] = None
    on_fault: Annotated[Literal["abort", "blowdown"], wanted('"abort" or "blowdown"')] = "abort"
    dwell_ms: Annotated[int, whole(STEP_MS, 100, " of milliseconds")] = STEP_MS
    min_injector_stiffness: _Duty = 0.1
    flow_margin: Annotated[float, Field(ge=1.1, le=10), wanted("a number from 1.1 to 10")] = 1.3
    fuel_load_kg: _Kilograms = None
    ox_load_kg: _Kilograms = None
    fuel_empty_kg: Number | None = None  # what the tank's scale reads with nothing in it
    ox_empty_kg: Number | None = None
    vehicle_mass_kg: _Kilograms = None
    cutoff_margin_m: _Amount = 50
    sensors: Any = None  # a table of its own


class SensorKeys(OurTable):
    """A channel for each role. Absent, it comes from plumbing.toml; "" is none."""

    fuel_tank: Text | None = None
    ox_tank: Text | None = None
    fuel_injector: Text | None = None
    ox_injector: Text | None = None
    fuel_scale: Text | None = None
    ox_scale: Text | None = None
    chamber: Text | None = None
    chamber_2: Text | None = None
    bottle: Text | None = None
    regulator: Text | None = None
    altitude: Text | None = None
    vertical_speed: Text | None = None
    tilt: Text | None = None


SENSOR_UNITS = {
    **dict.fromkeys(SensorKeys.model_fields, "psi"),
    "fuel_scale": "kg",
    "ox_scale": "kg",
    "altitude": "m",
    "vertical_speed": "m/s",
    "tilt": "°",
}
