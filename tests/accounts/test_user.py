"""`hotfire user`, and the store behind it."""

import json
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from hotfire.accounts.book import has_password
from hotfire.accounts.door import Door
from hotfire.accounts.store import Store
from hotfire.cli.greeting import sign_in_link
from hotfire.cli.user import app
from tests.serving import add_account, password_of
from tests.web.clients import sign_in, stranger
from tests.web.viewing import Viewer


@pytest.fixture
def user(tmp_path):
    return lambda *words, typed=b"long enough\n": CliRunner().invoke(app, [*words, "--data", tmp_path], typed)


def test_an_accounts_life(user, tmp_path):
    store = Store(tmp_path)
    assert "no account is an operator" in user("add", "pad").stderr
    assert user("role", "PAD", "operator").exit_code == 0
    token = user("token", "create", "pad", "bench").stdout.strip()
    assert user("list").stdout.split()[3:] == ["pad", "operator", "1"]
    assert user("token", "list").stdout.splitlines()[1].split()[:2] == ["pad", "bench"]
    assert "bench" in user("password", "pad", typed="a newer one\n").stdout

    door = Door("secret")
    door.adopt(store.book())
    assert door.by_token(token).name == "pad"
    assert has_password(door.book.get("pad"), "a newer one")
    assert not has_password(door.book.get("pad"), "long enough")
    for path in store.folder.iterdir():
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert "$argon2id$" in path.read_text()
        assert not any(secret in path.read_text() for secret in (token, "a newer one"))

    user("token", "revoke", "pad", "bench")
    assert store.book().get("pad").tokens == []
    user("remove", "pad")
    assert "no accounts" in user("list").stdout


@pytest.mark.parametrize("typed", ["pässword 1", "pa\u0308ssword 1\r\n", "\ufeffpässword 1\nmore\n"])
def test_a_piped_password_is_the_one_that_a_browser_sends(user, tmp_path, typed):
    user("add", "pad", typed=typed.encode())
    assert has_password(Store(tmp_path).book().get("pad"), "pässword 1")


@pytest.mark.parametrize(
    ("words", "typed", "cause"),
    [
        (["add", "Pad"], b"", "already an account called pad"),
        (["add", "the supervisor"], b"", "with no space"),
        (["add", "p\u0430d"], b"", "does not mix Latin letters"),
        (["add", "pad\u3164"], b"", "does not mix Latin letters"),
        (["add", ""], b"", "1 to 32"),
        (["add", "new"], b"", "8 to 256 characters"),
        (["add", "new"], b"x" * 100_000, "8 to 256 characters"),
        (["add", "new"], "long enough".encode("utf-16"), "not UTF-8"),
        (["remove", "absent"], b"", "no account called 'absent'"),
        (["token", "create", "pad", "tests"], b"", "already has a token"),
        (["token", "revoke", "pad", "absent"], b"", "no token labelled"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_input_is_explained_and_changes_nothing(user, tmp_path, words, typed, cause):
    add_account(tmp_path, "pad", "operator")
    before = Store(tmp_path).file.read_bytes()
    result = user(*words, typed=typed)
    assert (result.exit_code, cause in result.stderr) == (1, True)
    assert Store(tmp_path).file.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.unlink(),
        lambda file: file.write_text(""),
        lambda file: file.write_text("[" * 100_000),
        lambda file: file.write_text(json.dumps({"format": 2, "accounts": []})),
        lambda file: file.write_text(file.read_text().replace('"operator"', '"admin"')),
        lambda file: file.write_text(file.read_text().replace('"guest"', '"PAD"')),
    ],
)
def test_a_damaged_store_is_left_alone_gives_no_link_and_can_be_restored(user, tmp_path, damage):
    store = Store(tmp_path)
    add_account(tmp_path, "pad", "operator")
    add_account(tmp_path, "guest", "viewer")
    damage(store.file)
    assert "Copy backup.json in its place" in user("add", "new").stderr
    assert "secret" not in sign_in_link("http://127.0.0.1", tmp_path, "secret")
    store.file.write_bytes((store.folder / "backup.json").read_bytes())
    assert [account.name for account in store.book().accounts] == ["pad", "guest"]


def test_writers_at_the_same_time_lose_nothing(tmp_path):
    def add(name):
        with Store(tmp_path).changing() as book:
            book.add(name, "viewer", "")

    names = {f"viewer-{number}" for number in range(16)}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, names))
    assert {account.name for account in Store(tmp_path).book().accounts} == names


def test_the_run_viewer_has_the_same_accounts_and_starts_shut_if_they_are_damaged(tmp_path):
    add_account(tmp_path, "guest", "viewer")
    store = Store(tmp_path)
    sound = store.file.read_bytes()
    store.file.write_text("{")
    with Viewer(tmp_path) as viewer, stranger(viewer) as client:
        assert viewer.token is None
        assert sign_in(client, "guest").status_code == 503
        store.file.write_bytes(sound)
        assert sign_in(client, "guest", password_of("pad")).status_code == 401
        assert sign_in(client, "guest").status_code == 204
        assert client.get("/api/session").json()["role"] == "viewer"
        assert client.post("/api/runs/x/discard").status_code == 403
