"""Room for the day's runs."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from hotfire.doctor.result import Level, Result
from hotfire.profile.cameras import Cameras
from hotfire.profile.checks import Checks
from hotfire.profile.model import Profile
from hotfire.profile.rates import chunks_per_packet, packet_period_ms
from hotfire.services.ring import RING_BYTES
from hotfire.services.sealer import LOW_BYTES

_GB = 1e9
_DAY_H = 12
# The journal and the Parquet files together. These give the 22 kB/s of the example's simulated test.
_SAMPLE_BYTES, _PACKET_BYTES, _IDLE_BYTES_PER_S = 12, 120, 8000
_CAMERA_BYTES_PER_H = 2 * _GB  # at 1080p, recording without a break


@dataclass(frozen=True)
class Demand:
    """What a profile asks of the disk."""

    per_hour_bytes: float = 0
    sheet_gb: float = 0  # with less free, the checkout's sheet fails
    video_gb: float = 0  # with less free, the cameras stop


def demand_of(profile: Profile, checks: Checks, cameras: Cameras) -> Demand:
    video_gb = cameras.keep_free_gb if cameras.names else 0
    return Demand(_bytes_per_hour(profile, cameras), checks.keys.disk_gb, video_gb)


def _bytes_per_hour(profile: Profile, cameras: Cameras) -> float:
    per_s = sum(
        (_PACKET_BYTES + _SAMPLE_BYTES * len(board.connectors) * chunks_per_packet(board))
        * 1000
        / max(1, packet_period_ms(board))
        for board in profile.boards.values()
    )
    return (per_s + _IDLE_BYTES_PER_S) * 3600 + len(cameras.names) * _CAMERA_BYTES_PER_H


def check_disk(data: Path, demand: Demand) -> list[Result]:
    runs = data.absolute() / "runs"
    try:
        folder = next(path for path in (runs, *runs.parents) if path.is_symlink() or path.exists())
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b".")
        free_bytes = shutil.disk_usage(folder).free
    except OSError as error:
        fix = "Mount its disk, make room, give this account the folder, or choose another with --data."
        return [Result("problem", f"No run can be written in {runs}: {error.strerror}.", fix)]
    return [check_space(runs, free_bytes, demand)]


def check_space(runs: Path, free_bytes: int, demand: Demand) -> Result:
    message, hours = f"{free_bytes / _GB:.1f} GB are free for {runs}", float("inf")
    if per_hour_bytes := demand.per_hour_bytes:
        hours = free_bytes / per_hour_bytes
        message += f": about {hours:,.{int(hours < 100)}f} h at {per_hour_bytes / _GB:.2f} GB an hour"
    floors = {"the checkout's sheet fails": demand.sheet_gb, "no video is recorded": demand.video_gb}
    missed = [f". Under {gb:g} GB, {what}" for what, gb in floors.items() if free_bytes < gb * _GB]
    message += "".join(missed)
    if free_bytes >= LOW_BYTES and hours >= _DAY_H and not missed:
        return Result("ok", f"{message}.")
    fix = "Archive old runs and remove them, or choose a larger disk with --data."
    return Result("problem" if free_bytes < LOW_BYTES or hours < 1 else "warning", f"{message}.", fix)


def check_shared_memory(folder: Path, free_bytes: int, is_serving: bool) -> list[Result]:
    needed_bytes = RING_BYTES * (1 if is_serving else 2)  # a second ring, while a profile is applied
    if free_bytes >= needed_bytes:
        return []
    message = f"{folder} has {free_bytes >> 20} MiB free, and the server needs {needed_bytes >> 20} more."
    level: Level = "problem" if free_bytes < needed_bytes - RING_BYTES else "warning"
    return [Result(level, message, "Make room there; in a container, raise --shm-size.")]
