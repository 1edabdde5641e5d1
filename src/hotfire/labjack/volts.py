"""A T7's counts to microvolts, by the constants that its maker left in its flash."""

from collections.abc import Sequence
from typing import NamedTuple

from hotfire.labjack.registers import LabJackError, RefusedError, Registers
from hotfire.wire.labjack import CALIBRATION_IN_FLASH, RANGES_V, TOP_COUNT, Register

_RAIL_SHARE = 1.1  # of the range: beyond any reading, whatever the unit's constants
_SLOPE_TOLERANCE, _CENTRE_TOLERANCE = 0.05, 2000


class Converter(NamedTuple):
    """For one range. Slopes are in volts per count."""

    range_v: float
    rising: float
    falling: float
    centre: float

    def microvolts(self, counts: Sequence[int]) -> list[float]:
        rising, falling, centre = self.rising * 1e6, self.falling * 1e6, self.centre
        values = [(c - centre) * rising if c >= centre else (centre - c) * falling for c in counts]
        if TOP_COUNT in counts or 0 in counts:
            rail = _RAIL_SHARE * self.range_v * 1e6
            rails = {0: -rail, TOP_COUNT: rail}
            return [rails.get(count, value) for count, value in zip(counts, values, strict=True)]
        return values

    def is_near(self, nominal: "Converter") -> bool:
        """False for erased flash too, which reads as NaN."""
        slopes = (self.rising / nominal.rising, self.falling / nominal.falling)
        is_centred = abs(self.centre - nominal.centre) < _CENTRE_TOLERANCE
        return is_centred and all(abs(slope - 1) < _SLOPE_TOLERANCE for slope in slopes)


NOMINAL = {v: Converter(v, 3.1580578e-5 * v, -3.158058e-5 * v, 33523) for v in RANGES_V}


def _uncalibrated(cause: str) -> LabJackError:
    fix = "to read it uncalibrated, set `nominal_constants = true`"
    return LabJackError(f"its own calibration cannot be read, since {cause}; {fix}")


def read_converters(registers: Registers) -> dict[float, Converter]:
    converters = {}
    for index, range_v in enumerate(RANGES_V):
        try:
            registers.write(Register.FLASH_POINTER, "I", CALIBRATION_IN_FLASH + 16 * index)
            rising, falling, centre, _ = registers.read(Register.FLASH, "4f")
        except RefusedError as error:
            raise _uncalibrated(str(error)) from None
        converters[range_v] = Converter(range_v, rising, falling, centre)
        if not converters[range_v].is_near(NOMINAL[range_v]):
            raise _uncalibrated(f"its constants for ±{range_v:g} V are blank or impossible")
    return converters
