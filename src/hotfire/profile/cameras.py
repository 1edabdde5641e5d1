"""[cameras]."""

from msgspec import Struct

from hotfire.profile.config import Table


class Cameras(Struct, frozen=True, kw_only=True):
    names: tuple[str, ...] = ()


def read_cameras(root: Table) -> Cameras:
    return Cameras(names=tuple(root.child("cameras").data))
