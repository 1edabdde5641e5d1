"""Requests to S3, which soon give up, and say why."""

import os
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from hotfire.runs.location import AT_ONCE, ArchiveError

NEEDS_EXTRA = "S3 needs the archive extra: run `pip install '.[archive]'` in hotfire's source folder"
_SETTINGS = {
    "connect_timeout": 3,
    "read_timeout": 8,
    "retries": {"total_max_attempts": 1},
    "max_pool_connections": AT_ONCE,
}
_FOR_COPIES = {  # which nobody waits for
    "connect_timeout": 10,
    "read_timeout": 60,
    "retries": {"total_max_attempts": 3},
    "request_checksum_calculation": "when_required",  # Content-MD5 is the one that every server knows
}
_ABSENT = ("NoSuchKey", "InvalidRange")
_ADVICE = "see AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"


def listing(url: str) -> dict[str, str]:
    """By name, the ETag of each object in a folder whose URL begins so."""
    bucket, _, prefix = url.removeprefix("s3://").partition("/")
    found, wanted = dict[str, str](), {"Bucket": bucket, "Prefix": prefix, "Delimiter": "/"}
    while True:
        page = _ask(url, lambda s3: s3.call_s3("list_objects_v2", **wanted))
        found |= {item["Key"].rpartition("/")[2]: item["ETag"] for item in page.get("Contents", ())}
        if not page.get("IsTruncated"):
            return found
        wanted["ContinuationToken"] = page["NextContinuationToken"]


def fetch(url: str, start: int, stop: int) -> bytes | None:
    """Fewer bytes if the object ends sooner, and None if it has none there."""
    content: bytes | None = _ask(url, lambda s3: s3.cat_file(url, start=start, end=stop))
    return content


def endpoint() -> str:
    """The server that the settings name. Two servers may have buckets of one name."""
    return str(_ask("S3", lambda s3: s3.s3.meta.endpoint_url))


def file_system(for_copies: bool = False) -> Any:
    # Its event loop's thread does not survive a fork, and it reads the settings only once.
    return _made(
        for_copies, os.getpid(), *(item for item in os.environ.items() if item[0].startswith("AWS_"))
    )


@lru_cache(maxsize=2)
def _made(for_copies: bool, *_identity: object) -> Any:
    try:
        from s3fs import S3FileSystem  # type: ignore[import-untyped]
    except ImportError:
        raise ArchiveError(NEEDS_EXTRA) from None
    settings = _FOR_COPIES if for_copies else _SETTINGS
    made = S3FileSystem(config_kwargs=settings, use_listings_cache=False, skip_instance_cache=True)
    made.retries = 2 if for_copies else 1  # these nest, which multiplies the wait for a server that hangs
    made.connect()  # now, or each of the threads that ask first would
    return made


def _ask(url: str, request: Callable[[Any], Any], may_repeat: bool = True) -> Any:
    """None if what it asks for is not in the bucket."""
    try:
        return request(file_system())
    except ArchiveError:
        raise
    except Exception as error:  # s3fs, botocore and aiohttp each have their own
        if code_of(error) in _ABSENT:
            return None
        if not may_repeat:
            raise ArchiveError(f"cannot read {url}: {cause_of(error)}") from error
    return _ask(url, request, may_repeat=False)


def code_of(error: BaseException) -> str | None:
    answer = getattr(error.__cause__ or error, "response", None)
    return answer.get("Error", {}).get("Code") if isinstance(answer, dict) else None


def cause_of(error: Exception) -> str:
    """In words for the user, and without the password that an endpoint's address may hold."""
    text = str(getattr(error, "strerror", None) or error).partition("\n")[0].rstrip(".")
    text = re.sub(r"//[^/\s]*@", "//", text)
    if code_of(error) == "NoSuchBucket":
        return "there is no such bucket"
    if isinstance(error, PermissionError) or "Credential" in type(error).__name__:
        return f"the credentials are missing or refused ({text}); {_ADVICE}"
    return text or "the server did not answer in time"
