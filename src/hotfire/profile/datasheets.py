"""The kinds of sensor, each with what its datasheet says."""

import math
from typing import Literal

from msgspec import Struct

from hotfire.script.formula import Formula
from hotfire.wire.packets import Encoding


class SensorType(Struct, frozen=True, kw_only=True, tag=True):
    """A kind of sensor that the profile itself describes. Its boards have the type CUSTOM."""

    name: str
    encoding: Encoding
    quantity: str
    unit: str
    valid: tuple[float, float]  # in its unit
    points: tuple[tuple[float, float], ...]  # (code, value), by rising code
    zero_is_failure: bool
    rate_hz: float
    samples_per_packet: int


class ColdJunction(Struct, frozen=True, kw_only=True):
    """A fixed temperature or a channel. Runs store this, so its fields are part of the run format."""

    celsius: float | None = None
    channel: str | None = None
    hold_ms: int = 0  # for how long one of that channel's samples stands for it


class AnalogInput(Struct, frozen=True, kw_only=True, tag=True):
    """One input of a LabJack T7. Its codes are microvolts, but for the cold junction's, which are °C."""

    ain: int
    kind: Literal["PT", "LC", "TC", "RTD", "VOLTAGE", "CJC"]
    span: tuple[float, float]  # in its unit
    range_v: float = 10
    differential: bool = False
    signal_v: tuple[float, float] = (0, 0)  # of a straight sensor, at the ends of its span
    sound_v: tuple[float, float] | None = None  # what a working pressure sensor can give
    divider: tuple[float, float] = (0, 0)  # of an RTD: the volts across it, and R0 over the fixed resistor
    is_nominal: bool = False  # read without its unit's own constants, and so uncalibrated
    junction: ColdJunction | None = None


class Ratiometric(Struct, frozen=True, tag=True):
    full_scale_psi: float


class CurrentLoop(Struct, frozen=True, tag=True):
    full_scale_psi: float
    sense_ohms: float
    reference_v: float


class LoadCell(Struct, frozen=True, tag=True):
    full_scale_kg: float
    sensitivity_mv_per_v: float
    gain: float


class Thermocouple(Struct, frozen=True, tag=True):
    reference_v: float
    junction: ColdJunction | None = None


class Rtd(Struct, frozen=True, tag=True):
    reference_v: float
    excitation_ua: float
    r0_ohms: float


class Encoder(Struct, frozen=True, tag=True):
    pass


class CoilCurrent(Struct, frozen=True, tag=True):
    pass


class BallPosition(Struct, frozen=True, tag=True):
    pass


class Air(Struct, frozen=True, tag=True):
    """One of an environmental board's readings, which come in their units."""


class Publication(Struct, frozen=True, tag=True):
    """One element of a component that a program publishes on the Elodin port. It comes in its unit."""

    component: str
    element: int = 0


Datasheet = (
    Ratiometric
    | CurrentLoop
    | LoadCell
    | Thermocouple
    | Rtd
    | Encoder
    | CoilCurrent
    | BallPosition
    | Air
    | Publication
    | AnalogInput
    | SensorType
    | Formula
)


_FIXED_SPANS: dict[type, tuple[float, float]] = {
    Thermocouple: (-270, 1372),
    Rtd: (-200, 850),
    Encoder: (0, 360),
    CoilCurrent: (0, 3.3),
    BallPosition: (0, 100),
    Air: (-math.inf, math.inf),
    Publication: (-math.inf, math.inf),
    Formula: (-math.inf, math.inf),
}


def sources_of(formula: Formula | None, junction: ColdJunction | None) -> tuple[str, ...]:
    """The channels that another's value is worked out from."""
    if formula:
        return tuple(source.channel for source in formula.inputs)
    return (junction.channel,) if junction and junction.channel else ()


def span_of(sheet: Datasheet) -> tuple[float, float]:
    match sheet:
        case Ratiometric(full_scale_psi=top) | CurrentLoop(full_scale_psi=top):
            return 0, top
        case LoadCell(full_scale_kg=top):
            return -top, top
        case SensorType(valid=valid) | AnalogInput(span=valid):
            return valid
    return _FIXED_SPANS[type(sheet)]


def is_nominal(sheet: Datasheet) -> bool:
    return isinstance(sheet, AnalogInput) and sheet.is_nominal
