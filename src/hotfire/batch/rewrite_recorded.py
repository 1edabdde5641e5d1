"""A recorded run's version: its journal with other curves in the records that give them, sealed afresh.

Every input and every decision stays as it was, under its own number.
"""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from math import isclose
from pathlib import Path

from msgspec.structs import replace

from hotfire.calibration.curve import Calibration, Curve
from hotfire.journal import frames
from hotfire.journal.commands import Calibrate
from hotfire.journal.file import JournalWriter, check_journal, read_journal
from hotfire.journal.records import Calibrated, Input, Record, Requested, Restated
from hotfire.runs import store
from hotfire.runs.contents import NO_JOURNAL, stretches
from hotfire.runs.run import Run
from hotfire.runs.sealing import seal
from hotfire.runs.version import Version, with_curves

_BATCH_RECORDS = 8192
_ZERO = "zero "  # how the calibrator's request for one begins


def write_recorded(run: Run, version: Version, draft: Path) -> None:
    _check_whole(run)
    layout = with_curves(run.manifest.layout, version.curves)
    store.write_manifest(draft, replace(run.manifest, layout=layout, version=version))
    framed = _corrected_frames(store.journal_path(run.local_path), _Curves(version))
    with closing(JournalWriter(store.journal_path(draft))) as journal:
        while batch := list(islice(framed, _BATCH_RECORDS)):
            journal.append(batch)
        journal.sync()
    seal(draft)


def _check_whole(run: Run) -> None:
    """A version of a damaged journal would pass for sound, and lack what the original's pieces still have."""
    if not store.journal_path(run.local_path).exists():
        raise store.RunError(NO_JOURNAL)
    journal = check_journal(store.journal_path(run.local_path))
    sealed = max((stretch.end.offset for stretch in stretches(run.contents().pieces)), default=0)
    if journal.damaged or journal.end < sealed:
        raise store.RunError("its journal is damaged, so a version would lack samples")


def _corrected_frames(journal: Path, curves: "_Curves") -> Iterator[bytes]:
    for number, record in read_journal(journal):
        yield frames.pack(number, frames.encode_record(curves.corrected(record)))


class _Curves:
    """Follows the curves that the stand had, and gives the one that stands in for each."""

    def __init__(self, version: Version) -> None:
        self._version = version
        self._had = dict(version.replaced)
        # An undo or a restatement brings an earlier curve back, and with it its stand-in.
        self._stand_ins = {(name, self._had[name]): curve for name, curve in version.curves.items()}
        self._is_zeroing = False

    def corrected(self, record: Record) -> Record:
        if isinstance(record, Input):
            command = record.request.command if isinstance(record, Requested) else None
            self._is_zeroing = isinstance(command, Calibrate) and command.what.startswith(_ZERO)
        elif isinstance(record, Calibrated):
            return replace(record, calibration=self._calibration(record.calibration))
        elif isinstance(record, Restated):
            return replace(record, calibrations=tuple(map(self._calibration, record.calibrations)))
        return record

    def _calibration(self, recorded: Calibration) -> Calibration:
        name, curve = recorded.channel, recorded.curve
        if name not in self._version.curves:
            return recorded
        before, self._had[name] = self._had[name], curve
        stand_in = self._stand_ins[name, before]
        if self._version.keeps_zeros and self._is_zeroing and _is_only_moved(before, curve):
            self._stand_ins[name, curve] = _moved(stand_in, curve.code_at(0) - stand_in.code_at(0))
        return replace(recorded, curve=self._stand_ins.setdefault((name, curve), stand_in))


def _is_only_moved(before: Curve, after: Curve) -> bool:
    """If so, `after` reads 0 at the very code that was zeroed. Otherwise the zero was one point of a fit."""
    shift = after.code_at(0) - before.code_at(0)
    near = 1e-6 * abs(before.values[-1] - before.values[0])
    points = zip(before.codes, before.values, strict=True)
    return all(isclose(after.value_at(code + shift), value, abs_tol=near) for code, value in points)


def _moved(curve: Curve, shift: float) -> Curve:
    fitted = curve.fitted and (curve.fitted[0] + shift, curve.fitted[1] + shift)
    return replace(curve, codes=tuple(code + shift for code in curve.codes), fitted=fitted)
