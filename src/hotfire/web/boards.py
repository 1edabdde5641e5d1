"""How each board is set up. What it is doing now is in the status."""

from dataclasses import dataclass

from fastapi import APIRouter

from hotfire.core.flashing import opened_by_flash
from hotfire.profile.model import Board, Profile
from hotfire.web.backend import TheBackend

router = APIRouter(prefix="/api")


@dataclass(slots=True)
class Connector:
    number: int
    channel: str


@dataclass(slots=True)
class BoardSetup:
    id: int
    ip: str
    port: int
    config_ms: int | None  # how often its config is sent; None for a kind that takes none
    log_level: int
    has_self_test: bool
    connectors: list[Connector]
    is_served: bool  # a T7 or a publisher, which has no heartbeat, firmware, config or log
    flash_opens: list[str]  # the valves that a firmware update opens


def _setup(profile: Profile, board: Board) -> BoardSetup:
    channels = sorted((c.connector, c.name) for c in profile.channels.values() if c.board == board.id)
    return BoardSetup(
        id=board.id,
        ip=board.ip,
        port=board.listen_port,
        config_ms=profile.network.config_ms if board.encoding else None,
        log_level=board.log_mode,
        has_self_test=board.encoding is not None and not board.has_valves,
        connectors=[Connector(*channel) for channel in channels],
        is_served=board.is_served,
        flash_opens=opened_by_flash(profile, board),
    )


@router.get("/boards")
async def boards(backend: TheBackend) -> list[BoardSetup]:
    """Every enabled board, as the profile has it."""
    profile = backend.launch.profile
    return [_setup(profile, board) for board in profile.boards.values()]
