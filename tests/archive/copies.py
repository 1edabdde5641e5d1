"""Small runs and footage to copy, and a look into an archive that does not go through hotfire."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

from hotfire.journal.records import Stopped
from hotfire.runs.archive_entry import decode_entry
from hotfire.runs.sealing import seal
from tests.archive.s3 import S3
from tests.footage import RECORDING, evenly, film, timed
from tests.runs.bench import START_UTC_NS, at, fuel, record_run
from tests.runs.cli import hotfire

ID = "20261107-220322-000"
CLIP, TIMING = (f"recordings/{RECORDING}/pad.{ending}" for ending in ("mp4", "json"))


def archive(verb, kept, data, *more, code=0):
    result = hotfire("archive", verb, kept, *more, *(("--data", data) if data else ()))
    assert result.exit_code == code, result.output
    return result.output


def finished_run(data, utc_ns=START_UTC_NS):
    run = record_run(
        data, [fuel(100, 1, 2, 3), fuel(900, 4, 5), Stopped(at(1000), "done", True)], utc_ns=utc_ns
    )
    seal(run)
    return run


def add_footage(data, padding=0):
    clip = film(data / CLIP, evenly(1), timed(START_UTC_NS // 10**9, 1))
    with clip.open("ab") as file:  # a box that players skip
        file.write((padding + 8).to_bytes(4) + b"free" + Random(1).randbytes(padding))


def flip(content):
    return content[:60] + bytes([content[60] ^ 1]) + content[61:]


def tree(folder):
    """Every file that is neither hidden nor cached."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {n: path.read_bytes() for n, path in paths.items() if "/." not in f"/{n}" and n[:6] != "cache/"}


@dataclass
class Kept:
    url: str
    s3: S3 | None = None

    def __post_init__(self):
        self._bucket, _, self._prefix = f"{self.url.removeprefix('s3://')}/".partition("/")
        self._client = self.s3 and self.s3.client()

    def __str__(self):
        return self.url

    def tree(self):
        if not self.s3:
            return tree(Path(self.url))
        keys = [item["Key"] for item in self._client.list_objects_v2(Bucket=self._bucket).get("Contents", ())]
        return {
            key.removeprefix(self._prefix): self._client.get_object(Bucket=self._bucket, Key=key)[
                "Body"
            ].read()
            for key in keys
        }

    def write(self, path, content):
        if self.s3:
            self._client.put_object(Bucket=self._bucket, Key=self._prefix + path, Body=content)
        else:
            (Path(self.url) / path).write_bytes(content)

    def entry(self, run_id=ID):
        return decode_entry(run_id, self.tree()[f"catalog/{run_id}.json"])
