"""The limits on signing in with a password.

Each is for one address, and none touches a session or a token. So a stranger's guesses can neither lock an
account nor sign anyone out.
"""

import math
from dataclasses import dataclass
from typing import Literal

from hotfire.accounts.book import fold

WINDOW_S = 60
MAX_WRONG = 5  # for one name from one address
MAX_FROM_AN_ADDRESS = 60  # right or wrong, since each costs a hash
MAX_WAITING_FROM_AN_ADDRESS = 4
MAX_WAITING = 64


class TooManyAttemptsError(Exception):
    def __init__(self, wait_s: float) -> None:
        self.wait_s = max(1, math.ceil(wait_s))
        super().__init__(f"too many attempts; try again in {self.wait_s} s")


@dataclass(slots=True)
class Attempt:
    time_s: float
    address: str
    name: str
    outcome: Literal["waiting", "right", "wrong"] = "waiting"


class Attempts:
    def __init__(self) -> None:
        self._recent: list[Attempt] = []

    def begin(self, address: str, name: str, now_s: float) -> Attempt:
        """It counts as wrong until its outcome is set, so guesses that are sent together gain nothing."""
        attempt = Attempt(now_s, address, fold(name))
        self._recent = [a for a in self._recent if a.time_s > now_s - WINDOW_S or a.outcome == "waiting"]
        own = [each for each in self._recent if each.address == address]
        wrong = [each for each in own if each.name == attempt.name and each.outcome != "right"]
        for counted, limit in ((wrong, MAX_WRONG), (own, MAX_FROM_AN_ADDRESS)):
            if len(counted) >= limit:
                raise TooManyAttemptsError(counted[0].time_s + WINDOW_S - now_s)
        waiting = [each.address for each in self._recent if each.outcome == "waiting"]
        if len(waiting) >= MAX_WAITING or waiting.count(address) >= MAX_WAITING_FROM_AN_ADDRESS:
            raise TooManyAttemptsError(1)
        self._recent.append(attempt)
        return attempt
