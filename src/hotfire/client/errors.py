class StandError(Exception):
    """What the client raises for anything but a wrong argument or a wait that ran out."""


class LinkError(StandError):
    """The server cannot be reached, or its core is not reporting. No command was sent."""


class RefusedError(StandError):
    """It did not run, and never will. `refusal` is the core's word for why, such as "no control"."""

    def __init__(self, reason: str, refusal: str | None = None) -> None:
        super().__init__(reason)
        self.refusal = refusal


class AccessError(RefusedError):
    """The token is not valid, or its account may not do this."""


class UnknownOutcomeError(StandError):
    """It was sent and not answered. Read the status before sending it again."""


class NoReadingError(StandError):
    """The channel has no value now. The message says why."""


class NotCommandedError(StandError):
    """The core entered the state, but has no link to the boards, so no valve has moved."""
