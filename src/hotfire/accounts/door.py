"""Whom one server lets in.

A session is a cookie signed with the server's secret and the account's password hash. So signing in needs no
disk, and a session ends with the server, the account or the password. While the store cannot be read, the
accounts that were last read stay in force.
"""

import contextlib
import hmac
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct, msgpack

from hotfire.accounts.book import FORMAT, Account, Book, Role, digest_of
from hotfire.disk import write_whole

MEMORY_FILE = "door"  # in a stand's runtime folder
_LINK = Account("operator", "operator", "")  # whoever has the printed link
_MAX_SIGN_OUTS = 1000  # that are remembered of one account


@dataclass(frozen=True, slots=True)
class Identity:
    name: str
    role: Role
    session: str | None  # None for an API token
    password_hash: str = field(repr=False)  # so that a new password makes another identity


class _Memory(Struct):
    book: Book | None = None  # None until the store has been read
    link_works: bool = False
    signed_out: dict[str, list[str]] = {}


class Door:
    def __init__(self, secret: str, memory_file: Path | None = None) -> None:
        """`secret` is the printed link's token. `memory_file` carries this door over a restart."""
        self._secret = secret
        self._file = memory_file
        self._memory = _Memory()
        if memory_file and memory_file.exists():
            self._memory = msgpack.decode(memory_file.read_bytes(), type=_Memory)
        self._index()

    @property
    def link_works(self) -> bool:
        return self._memory.link_works

    @property
    def knows_anyone(self) -> bool:
        return bool(self._accounts)

    @property
    def book(self) -> Book:
        return self._memory.book or Book(FORMAT, [])

    @property
    def operators(self) -> set[str]:
        return {name for name, account in self._accounts.items() if account.role == "operator"}

    def adopt(self, book: Book) -> dict[str, str]:
        """Put these accounts in force. Returns what has changed for whom."""
        memory, before = self._memory, self._accounts
        # The link never comes back: someone who has been removed may still have it.
        memory.link_works = not book.accounts and (memory.book is None or memory.link_works)
        memory.book = book
        self._index()
        self._remember()
        changes = {name: _change(old, self._accounts.get(name)) for name, old in before.items()}
        return {name: change for name, change in changes.items() if change}

    def by_token(self, token: str) -> Identity | None:
        account = self._by_digest.get(digest_of(token))
        return _identity(account, None) if account else None

    def by_cookie(self, cookie: str) -> Identity | None:
        session, _, signature = cookie.partition(".")
        account = self._by_tag.get(session.partition("-")[0])
        if not account or not hmac.compare_digest(signature.encode(), self._sign(account, session).encode()):
            return None
        ended = session in self._memory.signed_out.get(account.name, ())
        return None if ended else _identity(account, session)

    def cookie_for(self, account: Account) -> str:
        session = f"{self._tag(account)}-{secrets.token_hex(8)}"
        return f"{session}.{self._sign(account, session)}"

    def cookie_for_link(self, token: str) -> str | None:
        return self.cookie_for(_LINK) if self.link_works and self.by_token(token) else None

    def sign_out(self, name: str, session: str) -> None:
        ended = self._memory.signed_out
        ended[name] = [*ended.get(name, ()), session][-_MAX_SIGN_OUTS:]
        self._remember()

    def _index(self) -> None:
        accounts = [_LINK] if self.link_works else self.book.accounts
        self._accounts = {account.name: account for account in accounts}
        self._by_tag = {self._tag(account): account for account in accounts}
        self._by_digest = {token.digest: account for account in accounts for token in account.tokens}
        if self.link_works:
            self._by_digest[digest_of(self._secret)] = _LINK

    def _tag(self, account: Account) -> str:
        return self._sign(account, "tag")[:32]

    def _sign(self, account: Account, text: str) -> str:
        # Whoever once had the link knows the secret, so that alone must not be enough.
        key = f"{self._secret} {account.name} {account.password_hash}"
        return hmac.new(key.encode(), text.encode(), "sha256").hexdigest()

    def _remember(self) -> None:
        if self._file:
            with contextlib.suppress(OSError):  # the door still works, until this process ends
                write_whole(self._file, msgpack.encode(self._memory), private=True)


def _identity(account: Account, session: str | None) -> Identity:
    return Identity(account.name, account.role, session, account.password_hash)


def _change(old: Account, new: Account | None) -> str | None:
    if old is _LINK:
        return None if new is _LINK else "the sign-in link has given way to accounts"
    if new is None:
        return "the account was removed"
    if new.role != old.role:
        return f"the role is now {new.role}"
    return "the password was changed" if new.password_hash != old.password_hash else None
