"""[stand]: which stand this is, so that the runs of its several profiles can be compared."""

from hotfire.profile import schema
from hotfire.profile.config import Table


class StandKeys(schema.OurTable):
    name: schema.Name | None = None


def read_stand_name(root: Table) -> str:
    return " ".join((root.child("stand").read(StandKeys).name or "").split())
