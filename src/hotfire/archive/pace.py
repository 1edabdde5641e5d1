"""Holding back during a burn, and telling how a copy goes."""

from contextlib import AbstractContextManager, nullcontext


class Pace:
    """It never waits, and shows nothing. The command line's does both."""

    def say(self, text: str) -> None:
        pass

    def expect(self, size: int) -> None:
        """So many more bytes are to be copied."""

    def advance(self, size: int, is_sent: bool = True) -> None:
        """So many of them have been, now or by an earlier copy."""

    def spare_bytes(self) -> int:
        """What a copy must leave free on a disk."""
        return 0

    def hold(self) -> None:
        """Returns once no stand is in a burn."""

    def anywhere(self) -> AbstractContextManager[None]:
        """Around long work that has no place to call `hold`."""
        return nullcontext()
