"""An archive in S3. A large file goes in parts, which the server keeps for a push that is taken up again."""

import base64
import hashlib
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

from hotfire.archive.pace import Pace
from hotfire.archive.parcel import (
    ABANDONED_S,
    ATTEMPTS,
    PART_BYTES,
    DifferentError,
    GarbledError,
    OvertakenError,
    Parcel,
    matches,
)
from hotfire.runs.archive_entry import RECORDINGS, RUNS, UPDATES, File
from hotfire.runs.bucket import cause_of, code_of, file_system
from hotfire.runs.location import ArchiveError
from hotfire.runs.store import RunError

_MAX_PARTS = 10_000
_GONE = ("NoSuchKey", "NoSuchUpload", "InvalidRange", "404")
_TAKEN = ("PreconditionFailed", "ConditionalRequestConflict")
_GARBLED = ("BadDigest", "XAmzContentSHA256Mismatch", "InvalidPart")
_OF_ONE_FILE = ("InvalidObjectState", "EntityTooLarge", "KeyTooLongError", "InternalError")


class Bucket:
    def __init__(self, url: str, pace: Pace) -> None:
        self.url, self.pace = url, pace
        self._bucket, _, self._prefix = f"{url.removeprefix('s3://')}/".partition("/")

    def __str__(self) -> str:
        return self.url

    def names(self, folder: str) -> list[str]:
        pages = list(self._pages(folder, Delimiter="/"))
        keys = [item["Key"] for page in pages for item in page.get("Contents", ())]
        keys += [item["Prefix"].rstrip("/") for page in pages for item in page.get("CommonPrefixes", ())]
        return [key.rpartition("/")[2] for key in keys]

    def sizes(self, folder: str) -> dict[str, int]:
        items = (item for page in self._pages(folder) for item in page.get("Contents", ()))
        return {item["Key"].removeprefix(f"{self._prefix}{folder}/"): item["Size"] for item in items}

    def read(self, path: str, start: int = 0) -> Iterator[bytes]:
        while True:
            self.pace.hold()
            try:
                with self._asking(path):
                    part = _s3().cat_file(f"{self.url}/{path}", start=start, end=start + PART_BYTES)
            except FileNotFoundError as error:
                if code_of(error.__cause__ or error) != "InvalidRange":
                    raise
                return
            yield part
            if len(part) != PART_BYTES:
                return
            start += PART_BYTES

    def holds(self, path: str, parcel: Parcel) -> bool:
        try:
            head = self._call("head_object", path)
        except FileNotFoundError:
            return False
        digests = (_md5(part) for part in _parts(path, parcel))
        return head["ContentLength"] == parcel.file.size and self._is(path, head, digests, parcel.file)

    def stamp(self, path: str) -> str:
        """Empty if there is no such file."""
        try:
            return str(self._call("head_object", path)["ETag"])
        except FileNotFoundError:
            return ""

    def write(self, path: str, content: bytes, stamp: str) -> None:
        """Only if the file still has that stamp."""
        file = File(len(content), hashlib.sha256(content).hexdigest())
        try:
            self._send(path, Parcel(file, lambda _: iter([content]), replaces=bool(stamp)), Pace(), stamp)
        except DifferentError:
            raise OvertakenError(path) from None

    def turn(self) -> AbstractContextManager[None]:
        """There are no locks. The server refuses to make an object that exists, which keeps pushes apart."""
        return nullcontext()

    def receive(self, folder: str, parcels: dict[str, Parcel], tag: str) -> None:
        """In order. The files count only once an entry lists them."""
        there = self.sizes(folder) if parcels else {}
        for name, parcel in parcels.items():
            path = f"{folder}/{name}"
            if name in there and self.holds(path, parcel):
                self.pace.advance(parcel.file.size, is_sent=False)
            elif name in there and not parcel.replaces:
                raise DifferentError(path)
            else:
                self._send(path, parcel, self.pace)

    def tidy(self) -> None:
        """End the uploads that were never taken up again, whose parts would be paid for and never seen."""
        for upload in [one for top in (RUNS, RECORDINGS, UPDATES) for one in self._uploads(f"{top}/")]:
            if time.time() - upload["Initiated"].timestamp() > ABANDONED_S:
                self._abort(upload)

    def _send(self, path: str, parcel: Parcel, meter: Pace, stamp: str = "") -> None:
        condition = {"IfMatch": stamp} if stamp else {} if parcel.replaces else {"IfNoneMatch": "*"}
        put = self._put_in_parts if parcel.file.size > PART_BYTES else self._put
        for _ in range(ATTEMPTS):
            try:
                answer, digests = put(path, parcel, condition, meter)
            except (FileExistsError, FileNotFoundError) as error:  # another push may have finished it
                if self.holds(path, parcel):
                    return
                if code_of(error.__cause__ or error) == "PreconditionFailed":
                    raise DifferentError(path) from None
            except _RefusedError:
                pass
            else:
                if self._is(path, answer, digests, parcel.file):
                    return
                if not parcel.replaces:
                    self._call("delete_object", path)
                elif stamp:
                    condition = {"IfMatch": answer["ETag"]}
            meter.expect(parcel.file.size)
        raise GarbledError(path)

    def _put(
        self, path: str, parcel: Parcel, condition: dict[str, str], meter: Pace
    ) -> tuple[Any, list[bytes]]:
        content = b"".join(_parts(path, parcel))
        answer = self._call("put_object", path, **_body(content), **condition)
        meter.advance(len(content))
        return answer, [_md5(content)]

    def _put_in_parts(
        self, path: str, parcel: Parcel, condition: dict[str, str], meter: Pace
    ) -> tuple[Any, list[bytes]]:
        begun = [upload for upload in self._uploads(path) if upload["Key"] == self._prefix + path]
        upload = {
            "UploadId": (begun[0] if begun else self._call("create_multipart_upload", path))["UploadId"]
        }
        arrived, parts, digests = self._arrived(path, upload), [], []
        for number, part in enumerate(_parts(path, parcel), 1):
            digests.append(_md5(part))
            etag = arrived.get(number, "")
            if is_sent := etag.strip('"') != digests[-1].hex():
                etag = self._call("upload_part", path, PartNumber=number, **upload, **_body(part))["ETag"]
            parts.append({"PartNumber": number, "ETag": etag})
            meter.advance(len(part), is_sent)
        whole = {"MultipartUpload": {"Parts": parts}}
        answer = self._call("complete_multipart_upload", path, **upload, **whole, **condition)
        for other in begun[1:]:
            self._abort(other)
        return answer, digests

    def _is(self, path: str, answer: Any, digests: Iterable[bytes], file: File) -> bool:
        """By the server's checksum of what it has. Under some encryption it gives none, and is read back."""
        each = list(digests)
        etag = each[0].hex() if len(each) == 1 else f"{_md5(b''.join(each)).hex()}-{len(each)}"
        return answer.get("ETag", "").strip('"') == etag or matches(self.read(path), file)

    def _arrived(self, path: str, upload: dict[str, str]) -> dict[int, str]:
        etags: dict[int, str] = {}
        after = 0
        while True:
            page = self._call("list_parts", path, PartNumberMarker=after, **upload)
            etags |= {part["PartNumber"]: part["ETag"] for part in page.get("Parts", ())}
            if not page.get("IsTruncated"):
                return etags
            after = page["NextPartNumberMarker"]

    def _uploads(self, start: str) -> list[Any]:
        return list(self._call("list_multipart_uploads", Prefix=self._prefix + start).get("Uploads", ()))

    def _abort(self, upload: Any) -> None:
        with suppress(FileNotFoundError):
            path = upload["Key"].removeprefix(self._prefix)
            self._call("abort_multipart_upload", path, UploadId=upload["UploadId"])

    def _pages(self, folder: str, **more: str) -> Iterator[Any]:
        while True:
            yield (page := self._call("list_objects_v2", Prefix=f"{self._prefix}{folder}/", **more))
            if not page.get("IsTruncated"):
                return
            more["ContinuationToken"] = page["NextContinuationToken"]

    def _call(self, method: str, path: str = "", **arguments: object) -> Any:
        self.pace.hold()
        key = {"Key": self._prefix + path} if path else {}
        with self._asking(path):
            return _s3().call_s3(method, Bucket=self._bucket, **key, **arguments)

    @contextmanager
    def _asking(self, path: str) -> Iterator[None]:
        try:
            yield
        except ArchiveError:
            raise
        except Exception as error:  # s3fs, botocore and aiohttp each have their own
            code = code_of(error)
            if code in _GONE:
                raise FileNotFoundError(2, "it is missing", f"{self.url}/{path}") from error
            if code in _TAKEN:
                raise FileExistsError from error
            if code in _GARBLED:
                raise _RefusedError from error
            if code in _OF_ONE_FILE:
                raise RunError(f"{path}: {cause_of(error)}") from None
            raise ArchiveError(f"cannot use {self.url}: {cause_of(error)}") from None


def _s3() -> Any:
    return file_system(for_copies=True)


class _RefusedError(Exception):
    """The server found that something was changed on its way."""


def _parts(path: str, parcel: Parcel) -> Iterator[bytes]:
    """It raises at their end if they are not the file, and so before the server makes an object of them."""
    size = max(PART_BYTES, -(-parcel.file.size // _MAX_PARTS))
    digest, waiting = hashlib.sha256(), b""
    for read in parcel.read(0):
        digest.update(read)
        waiting += read
        while len(waiting) > size:
            yield waiting[:size]
            waiting = waiting[size:]
    if digest.hexdigest() != parcel.file.sha256:
        raise GarbledError(path)
    yield waiting


def _md5(content: bytes) -> bytes:
    return hashlib.md5(content, usedforsecurity=False).digest()


def _body(content: bytes) -> dict[str, object]:
    return {"Body": content, "ContentMD5": base64.b64encode(_md5(content)).decode()}
