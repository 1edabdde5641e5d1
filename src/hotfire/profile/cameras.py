"""[cameras]. The profile is stored with each run and shown in the editor, so it may hold no password."""

import re
from collections.abc import Iterator
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace
from pydantic import Field

from hotfire.profile import schema
from hotfire.profile.config import CONFIG, Table
from hotfire.profile.findings import Place, Report, show
from hotfire.profile.lookup import Namespace

MAX_CAMERAS = 8
MAX_URL_CHARS = 1024
SIMULATED = "simulated"  # as a url: the camera exists only under --sim
# With the prefix, whoever edits a profile cannot have the server's other secrets sent somewhere.
SECRET = re.compile(r"\$\{(HOTFIRE_CAMERA_[A-Z0-9_]+)\}")

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}")  # it names a file
_URL = re.compile(r"[a-z][a-z0-9+]*:[^\s\0]+")
_LOGIN = re.compile(r"://[^/:\s]{0,128}:(\S{1,1024})@")
_VARIABLE = re.compile(r"\$(?:\{\w*\}?)?")  # or its beginning, since the editor saves as one types
_SECRET_WORDS = r"pass(?:word|wd|phrase)?|pwd?|pas|psw|token|secret|key|auth|signature"
_PARAMETER = re.compile(rf"(?:{_SECRET_WORDS})=([^&;/\s\"']+)", re.IGNORECASE)
_SECRET_KEY = re.compile(rf"\s*(?:{_SECRET_WORDS})\s*=", re.IGNORECASE)
MOVE_IT = (
    "Write ${HOTFIRE_CAMERA_PASSWORD} in its place in the url, and set that environment variable for"
    " `hotfire serve`. Any name that starts with HOTFIRE_CAMERA_ will do."
)


class Camera(Struct, frozen=True):
    name: str
    url: str  # with `SECRET`s still in it
    latency_ms: int = 0


class Cameras(Struct, frozen=True, kw_only=True):
    cameras: tuple[Camera, ...] = ()
    buffer_ms: int = 300_000
    before_ms: int = 60_000
    after_ms: int = 30_000
    keep_free_gb: float = 5

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(camera.name for camera in self.cameras)

    def in_use(self, simulated: bool) -> "Cameras":
        return replace(
            self, cameras=tuple(each for each in self.cameras if simulated or each.url != SIMULATED)
        )


class SharedKeys(schema.OurTable):
    buffer_ms: Annotated[int, schema.whole(5000, 1_800_000, " of milliseconds")] = Cameras().buffer_ms
    before_ms: schema.Ms | None = None
    after_ms: Annotated[int, schema.whole(0, 600_000, " of milliseconds")] = Cameras().after_ms
    keep_free_gb: Annotated[
        float, Field(ge=1, le=1e6), schema.wanted("a number of gigabytes, from 1 to 1e6")
    ] = Cameras().keep_free_gb


class CameraKeys(schema.OurTable):
    url: object  # checked here, since the usual refusal would quote it
    latency_ms: Annotated[int, schema.whole(0, 10_000, " of milliseconds")] = 0


def read_cameras(root: Table) -> Cameras:
    table = root.child("cameras")
    entries = [key for key, value in table.data.items() if isinstance(value, dict)]
    table.refuse_past(len(entries), MAX_CAMERAS, "cameras")
    names = Namespace("camera", root.report)
    cameras = tuple(filter(None, (_read_camera(table.child(name), name, names) for name in entries)))
    keys = _read_shared(table)
    before_ms = min(Cameras().before_ms, keys.buffer_ms) if keys.before_ms is None else keys.before_ms
    if before_ms > keys.buffer_ms and "buffer_ms" not in table.faulty:
        message = f"The buffer holds only the last {keys.buffer_ms} ms."
        root.report.error(table.at("before_ms"), message, "Lower `before_ms`, or raise `buffer_ms`.")
    return Cameras(cameras=cameras, **(keys.model_dump() | {"before_ms": before_ms}))


def password_lines(text: str) -> Iterator[int]:
    """Of config.toml: in any address or as a camera's key, even in a comment."""
    is_cameras = False
    for number, whole in enumerate(text.split("\n"), 1):
        line = whole.lstrip("\ufeff# \t")
        is_cameras = line.startswith("[cameras") if line.startswith("[") else is_cameras
        addresses = [word for word in line.split() if "://" in word]
        if any(map(_has_password, addresses)) or (is_cameras and _SECRET_KEY.match(line)):
            yield number


def refuse_passwords(text: str, report: Report) -> None:
    for number in password_lines(text):
        _refuse_password(Place(CONFIG, number), report)


def _read_shared(table: Table) -> SharedKeys:
    table.data = {key: value for key, value in table.data.items() if not isinstance(value, dict)}
    for key in [key for key, value in table.data.items() if "://" in str(value)]:
        fix = 'Give each camera a table, such as [cameras.pad], with `url = "..."` on the line below.'
        table.report.error(table.at(key), "An address does not belong directly in [cameras].", fix)
        del table.data[key]
    return table.read(SharedKeys)


def _read_camera(table: Table, name: str, names: Namespace) -> Camera | None:
    if not _NAME.fullmatch(name):
        fix = "Use 1 to 32 letters, digits, hyphens and underscores, starting with a letter or digit."
        table.report.error(table.at(), f"{show(name)} cannot be a camera's name, which names its files.", fix)
        return None
    for key in [key for key in table.data if re.fullmatch(_SECRET_WORDS, key, re.IGNORECASE)]:
        _refuse_password(table.at(key), table.report)
        del table.data[key]
    keys = table.read_entry(CameraKeys)
    url = keys and _read_url(table, keys.url)
    return Camera(name, url, keys.latency_ms) if names.declare(name, table.at()) and keys and url else None


def _read_url(table: Table, written: object) -> str | None:
    url, place = written.strip() if isinstance(written, str) else "", table.at("url")
    if len(url) > MAX_URL_CHARS or not (url == SIMULATED or _URL.fullmatch(url)):
        fix = f'Write it like "rtsp://192.168.2.50/stream", unspaced, in {MAX_URL_CHARS} characters at most.'
        table.report.error(place, f"`url` in {table.title} is not an address.", fix)
    elif _has_password(url):
        _refuse_password(place, table.report)
    elif "${" in SECRET.sub("", url):
        fix = "Name it in capitals, starting with HOTFIRE_CAMERA_, as in ${HOTFIRE_CAMERA_PASSWORD}."
        table.report.error(place, "This names an environment variable that a camera may not use.", fix)
    else:
        return url
    return None


def _has_password(url: str) -> bool:
    return not all(map(_VARIABLE.fullmatch, (*_LOGIN.findall(url), *_PARAMETER.findall(url))))


def _refuse_password(place: Place, report: Report) -> None:
    report.error(place, "This line holds a password, which would be stored with every run.", MOVE_IT)
