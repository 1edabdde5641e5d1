"""What makes a run a version: another run's recording, read with a corrected calibration."""

from msgspec import Struct
from msgspec.structs import replace

from hotfire.calibration.curve import Curve
from hotfire.telemetry.layout import Layout


class Version(Struct, frozen=True, kw_only=True):
    of: str  # the id of the original, which is never a version itself
    calibration: str  # where the curves are from, in words
    calibrated_s: float  # the Unix time at which that calibration last changed
    keeps_zeros: bool  # those that were taken during the run
    curves: dict[str, Curve]  # the corrected ones
    replaced: dict[str, Curve] = {}  # those with which the stand began the run; an import has none

    @property
    def about(self) -> str:
        return (
            f"A version of run {self.of}, with {', '.join(self.curves)} read by {self.calibration}. "
            "Its events are as they happened, with the readings of that day."
        )


def with_curves(layout: Layout, curves: dict[str, Curve]) -> Layout:
    return replace(
        layout, channels=tuple(replace(c, curve=curves.get(c.name, c.curve)) for c in layout.channels)
    )
