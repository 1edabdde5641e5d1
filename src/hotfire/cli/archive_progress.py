"""What a copy shows: a bar on a terminal, and otherwise plain lines."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from msgspec import DecodeError
from rich import progress
from rich.console import Console

from hotfire.archive.pace import Pace
from hotfire.cli.reading import give_way
from hotfire.profile.findings import printable
from hotfire.services.burning import stands
from hotfire.services.holding import Holding
from hotfire.services.sealer import LOW_BYTES

_LINE_S = 5
_LOOK_S = 1


class Shown(Pace):
    def __init__(self) -> None:
        self._holding, self._next_look_s = Holding(self._tell), 0.0
        self._console = Console(stderr=True)
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.DownloadColumn(),
            progress.TransferSpeedColumn(),
            progress.TimeRemainingColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("")
        self._label, self._expected, self._done, self._line_s = "", 0, 0, 0.0
        self.sent = 0  # bytes, of the run in hand

    def hold(self) -> None:
        if time.monotonic() > self._next_look_s:  # a stand may start after the copy has
            self._next_look_s = time.monotonic() + _LOOK_S
            self._give_way()
        self._holding.hold()

    def anywhere(self) -> AbstractContextManager[None]:
        self.hold()
        return self._holding.anywhere()

    def _give_way(self) -> None:
        for runtime in stands():
            with suppress(OSError, DecodeError):
                give_way(Path(runtime.launch().data))

    def _tell(self, stand: str | None) -> None:
        if stand:
            self._give_way()
        self.say(f"Holding back: {stand} is in a burn" if stand else "Going on")

    @contextmanager
    def run(self, label: str) -> Iterator[None]:
        self._label, self._expected, self._done, self.sent = printable(label), 0, 0, 0
        self._line_s = time.monotonic() + _LINE_S
        self._bar.reset(self._task, description=self._label, total=0)
        with self._bar if self._console.is_terminal else nullcontext():
            yield

    def say(self, text: str) -> None:
        self._console.print(printable(text), markup=False, highlight=False, emoji=False, soft_wrap=True)

    def expect(self, size: int) -> None:
        self._expected += size
        self._bar.update(self._task, total=self._expected)

    def advance(self, size: int, is_sent: bool = True) -> None:
        self._done += size
        self.sent += size * is_sent
        self._bar.update(self._task, completed=self._done)
        if not self._console.is_terminal and time.monotonic() > self._line_s:
            self._line_s = time.monotonic() + _LINE_S
            self.say(f"{self._label}  {self._done / 1e6:.1f} of {self._expected / 1e6:.1f} MB")

    def spare_bytes(self) -> int:
        return LOW_BYTES if stands() else 0
