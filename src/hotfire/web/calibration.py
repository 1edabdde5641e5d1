"""Calibration. What is filed is read from the store, and every change goes to the calibrator."""

import asyncio
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Response
from pydantic import Field

from hotfire.calibration import actions
from hotfire.calibration.actions import Action, Outcome
from hotfire.calibration.book import Book
from hotfire.calibration.desk import Desk
from hotfire.calibration.entry import CalibrationError
from hotfire.calibration.import_files import MAX_FILE_BYTES, Found, read_calibrations
from hotfire.calibration.mapping import Match, import_action, match
from hotfire.calibration.overview import Overview, overview
from hotfire.calibration.store import Store
from hotfire.journal.commands import TryCurrent
from hotfire.services.calibrator_link import ask_calibrator
from hotfire.services.clock import now_ns
from hotfire.services.runtime import Launch, Runtime
from hotfire.web.backend import Backend, Sender, TheBackend
from hotfire.web.commands import HTTP_STATUS, Core, Issued, Name, Reply
from hotfire.web.commands import NOT_DONE as CORE_NOT_DONE
from hotfire.web.waiting import CrowdedError, Threads

Names = Annotated[list[Name], Field(max_length=200)]
Finite = Annotated[float, Field(allow_inf_nan=False)]

_NOT_DONE: dict[int | str, dict[str, Any]] = {
    409: {"model": Outcome, "description": "Refused: nothing has changed, or will"},
    504: {"model": Outcome, "description": "Unknown: no answer came before it expired"},
}
# Its own, so that a calibrator that hangs holds up no valve command.
_threads = Threads(4, "calibration orders")


class SensorsBody(Issued):
    sensors: Names


class CaptureBody(SensorsBody):
    reference: Finite = Field(description="The true value, in the sensors' unit")


class ZeroBody(Issued):
    sensors: Names = Field([], description="Without any, every pressure sensor")


class TareBody(SensorsBody):
    on: bool


class PointBody(Issued):
    sensor: Name
    number: int = Field(ge=1, lt=2**31)
    time_s: Finite | None = Field(
        None, description="The point's; if it is another by now, nothing is removed"
    )


class EndBody(Issued):
    valve: Name
    end: Literal["closed", "open"]


class DriveBody(Issued):
    valve: Name
    closed_ma: Finite
    open_ma: Finite


class TrialBody(Issued):
    valve: Name
    ma: float | None = Field(ge=0, le=1000, description="null ends the trial")


class SetBody(Issued):
    name: Name


class UndoBody(Issued):
    time_s: Finite | None = Field(None, description="The change's; if it is not the last, nothing is undone")


class ImportBody(Issued):
    file: Name
    text: str = Field(min_length=1)
    mapping: dict[Name, Name | None] = Field({}, description="A key's sensor, or null to skip it")


@dataclass(slots=True)
class Preview:
    problem: str | None
    matches: list[Match]


class Orders:
    """Speaks to the calibrator for one request."""

    def __init__(self, backend: Backend, sender: str, response: Response) -> None:
        self._backend, self._sender, self._response = backend, sender, response

    async def give(self, action: Action, body: Issued) -> Outcome:
        order = self._sender, action, body.issued_ns or now_ns(), self._sender
        try:
            outcome = await _threads.run(
                ask_calibrator, self._backend.runtime, self._backend.launch.profile, *order
            )
        except CrowdedError as error:
            outcome = Outcome("refused", str(error))
        return self.answer(outcome)

    def answer(self, outcome: Outcome) -> Outcome:
        self._response.status_code = HTTP_STATUS[outcome.outcome]
        return outcome


async def _orders(backend: TheBackend, sender: Sender, response: Response) -> Orders:
    return Orders(backend, sender, response)


Calibrator = Annotated[Orders, Depends(_orders)]

router = APIRouter(prefix="/api/calibration")
_changes = APIRouter(responses=_NOT_DONE)
_files = APIRouter(max_body_size=2 * MAX_FILE_BYTES)


def _desk_and_store(launch: Launch) -> tuple[Desk, Store]:
    return Desk(launch.profile, launch.simulated), Store(Path(launch.calibration))


