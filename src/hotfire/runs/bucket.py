"""Requests to S3, which soon give up, and say why."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from hotfire.runs.location import AT_ONCE, ArchiveError

_SETTINGS = {
    "connect_timeout": 3,
    "read_timeout": 8,
    "retries": {"total_max_attempts": 1},  # s3fs tries again itself, also when an answer breaks off
    "max_pool_connections": AT_ONCE,
}
_ATTEMPTS = 2
_ABSENT = ("NoSuchKey", "InvalidRange")
_ADVICE = "see AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"


def listing(url: str) -> dict[str, str]:
    """The ETag of each object in a folder, by name."""
    found: list[dict[str, Any]] = []
    with _asking(url):
        found = _file_system().ls(f"{url}/", detail=True)
    files = (item for item in found if item["type"] == "file")
    return {item["name"].rpartition("/")[2]: item["ETag"] for item in files}


def fetch(url: str, start: int, stop: int) -> bytes | None:
    """Fewer bytes if the object ends sooner, and None if it has none there."""
    with _asking(url):
        return bytes(_file_system().cat_file(url, start=start, end=stop))
    return None


def _file_system() -> Any:
    # Its event loop's thread does not survive a fork, and it reads the settings only once.
    return _made(os.getpid(), *(item for item in os.environ.items() if item[0].startswith("AWS_")))


@lru_cache(maxsize=1)
def _made(*_identity: object) -> Any:
    try:
        from s3fs import S3FileSystem  # type: ignore[import-untyped]
    except ImportError:
        raise ArchiveError("an archive in S3 needs an extra: pip install 'hotfire[archive]'") from None
    made = S3FileSystem(config_kwargs=_SETTINGS, use_listings_cache=False, skip_instance_cache=True)
    made.retries = _ATTEMPTS
    made.connect()  # now, or each of the threads that ask first would
    return made


@contextmanager
def _asking(url: str) -> Iterator[None]:
    """The block is left quietly if what it asks for is not in the bucket."""
    try:
        yield
    except ArchiveError:
        raise
    except Exception as error:  # s3fs, botocore and aiohttp each have their own
        code = _code_of(error)
        if code not in _ABSENT and not (code is None and isinstance(error, FileNotFoundError)):
            raise ArchiveError(f"cannot read {url}: {cause_of(error)}") from error


def _code_of(error: Exception) -> str | None:
    answer = getattr(error.__cause__ or error, "response", None)
    return answer.get("Error", {}).get("Code") if isinstance(answer, dict) else None


def cause_of(error: Exception) -> str:
    """In words for the user, and without the password that an endpoint's address may hold."""
    text = str(getattr(error, "strerror", None) or error).partition("\n")[0].rstrip(".")
    text = re.sub(r"//[^/\s]*@", "//", text)
    if _code_of(error) == "NoSuchBucket":
        return "there is no such bucket"
    if isinstance(error, PermissionError) or "Credential" in type(error).__name__:
        return f"the credentials are missing or refused ({text}); {_ADVICE}"
    return text or "the server did not answer in time"
