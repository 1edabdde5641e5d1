"""An update goes beside what it replaces, and counts when the entry names it.

In S3 it stays there, so nothing changes under a reader. A folder is read as a data folder too, and so has
a run's update put in its place afterwards.
"""

import shutil
from collections.abc import Mapping
from functools import partial

from msgspec.structs import replace

from hotfire.archive.archives import Archive, read_file, write_entry
from hotfire.archive.files import in_order
from hotfire.archive.folder import Folder
from hotfire.archive.parcel import Parcel
from hotfire.runs.archive_entry import RUNS, UPDATES, Entry, File


def as_update(file: File) -> File:
    return replace(file, is_update=True)


def send(archive: Archive, folder: str, parcels: Mapping[str, Parcel], tag: str) -> None:
    """Each to where `stored_at` finds it."""
    archive.receive(folder, {name: p for name, p in parcels.items() if not p.file.is_update}, tag)
    updates = {p.file.sha256: p._replace(replaces=True) for p in parcels.values() if p.file.is_update}
    archive.receive(f"{UPDATES}/{folder.partition('/')[2]}", updates, tag)


def settle(archive: Archive, entry: Entry) -> None:
    """Safe to repeat, with the entry that the archive has."""
    if not isinstance(archive, Folder):
        return
    folder = f"{RUNS}/{entry.summary.id}"
    if updates := {name: file for name, file in entry.files.items() if file.is_update}:
        parcels = {
            name: Parcel(updates[name], partial(read_file, archive, f"{folder}/{name}", updates[name]), True)
            for name in in_order(updates)
        }
        archive.pace.expect(sum(file.size for file in updates.values()))
        archive.receive(folder, parcels, entry.identity)
        files = {name: replace(file, is_update=False) for name, file in entry.files.items()}
        write_entry(archive, replace(entry, files=files), over=entry)
    shutil.rmtree(archive.root / UPDATES / entry.summary.id, ignore_errors=True)
