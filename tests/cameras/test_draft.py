import pytest

from hotfire.editor.draft import Draft
from hotfire.editor.files import EditError
from tests.stands.small import write_small

CAMERA = '\n[cameras.pad]\nurl = "rtsp://admin:hunter2@127.0.0.1/a"\n'


def test_the_draft_takes_no_password(tmp_path):
    draft = Draft(tmp_path, write_small(tmp_path / "profile", ""))
    with pytest.raises(EditError, match="would hold a password on line"):
        draft.put("config.toml", draft.text("config.toml") + CAMERA)
    assert draft.edits == {}


def test_a_password_in_the_folder_is_not_shown_in_the_editor(tmp_path):
    with pytest.raises(EditError, match="holds a password on line") as refusal:
        Draft(tmp_path, write_small(tmp_path / "profile", CAMERA))
    assert "hunter2" not in str(refusal.value)
