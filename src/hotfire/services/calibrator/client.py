"""Calibration from a terminal: through the server where one owns the store, and else straight on it."""

import os
from pathlib import Path
from typing import NoReturn

from hotfire.calibration.actions import Action, Outcome
from hotfire.calibration.desk import Desk
from hotfire.calibration.diablo_files import write_diablo_files
from hotfire.calibration.entry import CalibrationError, Sensor
from hotfire.calibration.store import Store
from hotfire.profile.model import Profile
from hotfire.services.calibrator_link import ask_calibrator
from hotfire.services.running import is_running
from hotfire.services.runtime import Runtime

_LOCK_WAIT_S = 3


class Client:
    def __init__(self, data: Path, profile: Profile | None, simulated: bool) -> None:
        """Without a profile, it is for the stand that is running, real or simulated."""
        runtime = Runtime.of(data)
        launch = runtime.launch() if is_running(runtime) and runtime.launch_file.exists() else None
        if launch and profile is None and (launch.simulated or not simulated):
            profile, simulated = launch.profile, launch.simulated
        if profile is None:
            kind = "simulated " if simulated else ""
            raise CalibrationError(f"no {kind}stand is running with the data folder {data}; give --profile")
        self._runtime = runtime if launch and launch.simulated == simulated else None
        if launch and self._runtime and launch.profile.digest != profile.digest:
            raise CalibrationError("a server with another profile owns this calibration; leave out --profile")
        self.desk, self.store = Desk(profile, simulated), Store.of(data, simulated)

    def ask(self, sender: str, action: Action) -> Outcome:
        if self._runtime:
            return ask_calibrator(self._runtime, self.desk.profile, sender, action)
        lock = self.store.lock(_LOCK_WAIT_S)
        try:
            return self._carry_out(sender, action)
        finally:
            os.close(lock)

    def _carry_out(self, sender: str, action: Action) -> Outcome:
        book, _, outcome = self.desk.plan(self.store.read(), action, sender, _no_samples)
        if book:
            try:
                self.store.propose(book)
                self.store.commit()
            except OSError as error:
                raise CalibrationError(
                    f"it cannot be saved in {self.store.folder}: {error.strerror}"
                ) from None
            try:
                self.store.back_up(book)
                write_diablo_files(self.store.folder, book, self.desk.sensors.values())
            except OSError as error:
                outcome.reason = f"but the backup or the Diablo files cannot be written: {error.strerror}"
        return outcome


def _no_samples(_: Sensor) -> NoReturn:
    raise CalibrationError("it gives no readings while no server runs")
