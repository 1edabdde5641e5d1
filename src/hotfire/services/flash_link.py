"""Between those who ask for a firmware update and the flasher.

Images wait in the runtime folder, named by their hash. The order goes to the core, whose status has the rest.
"""

import contextlib
import os
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hotfire.core.status import FlashStatus
from hotfire.disk import write_whole
from hotfire.journal.records import SECOND
from hotfire.services.clock import now_ns
from hotfire.services.runtime import Runtime
from hotfire.wire.firmware import MAX_IMAGE_BYTES, ImageError, check_image

_KEPT_IMAGES = 4
_POLL_S = 0.1
_CORE_SILENT_NS = 10 * SECOND
_UNSUITED = "A board does not check that an image suits it. The wrong one may need a USB cable to undo."
_NO_APPLICATION = "This image does not describe an application. It may be a bootloader or a merged image."


class LostTrackError(Exception):
    """What became of an update is unknown."""


@dataclass(slots=True)
class ImageInfo:
    digest: str  # as a heartbeat gives it
    size_bytes: int
    cautions: list[str]


@dataclass(slots=True)
class UpdatePort:
    port: int | None
    problem: str | None  # why it is not the usual one


def read_image(path: Path) -> bytes:
    """Never waits on a pipe or opens a device, and reads just enough to tell that a file is too large."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise ImageError("it is not a regular file")
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return file.read(MAX_IMAGE_BYTES + 1) or b""
    except OSError as error:
        raise ImageError(f"it cannot be read: {error.strerror}") from None


def describe(data: bytes) -> ImageInfo:
    image = check_image(data)
    cautions = [_UNSUITED] if image.is_application else [_NO_APPLICATION, _UNSUITED]
    return ImageInfo(image.digest.hex(), len(data), cautions)


class FlashLink:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def path_of(self, digest: str) -> Path:
        return self._runtime.folder / f"image-{digest}"

    def hand_in(self, data: bytes) -> ImageInfo:
        """Check an image, and keep it for the flasher."""
        info = describe(data)
        try:
            write_whole(self.path_of(info.digest), data, synced=False)
        except OSError as error:
            raise ImageError(f"the server cannot keep it: {error.strerror}") from None
        self._drop_old_images()
        return info

    def take_out(self, digest: str) -> bytes:
        data = read_image(self.path_of(digest))
        if check_image(data).digest.hex() != digest:
            raise ImageError("it is not the image that was handed in")
        return data

    def _drop_old_images(self) -> None:
        job = self.job()
        with contextlib.suppress(FileNotFoundError):  # another process is doing the same
            images = sorted(self._runtime.folder.glob("image-*"), key=lambda path: path.stat().st_mtime_ns)
            for path in images[:-_KEPT_IMAGES]:
                if not (job and path == self.path_of(job.digest)):
                    path.unlink()

    def job(self) -> FlashStatus | None:
        status = self._runtime.status()
        return status.flash if status else None

    def follow(self, request: str) -> Iterator[FlashStatus]:
        """An update that the core has granted, again and again until it is over."""
        seen_ns = now_ns()
        while now_ns() - seen_ns < _CORE_SILENT_NS:
            status = self._runtime.status()
            if status and status.flash and status.flash.request == request:
                seen_ns = status.time_ns
                yield status.flash
                if status.flash.current is None:
                    return
            time.sleep(_POLL_S)
        raise LostTrackError("the core has stopped telling of this update; see which hash the board reports")

    def publish_port(self, port: UpdatePort) -> None:
        self._runtime.slot("update-port").put(port)

    def port(self) -> UpdatePort | None:
        return self._runtime.slot("update-port").get(UpdatePort)

    def publish_simulated_ports(self, ports: dict[int, int]) -> None:
        self._runtime.slot("simulated-update-ports").put(ports)

    def simulated_ports(self) -> dict[int, int]:
        return self._runtime.slot("simulated-update-ports").get(dict[int, int]) or {}
