"""Sessions, and the limits on attempts and on the timeline, in virtual time."""

import asyncio
import os

import pytest

from hotfire.accounts.attempts import Attempts, TooManyAttemptsError
from hotfire.accounts.book import FORMAT, Account, Book
from hotfire.accounts.door import Door
from hotfire.accounts.news import News
from hotfire.accounts.store import Store
from hotfire.web.identity import People
from tests.serving import add_account

PAD, GUEST = Account("pad", "operator", "hash 1"), Account("guest", "viewer", "hash 2")


def door_of(*accounts, secret="secret"):
    door = Door(secret)
    door.adopt(Book(FORMAT, list(accounts)))
    return door


def test_a_cookie_is_good_for_one_account_of_one_server():
    door = door_of(PAD, GUEST)
    cookie = door.cookie_for(GUEST)
    assert door_of(PAD, GUEST).by_cookie(cookie).name == "guest"
    assert door_of(PAD, GUEST, secret="another").by_cookie(cookie) is None
    assert door.by_cookie(f"{door.cookie_for(PAD).partition('.')[0]}.{cookie.partition('.')[2]}") is None


def test_signing_out_ends_only_that_session():
    door = door_of(PAD)
    ended, other = door.cookie_for(PAD), door.cookie_for(PAD)
    door.sign_out("pad", door.by_cookie(ended).session)
    assert (door.by_cookie(ended), door.by_cookie(other).name) == (None, "pad")


def test_the_link_does_not_come_back_when_the_last_account_goes():
    door = door_of()
    cookie = door.cookie_for_link("secret")
    assert door.by_cookie(cookie).name == "operator"
    door.adopt(Book(FORMAT, [PAD]))
    door.adopt(Book(FORMAT, []))
    assert [door.by_cookie(cookie), door.by_token("secret"), door.cookie_for_link("secret")] == [None] * 3


def test_a_store_that_hangs_holds_nobody_up(tmp_path):
    token, file = add_account(tmp_path, "pad", "operator"), Store(tmp_path).file

    async def play():
        people = People(tmp_path, "secret")
        await people.refresh()
        file.unlink()
        os.mkfifo(file)
        await people.refresh()
        assert people.door.by_token(token).name == "pad"
        file.write_text("")  # which lets the reader go

    asyncio.run(play())


def test_five_wrong_guesses_a_minute():
    attempts = Attempts()
    for second in range(5):
        attempts.begin("a", "pad", second).outcome = "wrong"
    with pytest.raises(TooManyAttemptsError, match="in 50 s"):
        attempts.begin("a", "PAD", 10)
    attempts.begin("b", "pad", 10)
    attempts.begin("a", "guest", 10)
    attempts.begin("a", "pad", 60)
    with pytest.raises(TooManyAttemptsError):
        attempts.begin("a", "pad", 60)


@pytest.mark.parametrize(("outcome", "limit"), [("waiting", 4), ("right", 60)])
def test_one_address_cannot_keep_the_hasher_to_itself(outcome, limit):
    attempts = Attempts()
    for number in range(limit):
        attempts.begin("a", f"name-{number}", 0).outcome = outcome
    with pytest.raises(TooManyAttemptsError):
        attempts.begin("a", "another", 1)
    attempts.begin("b", "another", 1)


def test_a_flood_is_counted_and_crowds_nobody_out():
    news = News()
    for _ in range(1000):
        news.tell(None, "refused")
    news.tell("pad", "signed in")
    news.turn(60)
    news.tell(None, "refused")
    assert [text[:9] for _, text in news.lines] == [*["refused"] * 5, "signed in", "995 more ", "refused"]
