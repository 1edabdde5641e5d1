"""A recorded run's version: its journal with other curves in the records that give them, sealed afresh.

Every input and every decision stays as it was, under its own number.
"""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from hotfire.calibration.curve import Calibration
from hotfire.journal import frames
from hotfire.journal.file import JournalWriter, check_journal, read_journal
from hotfire.journal.records import Calibrated, Record, Restated
from hotfire.runs import store
from hotfire.runs.contents import NO_JOURNAL, sealed_bytes
from hotfire.runs.run import Run
from hotfire.runs.sealing import seal
from hotfire.runs.version import Version, with_curves

_BATCH_RECORDS = 8192


def write_recorded(run: Run, version: Version, draft: Path) -> None:
    _check_whole(run)
    first = {name: version.in_place_of(name, had) for name, had in version.replaced.items()}
    layout = with_curves(run.manifest.layout, first)
    store.write_manifest(draft, replace(run.manifest, layout=layout, version=version))
    framed = _corrected_frames(store.journal_path(run.local_path), version)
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
    sealed = sealed_bytes(run.contents().pieces)
    if journal.damaged or journal.end < sealed:
        raise store.RunError("its journal is damaged, so a version would lack samples")


def _corrected_frames(journal: Path, version: Version) -> Iterator[bytes]:
    for number, record in read_journal(journal):
        yield frames.pack(number, frames.encode_record(_corrected(record, version)))


def _corrected(record: Record, version: Version) -> Record:
    def corrected(had: Calibration) -> Calibration:
        return replace(had, curve=version.in_place_of(had.channel, had.curve))

    if isinstance(record, Calibrated):
        return replace(record, calibration=corrected(record.calibration))
    if isinstance(record, Restated):
        return replace(record, calibrations=tuple(map(corrected, record.calibrations)))
    return record
