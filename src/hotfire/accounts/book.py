"""The accounts as they are stored, and what may be done to them."""

import hashlib
import re
import secrets
import time
import unicodedata
from typing import Literal

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from msgspec import Struct

FORMAT = 1
MAX_ACCOUNTS = 200
MAX_TOKENS = 20  # of one account
MIN_PASSWORD, MAX_PASSWORD = 8, 256

Role = Literal["viewer", "operator"]

# With no space, a name cannot be mistaken for a service's or a terminal's in a run.
_NAME = re.compile(r"\w[\w.@-]{0,31}")
# One lane and little memory, since it shares a small computer with a running stand.
_hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


class AccountError(Exception):
    """In words for whoever manages the accounts."""


class Token(Struct, forbid_unknown_fields=True):
    label: str
    digest: str
    created_s: int


class Account(Struct, forbid_unknown_fields=True):
    name: str
    role: Role
    password_hash: str
    tokens: list[Token] = []

    def add_token(self, label: str) -> str:
        """Returns the token itself, which is kept nowhere."""
        label = _checked_name(label, "a label")
        if any(fold(token.label) == fold(label) for token in self.tokens):
            raise AccountError(f"{self.name} already has a token labelled {label}")
        if len(self.tokens) >= MAX_TOKENS:
            raise AccountError(f"{self.name} has {MAX_TOKENS} tokens already; revoke one")
        secret = f"hf_{secrets.token_urlsafe(32)}"
        self.tokens.append(Token(label, digest_of(secret), int(time.time())))
        return secret

    def revoke_token(self, label: str) -> None:
        kept = [token for token in self.tokens if fold(token.label) != fold(label)]
        if kept == self.tokens:
            raise AccountError(f"{self.name} has no token labelled {label!r}")
        self.tokens = kept


class Book(Struct, forbid_unknown_fields=True):
    format: int
    accounts: list[Account]

    def find(self, name: str) -> Account | None:
        wanted = fold(name)
        return next((account for account in self.accounts if fold(account.name) == wanted), None)

    def get(self, name: str) -> Account:
        if account := self.find(name):
            return account
        raise AccountError(f"there is no account called {name!r}")

    def check_new(self, name: str) -> str:
        """The name as it would be stored."""
        if account := self.find(name):
            raise AccountError(f"there is already an account called {account.name}")
        if len(self.accounts) >= MAX_ACCOUNTS:
            raise AccountError(f"there are {MAX_ACCOUNTS} accounts already; remove one")
        name = _checked_name(name, "a name")
        # One Cyrillic letter, or an invisible one, would make a name that reads as another's.
        if len({unicodedata.name(each, "").startswith("LATIN") for each in name if each.isalpha()}) > 1:
            raise AccountError(f"a name does not mix Latin letters with others, as {name!a} does")
        return name

    def add(self, name: str, role: Role, password_hash: str) -> None:
        self.accounts.append(Account(self.check_new(name), role, password_hash))


def _composed(text: str) -> str:
    """Keyboards differ in how they spell an accented letter."""
    return unicodedata.normalize("NFKC", text)


def fold(name: str) -> str:
    return _composed(name).strip().casefold()


def _checked_name(name: str, what: str) -> str:
    name = _composed(name).strip()
    if not _NAME.fullmatch(name):
        raise AccountError(f"{what} is 1 to 32 letters, digits and . _ @ -, with no space; {name!r} is not")
    return name


def digest_of(token: str) -> str:
    """A token is too long to guess, so a fast hash will do."""
    return hashlib.sha256(token.encode()).hexdigest()


def hash_password(password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise AccountError(f"a password has {MIN_PASSWORD} to {MAX_PASSWORD} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in password):
        raise AccountError("the password holds a control character, or is not UTF-8")
    return _hasher.hash(_composed(password))


def has_password(account: Account | None, password: str) -> bool:
    """It takes as long for an account that does not exist."""
    if account is None:
        _hasher.hash(password)
        return False
    try:
        return _hasher.verify(account.password_hash, _composed(password))
    except (VerificationError, InvalidHashError, UnicodeError):
        return False
