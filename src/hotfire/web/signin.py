"""Signing in and out."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from hotfire.accounts.attempts import TooManyAttemptsError
from hotfire.accounts.book import MAX_PASSWORD, Role, has_password
from hotfire.accounts.door import Identity
from hotfire.web.identity import People, address_of, cookie_name, is_secure
from hotfire.web.pages import own_page, sign_in_page
from hotfire.web.statuses import explained

# One, so that guesses take at most one core, and no thread that a command needs.
_hashing = ThreadPoolExecutor(1, "passwords")

_NOT_NOW = explained({429: "Too many attempts", 503: "The accounts cannot be read"})

router = APIRouter()


class Credentials(BaseModel):
    name: str = Field(min_length=1, max_length=100)
    password: str = Field(min_length=1, max_length=MAX_PASSWORD)


@dataclass(slots=True)
class Session:
    name: str | None  # None on a public viewer
    role: Role
    by_link: bool  # there are no accounts, so everyone is "operator"


def _set_cookie(request: Request, response: Response, value: str) -> None:
    response.set_cookie(
        cookie_name(request), value, httponly=True, samesite="strict", secure=is_secure(request)
    )


@router.get("/signin", include_in_schema=False)
async def follow_link(request: Request, token: str | None = None, page: str = "/") -> Response:
    people: People | None = request.app.state.people
    if people is None:
        return RedirectResponse("/", 303)
    if token is None:
        return sign_in_page(200)
    cookie = people.door.cookie_for_link(token.strip())
    if cookie is None:
        return sign_in_page(401)
    response = RedirectResponse(own_page(page), 303)
    if request.state.identity is None:  # or signing out would leave the browser's other tabs connected
        _set_cookie(request, response, cookie)
        people.news.tell("operator", f"signed in with the link from {address_of(request)}")
    return response


@router.post("/signin", status_code=204, responses=_NOT_NOW)
async def sign_in(request: Request, response: Response, given: Credentials) -> None:
    """Sets a session's cookie. A script sends an API token instead."""
    people: People = request.app.state.people
    address, account = address_of(request), people.door.book.find(given.name)
    if people.problem and not people.door.knows_anyone:
        raise HTTPException(503, "the server cannot read its accounts; see its terminal")
    try:
        attempt = people.attempts.begin(address, given.name, time.monotonic())
    except TooManyAttemptsError as error:
        raise HTTPException(429, str(error), {"retry-after": str(error.wait_s)}) from None
    is_right = False
    try:
        loop = asyncio.get_running_loop()
        is_right = await loop.run_in_executor(_hashing, has_password, account, given.password)
    finally:
        attempt.outcome = "right" if is_right else "wrong"
    if not (account and is_right):
        # An unknown name is not recorded: it may be a password in the wrong box.
        who = account.name if account else "an unknown name"
        people.news.tell(None, f"failed to sign in as {who} from {address}")
        raise HTTPException(401, "wrong name or password")
    before: Identity | None = request.state.identity
    if before and before.session:
        if before.name == account.name:
            return
        people.sign_out(before.name, before.session)
    _set_cookie(request, response, people.door.cookie_for(account))
    people.news.tell(account.name, f"signed in as {account.role} from {address}")


@router.post("/api/signout", status_code=204, responses=explained({409: "A token has no session"}))
async def sign_out(request: Request, response: Response) -> None:
    """Ends this session. Control is given up, unless its holder has another console open."""
    identity: Identity = request.state.identity
    if identity.session is None:
        raise HTTPException(409, "a token has no session; end it with `hotfire user token revoke`")
    request.app.state.people.sign_out(identity.name, identity.session)
    response.delete_cookie(cookie_name(request))


@router.get("/api/session")
async def session(request: Request) -> Session:
    people: People | None = request.app.state.people
    if people is None:
        return Session(None, "viewer", False)
    identity: Identity = request.state.identity
    return Session(identity.name, identity.role, people.door.link_works)
