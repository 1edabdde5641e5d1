"""Writing files so that a reader finds the old content or the new, wherever the writer is cut short."""

import os
import secrets
from pathlib import Path


def write_whole(path: Path, content: bytes, *, private: bool = False, synced: bool = True) -> None:
    """One that is `private` is for this user alone. A power cut may tear one that is not `synced`."""
    draft = path.with_name(f".new-{secrets.token_hex(8)}")
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            if synced:
                file.flush()
                os.fsync(descriptor)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def replace_file(path: Path, content: bytes) -> None:
    """Also makes its folder. Once this returns, the new content survives a power cut."""
    path.parent.mkdir(exist_ok=True)
    write_whole(path, content)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Make a folder's entries survive a power cut, which syncing the files in it does not."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sync_tree(root: Path) -> None:
    for folder, _, _ in os.walk(root):
        sync_folder(Path(folder))


def stamp_of(file: Path) -> tuple[int, ...]:
    """It differs once the file has changed."""
    try:
        found = file.stat()
    except OSError:
        return ()
    return found.st_ino, found.st_ctime_ns, found.st_size
