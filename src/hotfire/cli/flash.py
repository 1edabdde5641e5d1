import sys
from pathlib import Path
from typing import Annotated

import typer

from hotfire.cli.common import DEFAULT_DATA, DataOption, fail, terminal_sender
from hotfire.core.flashing import opened_by_flash
from hotfire.core.status import BoardFlash
from hotfire.journal.commands import CancelFlash, Flash
from hotfire.profile.model import Board, Profile
from hotfire.profile.names import fold
from hotfire.services.core_link import CoreLink
from hotfire.services.flash_link import FlashLink, LostTrackError, describe, read_image
from hotfire.services.running import is_running
from hotfire.services.runtime import Runtime
from hotfire.wire.firmware import ImageError


def command(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="The build's firmware.bin.")],
    board: Annotated[str | None, typer.Option(help="One board, by id, name or address.")] = None,
    type_: Annotated[str | None, typer.Option("--type", help="Every board of a type, such as PT.")] = None,
    power_cycle: Annotated[
        bool, typer.Option("--power-cycle", help="For two-task actuators: wait for a power cycle first.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm that valves will open.")] = False,
    data: DataOption = DEFAULT_DATA,
) -> None:
    """Update boards' firmware through the running server. With no board or type, only check the image."""
    if board is not None and type_ is not None:
        fail("give --board or --type, not both")
    runtime = Runtime.of(data)
    try:
        contents = read_image(image)
        info = describe(contents)
        typer.echo("\n".join([f"Image: {info.size_bytes:,} bytes, hash {info.digest}", *info.cautions]))
        if board is None and type_ is None:
            typer.echo("Nothing was flashed. To flash, give --board or --type.")
            return
        if not is_running(runtime):
            fail(f"no stand is running with the data folder {data}; start `hotfire serve` first")
        profile = runtime.launch().profile
        boards = _choose(profile, board, type_)
        confirmed = _confirm(profile, boards, yes)
        FlashLink(runtime).hand_in(contents)
    except ImageError as error:
        fail(f"{image}: {error}")
    _flash(runtime, Flash(tuple(each.id for each in boards), info.digest, confirmed, power_cycle))


def _choose(profile: Profile, name: str | None, type_: str | None) -> list[Board]:
    boards = [board for board in profile.boards.values() if not board.is_served]
    if name is not None:
        chosen = [board for board in boards if fold(name) in (str(board.id), fold(board.key), board.ip)]
    else:
        chosen = [board for board in boards if fold(type_ or "") == fold(board.type_name)]
    if not chosen:
        known = ", ".join(f"{board.id} ({board.key}, {board.type_name})" for board in boards)
        fail(f"no board matches '{type_ if name is None else name}'; these can be flashed: {known}")
    if name is not None and len(chosen) > 1:
        fail(f"'{name}' fits more than one board; give its address")
    return chosen


def _confirm(profile: Profile, boards: list[Board], yes: bool) -> tuple[str, ...]:
    opened: list[str] = []
    for board in boards:
        if board.type == "ACTUATOR":
            typer.echo(f"The outputs of board {board.id} freeze during the upload, and then all drop.")
        if names := opened_by_flash(profile, board):
            typer.echo(f"These valves of board {board.id} WILL OPEN: {', '.join(names)}.")
        opened += names
    if opened and not yes:
        if not sys.stdin.isatty():
            fail("nothing was flashed; to confirm that those valves will open, give --yes")
        if not typer.confirm("Open them, and flash?"):
            fail("nothing was flashed")
    return tuple(opened)


def _flash(runtime: Runtime, order: Flash) -> None:
    sender, link = terminal_sender(), FlashLink(runtime)
    with CoreLink(runtime) as core:
        answer = core.ask(sender, order)
        if answer.outcome != "done":
            fail(f"nothing was flashed: {answer.reason}" if answer.outcome == "refused" else answer.reason)
        try:
            _show(link, answer.id)
        except KeyboardInterrupt:
            cancelled = core.ask(sender, CancelFlash())
            fail("cancelled" if cancelled.outcome == "done" else f"NOT CANCELLED: {cancelled.reason}")
        except LostTrackError as error:
            fail(str(error))


def _show(link: FlashLink, request: str) -> None:
    shown: dict[int, str] = {}
    for job in link.follow(request):
        for turn in job.boards:
            if turn.step != "queued" and shown.get(turn.id) != (line := _line(turn)):
                shown[turn.id] = line
                typer.echo(line, err=turn.step == "failed")
        if any(turn.step == "failed" for turn in job.boards):
            raise typer.Exit(1)


def _line(turn: BoardFlash) -> str:
    heads = {"done": "DONE: ", "failed": "FAILED: ", "not tried": "NOT TRIED: "}
    progress = f", {turn.percent // 10 * 10} %" if turn.step == "sending" else ""
    return f"Board {turn.id}: {heads.get(turn.step, '')}{turn.text}{progress}"
