"""The simulated camera: a side view of the engine, the time, and a plume that follows the chamber."""

import io
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from msgspec.structs import replace
from numpy.typing import NDArray

from hotfire.profile.model import Profile
from hotfire.profile.plumbing import Plumbing
from hotfire.services.sim_link import SimLink
from hotfire.video.buffer import US
from hotfire.video.source import Coded, Connection, head_of

WIDTH, HEIGHT, RATE = 320, 180, 15
_NOZZLE_X, _AXIS_Y = 84, 104
_HALF_PLUME_PSI = 100  # the chamber pressure at which the plume is half its greatest length

# Three dots wide and five high; each octal digit is a row.
_GLYPHS = {
    **dict(zip("01234", ("75557", "26227", "71747", "71717", "55711"), strict=True)),
    **dict(zip("56789", ("74717", "74757", "71111", "75757", "75717"), strict=True)),
    **dict(zip(":. SI", ("02020", "00002", "00000", "34216", "72227"), strict=True)),
    **dict(zip("ULATED", ("55557", "44447", "25755", "72222", "74647", "65556"), strict=True)),
}
_DOTS = {
    char: np.array([[int(row) >> bit & 1 for bit in (2, 1, 0, 3)] for row in rows], bool)
    for char, rows in _GLYPHS.items()
}
_DOTS["M"] = np.array(
    [[dot == "#" for dot in row] for row in ("#...#.", "##.##.", "#.#.#.", "#...#.", "#...#.")]
)

Image = NDArray[np.uint8]


def chamber_gauge(link: SimLink, profile: Profile, plumbing: Plumbing | None) -> Callable[[], float]:
    """The true pressure. Where the chamber has only a load cell, its reading stands in."""
    sensors = [name for name, place in plumbing.sensors.items() if place == "chamber"] if plumbing else []
    sensors.sort(key=lambda name: name not in profile.channels or profile.channels[name].unit != "psi")

    def read() -> float:
        truth = link.truth()
        return truth.values.get(sensors[0], 0) if truth and sensors else 0

    return read


@contextmanager
def connect(
    run: str, clock_us: Callable[[], int], started_us: int, chamber: Callable[[], float]
) -> Iterator[Connection]:
    with av.open(io.BytesIO(), "w", "nut") as holder:
        stream = holder.add_stream(
            "libx264", RATE, {"preset": "ultrafast", "tune": "zerolatency", "crf": "26"}
        )
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.gop_size = WIDTH, HEIGHT, RATE
        stream.codec_context.thread_count, stream.codec_context.time_base = 1, Fraction(1, RATE)
        holder.start_encoding()
        yield replace(head_of(stream), simulated_run=run), _film(stream, clock_us, started_us, chamber)


def _film(
    stream: av.VideoStream, clock_us: Callable[[], int], started_us: int, chamber: Callable[[], float]
) -> Iterator[Coded]:
    scene, converter = _scene(), VideoReformatter()
    while True:
        time.sleep((1 - clock_us() * RATE % US / US) / RATE)
        now_us, image = clock_us(), scene.copy()
        _draw_plume(image, chamber())
        _write(image, f"{datetime.fromtimestamp(now_us / US).astimezone():%H:%M:%S.%f}"[:-4], 8, 8, 4, 255)
        _write(image, f"{(now_us - started_us) / US:.2f} S", 8, 36, 3, 200)
        frame = converter.reformat(av.VideoFrame.from_ndarray(image, "rgb24"), format="yuv420p", threads=1)
        for packet in stream.encode(frame):
            yield Coded(now_us, packet.is_keyframe, bytes(packet))


def _scene() -> Image:
    image = np.full((HEIGHT, WIDTH, 3), (16, 22, 34), np.uint8)
    image[150:] = (44, 40, 34)
    image[70:150, 14:22] = image[_AXIS_Y + 14 : 150, 38:44] = 90
    image[_AXIS_Y - 14 : _AXIS_Y + 14, 22:54] = 160
    for x in range(54, _NOZZLE_X):
        half = round(np.interp(x, (54, 62, _NOZZLE_X), (14, 5, 13)))
        image[_AXIS_Y - half : _AXIS_Y + half, x] = 140
    _write(image, "SIMULATED", 8, 158, 3, (255, 184, 41))
    return image


def _draw_plume(image: Image, psi: float) -> None:
    length = round((WIDTH - _NOZZLE_X) * psi / (psi + _HALF_PLUME_PSI)) if psi > 1 else 0
    if length:
        along, across = np.arange(length) / length, np.abs(np.arange(-24, 24))[:, None]
        outline = (12 + 30 * along) * (1 - along**2)
        plume = image[_AXIS_Y - 24 : _AXIS_Y + 24, _NOZZLE_X : _NOZZLE_X + length]
        plume[across < outline] = (255, 140, 40)
        plume[across < 8 * (1 - along) * np.abs(np.cos(14 * along)) + 1] = (255, 245, 220)


def _write(image: Image, text: str, x: int, y: int, size: int, colour: int | tuple[int, int, int]) -> None:
    dots = np.hstack([_DOTS[char] for char in text]).repeat(size, 0).repeat(size, 1)
    image[y : y + dots.shape[0], x : x + dots.shape[1]][dots] = colour