@lru_cache(maxsize=1)
def _overview(runtime: Runtime, _stamp: tuple[int, ...]) -> Overview:
    desk, store = _desk_and_store(runtime.launch())
    try:
        return overview(desk, store.read())
    except CalibrationError as error:
        return Overview(str(error), overview(desk, Book()).sensors, [], [])


@router.get("")
def calibration(backend: TheBackend) -> Overview:  # in a thread, since it reads the disk
    """Each sensor's points and curve, the sets, and what can be undone."""
    return _overview(backend.runtime, Store(Path(backend.launch.calibration)).stamp())


@_changes.post("/capture")
async def capture(calibrator: Calibrator, body: CaptureBody) -> Outcome:
    """Add a point to each sensor, from its last second."""
    return await calibrator.give(actions.Capture(tuple(body.sensors), body.reference), body)


@_changes.post("/zero")
async def zero(calibrator: Calibrator, body: ZeroBody) -> Outcome:
    return await calibrator.give(actions.Zero(tuple(body.sensors)), body)


@_changes.post("/tare")
async def tare(calibrator: Calibrator, body: TareBody) -> Outcome:
    return await calibrator.give(actions.Tare(tuple(body.sensors), body.on), body)


@_changes.post("/clear")
async def clear_calibration(calibrator: Calibrator, body: SensorsBody) -> Outcome:
    return await calibrator.give(actions.Clear(tuple(body.sensors)), body)


@_changes.post("/remove-point")
async def remove_point(calibrator: Calibrator, body: PointBody) -> Outcome:
    return await calibrator.give(actions.RemovePoint(body.sensor, body.number, body.time_s), body)


@_changes.post("/trust")
async def trust(calibrator: Calibrator, body: Issued) -> Outcome:
    """On a simulated stand, let every datasheet count as a calibration."""
    return await calibrator.give(actions.Trust(), body)


@_changes.post("/end")
async def capture_end(calibrator: Calibrator, body: EndBody) -> Outcome:
    """Take a ball valve's present position for 0 % or 100 %."""
    return await calibrator.give(actions.CaptureEnd(body.valve, body.end), body)


@_changes.post("/drive")
async def set_drive(calibrator: Calibrator, body: DriveBody) -> Outcome:
    return await calibrator.give(actions.SetDrive(body.valve, body.closed_ma, body.open_ma), body)


@_changes.post("/save-set")
async def save_set(calibrator: Calibrator, body: SetBody) -> Outcome:
    return await calibrator.give(actions.SaveSet(body.name), body)


@_changes.post("/load-set")
async def load_set(calibrator: Calibrator, body: SetBody) -> Outcome:
    return await calibrator.give(actions.LoadSet(body.name), body)


@_changes.post("/delete-set")
async def delete_set(calibrator: Calibrator, body: SetBody) -> Outcome:
    return await calibrator.give(actions.DeleteSet(body.name), body)


@_changes.post("/undo")
async def undo(calibrator: Calibrator, body: UndoBody) -> Outcome:
    return await calibrator.give(actions.Undo(body.time_s), body)


@router.post("/trial", responses=CORE_NOT_DONE)
async def try_current(core: Core, body: TrialBody) -> Reply:
    """In Debug, drive a ball valve with a trial current."""
    microamps = None if body.ma is None else round(body.ma * 1000)
    return await core.ask(TryCurrent(body.valve, microamps), body.issued_ns)


def _matched(launch: Launch, body: ImportBody) -> tuple[Desk, list[Found], list[Match]]:
    desk, store = _desk_and_store(launch)
    found = read_calibrations(body.text.encode())
    return desk, found, match(desk, store.read(), found, body.mapping)


@_files.post("/preview")
def preview_import(backend: TheBackend, body: ImportBody) -> Preview:
    """What an import would map to which sensor. It changes nothing."""
    try:
        return Preview(None, _matched(backend.launch, body)[2])
    except CalibrationError as error:
        return Preview(str(error), [])


@_files.post("/import", responses=_NOT_DONE)
async def import_calibration(backend: TheBackend, calibrator: Calibrator, body: ImportBody) -> Outcome:
    try:
        desk, found, matches = await asyncio.to_thread(_matched, backend.launch, body)
        action = import_action(desk, body.file, found, matches)
    except CalibrationError as error:
        return calibrator.answer(Outcome("refused", str(error)))
    return await calibrator.give(action, body)


router.include_router(_changes)
router.include_router(_files)
