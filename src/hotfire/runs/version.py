"""What makes a run a version: another run's recording, read with a corrected calibration."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from hotfire.calibration.curve import Curve
from hotfire.telemetry.layout import Layout


class Version(Struct, frozen=True, kw_only=True):
    of: str  # the id of the original, which is never a version itself
    calibration: str  # where the curves are from, in words
    # The Unix time at which that calibration last changed, but always after that of the run's version before.
    # The latest stands for the run.
    calibrated_s: float
    curves: dict[str, Curve]  # the corrected ones
    dropped_zeros: tuple[str, ...] = ()  # the sensors that do not keep the zeros of the day
    replaced: dict[str, Curve] = {}  # those with which the stand began the run; an import has none

    @property
    def about(self) -> str:
        return (
            f"A version of run {self.of}, with {', '.join(self.curves)} read by {self.calibration}. "
            "Its events are as they happened, with the readings of that day."
        )

    def in_place_of(self, name: str, had: Curve) -> Curve:
        """What stands in for a curve that the stand had: the corrected one, zeroed at the same code."""
        if name not in self.curves:
            return had
        curve = self.curves[name]
        if had.zero_code is None or name in self.dropped_zeros:
            return curve
        shift = had.zero_code - curve.code_at(0)
        fitted = curve.fitted and (curve.fitted[0] + shift, curve.fitted[1] + shift)
        codes = tuple(code + shift for code in curve.codes)
        return replace(curve, codes=codes, fitted=fitted, zero_code=had.zero_code)


class Lineage(NamedTuple):
    id: str
    of: str | None = None  # this and the next are a version's
    calibrated_s: float = 0


def standing(runs: Iterable[Lineage], originals: bool = False) -> dict[str, str]:
    """By an original's id, the one of these runs that stands for it, so that no burn counts twice.

    That is its latest version, or with `originals` itself, if it is among them.
    """
    ranked = sorted(runs, key=lambda run: (bool(run.of) != originals, run.calibrated_s, run.id))
    return {run.of or run.id: run.id for run in ranked}


def with_curves(layout: Layout, curves: dict[str, Curve]) -> Layout:
    return replace(
        layout, channels=tuple(replace(c, curve=curves.get(c.name, c.curve)) for c in layout.channels)
    )
