"""What is filed for one sensor: its points and settings, from which its curve is made."""

from copy import copy
from typing import Annotated, Self

from msgspec import Meta, Struct
from msgspec.structs import replace

from hotfire.calibration.curve import IDEAL_DRIVE_UA
from hotfire.calibration.datasheet import datasheet_curve
from hotfire.profile.datasheets import BallPosition, is_nominal
from hotfire.profile.model import Channel, Profile
from hotfire.profile.names import fold
from hotfire.wire.packets import MAX_DRIVE_UA, MIN_DRIVE_UA

LARGEST = 1e12  # of any code or value: far past every sensor, and far short of overflowing a fit
MAX_POINTS = 200  # of one sensor
Microamps = Annotated[int, Meta(ge=MIN_DRIVE_UA, le=MAX_DRIVE_UA)]
Number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]
UnixTime = Annotated[float, Meta(ge=0, le=1e11)]


class CalibrationError(Exception):
    """Why something was not done, in words for the user."""


class Point(Struct, frozen=True, omit_defaults=True):
    code: Number
    reference: Number
    time_s: UnixTime
    settled: bool = True
    shift: Number = 0  # the entry's, when this was captured


class Polynomial(Struct, frozen=True):
    """In u = (x - centre) / scale, lowest power first."""

    coefficients: tuple[float, ...]
    centre: float = 0
    scale: float = 1

    def at(self, x: float) -> float:
        u, total = (x - self.centre) / self.scale, 0.0
        for coefficient in reversed(self.coefficients):
            total = total * u + coefficient
        return total


class Inherited(Struct, frozen=True):
    """An imported curve whose points are not known."""

    polynomial: Polynomial  # of the code
    low_code: Number  # it is trusted between these two, and continued straight beyond
    high_code: Number


class Hardware(Struct, frozen=True, omit_defaults=True):
    """All that a profile says about what a sensor's codes mean. Points hold only for the same hardware."""

    unit: str
    span: tuple[float, float]
    codes: tuple[float, ...]  # of the ends of its datasheet
    reference: int  # the board's
    is_nominal: bool = False  # whether a T7's volts come without its own constants

    def __str__(self) -> str:
        return f"{self.span[0]:g} to {self.span[1]:g} {self.unit}"


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    role: str
    hardware: Hardware
    stand: str = ""  # on which it was last measured: its name, or else its profile's
    points: tuple[Point, ...] = ()
    formula: Inherited | None = None
    shift: Number = 0  # how far zeroing has found the sensor's codes to have moved
    zero_code: Number | None = None  # of the last such zero, until a point at 0 is captured
    trusted: bool = False  # a simulated sensor whose datasheet counts as a calibration
    tare: Point | None = None  # the code that is displayed as 0
    closed_code: Number | None = None
    open_code: Number | None = None
    drive_ua: tuple[Microamps, Microamps] | None = None

    @property
    def key(self) -> tuple[str, Hardware]:
        return fold(self.role), self.hardware

    @property
    def is_blank(self) -> bool:
        return self == Entry(role=self.role, hardware=self.hardware, stand=self.stand)

    def in_place_of(self, old: "Entry") -> "Entry":
        """A board keeps the drive currents that it was last sent, so going back means sending the ideal."""
        return replace(self, drive_ua=IDEAL_DRIVE_UA) if old.drive_ua and not self.drive_ua else self

    def code_of(self, point: Point) -> float:
        """The code that the sensor would give for that point today."""
        return point.code + self.shift - point.shift


class Sensor:
    """A channel, as calibration sees it."""

    def __init__(self, profile: Profile, channel: Channel) -> None:
        self.channel = channel
        self.name, self.unit, self.model = channel.name, channel.unit, channel.model
        self.datasheet = datasheet_curve(channel)
        self.full_scale = max(map(abs, channel.span))
        self.valve = next((v.name for v in profile.valves.values() if v.feedback == channel.name), None)
        codes = tuple(float(f"{self.datasheet.codes[end]:.9g}") for end in (0, -1))
        reference = profile.boards[channel.board].reference
        hardware = Hardware(channel.unit, channel.span, codes, reference, is_nominal(channel.datasheet))
        self.blank = Entry(role=channel.name, hardware=hardware, stand=profile.stand or profile.name)

    @classmethod
    def all_of(cls, profile: Profile) -> dict[str, Self]:
        """Those that can be calibrated: ball valves, and sensors that have a role and can be fitted."""
        balls = {valve.feedback for valve in profile.valves.values() if valve.is_ball}
        return {
            name: cls(profile, channel)
            for name, channel in profile.channels.items()
            if name in balls or (channel.role and channel.can_be_fitted)
        }

    def fitted(self) -> Self:
        """The same sensor, were its model cubic."""
        other = copy(self)
        other.model = "cubic"
        return other

    @property
    def is_ball_valve(self) -> bool:
        return isinstance(self.channel.datasheet, BallPosition)

    @property
    def is_pressure(self) -> bool:
        return self.unit == "psi" or "pressure" in self.channel.quantity.casefold()

    @property
    def is_straight(self) -> bool:
        return len(self.datasheet.codes) == 2

    @property
    def can_be_zeroed(self) -> bool:
        low, high = self.channel.span
        return self.is_straight and not self.is_ball_valve and low <= 0 <= high

    @property
    def can_be_tared(self) -> bool:
        """Never a pressure, which would make a full tank look vented."""
        return self.is_straight and not self.is_ball_valve and not self.is_pressure

    def show(self, value: float) -> str:
        """To about a ten-thousandth of full scale."""
        decimals = max(0, 5 - len(str(int(self.full_scale))))
        return f"{round(value, decimals) + 0:.{decimals}f} {self.unit}"
