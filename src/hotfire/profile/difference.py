"""How two versions of a profile's file differ, for people to read."""

from collections.abc import Iterator
from difflib import SequenceMatcher

_CONTEXT_LINES = 2


def text_of(content: bytes) -> str:
    return content.decode("utf-8-sig", "replace")


def diff(name: str, old_text: str, new_text: str) -> Iterator[str]:
    """A unified diff whose hunks are headed by their TOML section, or by a table's first row."""
    old, new = old_text.splitlines(), new_text.splitlines()
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        changed = next(start for tag, _, _, start, _ in group if tag != "equal")
        above = new[:1] if name.endswith(".csv") else [line for line in new[:changed] if line.startswith("[")]
        yield f"@@ line {changed + 1} {''.join(above[-1:])}"
        for tag, old_start, old_end, new_start, new_end in group:
            yield from (f"{' ' if tag == 'equal' else '-'} {line}" for line in old[old_start:old_end])
            if tag != "equal":
                yield from (f"+ {line}" for line in new[new_start:new_end])
