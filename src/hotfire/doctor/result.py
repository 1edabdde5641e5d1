from typing import Literal

from msgspec import Struct

# A problem spoils the day, and a warning may. Unknown is what could not be found out.
Level = Literal["ok", "unknown", "warning", "problem"]


class Result(Struct, frozen=True):
    level: Level
    message: str
    fix: str = ""
