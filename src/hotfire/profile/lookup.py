"""Finding the thing that a name in a profile means."""

from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches

from hotfire.profile.findings import Place, Report, listing, show
from hotfire.profile.names import fold

MAX_NAME_CHARS = 64


def closest(written: str, names: Iterable[str], likeness: float = 0.6) -> str | None:
    by_fold = {fold(name): name for name in names}
    matches = get_close_matches(fold(written), by_fold, n=1, cutoff=likeness)
    return by_fold[matches[0]] if matches else None


def near_miss(written: str, keys: Iterable[str]) -> str | None:
    """The key that is a slip of the fingers away: `tehn` and `hold`, but none of Diablo's own keys."""
    guess = closest(written, keys, likeness=0.72)
    if guess is None:
        return None
    shared = sum(
        block.size for block in SequenceMatcher(None, fold(written), fold(guess)).get_matching_blocks()
    )
    return guess if len(written) + len(guess) - 2 * shared <= 4 else None


def is_name(text: str) -> bool:
    return (
        bool(text.strip())
        and len(text) <= MAX_NAME_CHARS
        and text.replace("\N{NO-BREAK SPACE}", " ").isprintable()
    )


class Namespace:
    """The names of one kind of thing. No two differ only in case or spaces, so no match is a guess."""

    def __init__(self, kind: str, report: Report, names: Iterable[str] = ()) -> None:
        self.kind = kind
        self._report = report
        self._names = {fold(name): name for name in names}

    @property
    def names(self) -> list[str]:
        return list(self._names.values())

    def declare(self, name: str, place: Place) -> bool:
        """False, with an error, if the name is unfit or taken."""
        if not is_name(name):
            fix = f"Use 1 to {MAX_NAME_CHARS} printable characters."
            self._report.error(place, f"{show(name)} cannot be a {self.kind}'s name.", fix)
            return False
        if not self.admit(name):
            message = f"The name {show(name)} is taken by another {self.kind}, {show(self.get(name))}."
            self._report.error(place, message, "Rename one of them, by more than case and spaces.")
            return False
        return True

    def admit(self, name: str) -> bool:
        """For a name of our own making, which can be taken only after an error. False if it is."""
        is_new = fold(name) not in self._names
        self._names.setdefault(fold(name), name)
        return is_new

    def get(self, written: str) -> str | None:
        return self._names.get(fold(written))

    def find(self, written: str, place: Place) -> str | None:
        """As `get`, with a warning if the spelling differs. What no match amounts to is for the caller."""
        name = self.get(written)
        if name is not None and name != written:
            message = f"{show(written)} is taken to mean the {self.kind} {show(name)}."
            self._report.warn(place, message, f"Write {show(name)}.")
        return name

    def hint(self, written: str) -> str:
        """The fix for a name that matches nothing."""
        if guess := closest(written, self.names):
            return f"Did you mean {show(guess)}? If so, write that."
        if self._names:
            return f"Name one of the {self.kind}s: {listing(self.names)}."
        return f"Remove it: the profile has no {self.kind}."
