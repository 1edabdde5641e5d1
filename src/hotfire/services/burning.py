"""Whether a stand is in a burn, for work that can wait."""

from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError

from hotfire.core.status import Status
from hotfire.profile.model import Profile
from hotfire.services.running import running_beside
from hotfire.services.runtime import Runtime


def is_burning(profile: Profile, status: Status | None) -> bool:
    if status is None:
        return False
    state = profile.states.get(status.state)
    return bool(state and state.is_burn) or bool(status.timer and status.timer.kind == "burn")


def stands() -> list[Runtime]:
    """Those that this user serves on this machine."""
    return running_beside(Runtime.of(Path("/")))


def burning_stand() -> str | None:
    """The name of one of them that is in a burn."""
    for runtime in stands():
        with suppress(OSError, DecodeError):  # it is starting or stopping, or of another hotfire
            profile = runtime.launch().profile
            if is_burning(profile, runtime.status()):
                return profile.name
    return None
