from hotfire.journal.commands import Refusal


class RefusedError(Exception):
    """A command cannot be carried out. It is raised before anything has changed."""

    def __init__(self, reason: str, refusal: Refusal = "other") -> None:
        super().__init__(reason)
        self.refusal = refusal
