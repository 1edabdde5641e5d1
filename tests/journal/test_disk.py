import os
import stat

import pytest

from hotfire.disk import write_whole


def test_a_write_that_fails_leaves_the_old_content_and_no_draft(tmp_path, monkeypatch):
    def full(_):
        raise OSError("no space")

    write_whole(tmp_path / "file", b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="no space"):
        write_whole(tmp_path / "file", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}


def test_only_a_private_file_has_other_permissions_than_any_new_one(tmp_path):
    (tmp_path / "usual").touch()
    write_whole(tmp_path / "shared", b"")
    write_whole(tmp_path / "private", b"", private=True)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    assert (modes["shared"], modes["private"]) == (modes["usual"], 0o600)
