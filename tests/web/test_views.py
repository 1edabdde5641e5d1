from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import ValidationError

from hotfire.web.views import FILE, MAX_VIEWS, View, ViewError, delete_view, read_views, save_view


def view(name="Burn", **fields):
    return View(**{"name": name, "charts": [["Chamber"]], "valves": [], "span_s": 30, **fields})


def test_of_those_who_save_at_once_one_wins_and_the_rest_are_told(tmp_path):
    save_view(tmp_path, view(), None, "control")
    (opened,) = read_views(tmp_path)
    with ThreadPoolExecutor() as pool:
        saves = {n: pool.submit(save_view, tmp_path, view(valves=[n]), opened.revision, n) for n in "abcd"}
    (winner,) = (name for name, save in saves.items() if not save.exception())
    assert [(v.saved_by, v.valves) for v in read_views(tmp_path)] == [(winner, [winner])]
    assert {str(save.exception()) for save in saves.values()} == {
        "None",
        f"{winner} has changed Burn since you opened it",
    }


def test_a_name_in_use_is_not_taken_over(tmp_path):
    save_view(tmp_path, view(), None, "control")
    with pytest.raises(ViewError, match="control has saved a view called Burn already"):
        save_view(tmp_path, view(" burn "), None, "pad")


def test_a_view_that_was_made_again_is_not_deleted_as_the_old_one(tmp_path):
    save_view(tmp_path, view(), None, "control")
    (old,) = read_views(tmp_path)
    delete_view(tmp_path, "Burn", old.revision)
    assert read_views(tmp_path) == []
    save_view(tmp_path, view(), None, "pad")
    with pytest.raises(ViewError, match="pad has changed"):
        delete_view(tmp_path, "Burn", old.revision)


def test_views_are_limited(tmp_path):
    for n in range(MAX_VIEWS):
        save_view(tmp_path, view(f"{n}"), None, "control")
    with pytest.raises(ViewError, match="50 views already"):
        save_view(tmp_path, view(), None, "control")


@pytest.mark.parametrize(
    "fields", [{"name": " "}, {"name": "a\nb"}, {"name": "x" * 41}, {"charts": [[]]}, {"span_s": 7}, {"x": 1}]
)
def test_a_malformed_view_is_refused(fields):
    with pytest.raises(ValidationError):
        view(**fields)


@pytest.mark.parametrize("content", [b"", b"\xff\xfe{", b'{"version": 2, "revision": 0, "views": []}'])
def test_a_file_that_cannot_be_read_is_named_and_left_alone(tmp_path, content):
    (tmp_path / FILE).write_bytes(content)
    with pytest.raises(ViewError, match=FILE):
        save_view(tmp_path, view(), None, "control")
    assert (tmp_path / FILE).read_bytes() == content


def test_a_file_that_an_editor_has_saved_is_read(tmp_path):
    save_view(tmp_path, view("Kammer ü"), None, "control")
    (tmp_path / FILE).write_bytes(b"\xef\xbb\xbf" + (tmp_path / FILE).read_bytes() + b" \r\n")
    assert [each.name for each in read_views(tmp_path)] == ["Kammer ü"]
