"""Lines of text that keep their endings."""

import io
import re
from difflib import SequenceMatcher

BOM = "\ufeff"


def split(text: str) -> list[str]:
    return io.StringIO(text.removeprefix(BOM), newline="").readlines()


def ending_of(text: str) -> str:
    """The last one, since a spreadsheet breaks the lines within a cell in another way."""
    return str(["\n", *re.findall(r"\r\n|\r|\n", text)][-1])


def splice(text: str, start: int, end: int, new: list[str]) -> str:
    """Replace the lines from `start` up to `end`. Any without an ending gets the file's."""
    lines = split(text)
    lines[start:end] = new
    return _join(lines, text, ends_open=bool(split(text)) and not text.endswith(("\r", "\n")))


def retype(old: str, typed: str) -> str:
    """What was typed, where every line ends in LF, with the old text's byte order mark and endings."""
    old_lines, lines = split(old), [line.rstrip("\r\n") for line in split(typed)]
    matcher = SequenceMatcher(None, [line.rstrip("\r\n") for line in old_lines], lines)
    for old_start, start, size in matcher.get_matching_blocks():
        lines[start : start + size] = old_lines[old_start : old_start + size]
    return _join(lines, old, ends_open=not typed.endswith("\n"))


def _join(lines: list[str], like: str, ends_open: bool) -> str:
    ending = ending_of(like)
    text = "".join(line if line.endswith(("\r", "\n")) else line + ending for line in lines)
    return BOM * like.startswith(BOM) + (text.removesuffix("\n").removesuffix("\r") if ends_open else text)
