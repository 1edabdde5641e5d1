"""[checkout], and the checklists."""

from msgspec import Struct

from hotfire.profile.channels import Channels
from hotfire.profile.config import Table
from hotfire.profile.folder import Folder
from hotfire.profile.model import Profile


class Checks(Struct, frozen=True, kw_only=True):
    pass


def read_checks(root: Table, folder: Folder, profile: Profile, channels: Channels) -> Checks:
    folder.collect("checklists", ".md")
    return Checks()
