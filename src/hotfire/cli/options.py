"""Options that several commands take, written once."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any


def with_options(
    command: Callable[..., None],
    make: Callable[..., object],
    around: Callable[[], AbstractContextManager[None]],
) -> Callable[..., None]:
    """The command for Typer, with `make`'s parameters in place of its first, which gets what they make."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(make).parameters.values()

    def run(**given: Any) -> None:
        with around():
            command(make(**{each.name: given.pop(each.name) for each in shared}), **given)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared)]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    run.__doc__ = command.__doc__
    return run
