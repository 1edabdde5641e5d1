"""Checklists, from the profile's Markdown files. Markup is dropped, and what is left is plain text."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token
from msgspec import Struct
from msgspec.structs import replace

from hotfire.profile.conditions import Clause, ConditionError, parse_condition
from hotfire.profile.findings import Place, Report
from hotfire.profile.folder import Folder
from hotfire.profile.model import Profile

MAX_CHECKLISTS = 32
MAX_CHARS = 50_000
MAX_BLOCKS = 1000
_MAX_NESTING = 20  # the parser drops whatever lies deeper, and each list takes two levels

_BOX = re.compile(r"(?:\[[ xX]?\]|[☐☑☒])(?!\()\s*")
_CONDITION = re.compile(r"\s*check\s*:(.*)", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A---[ \t]*\r?\n\w[\w-]*:.*?\n---[ \t]*(?=\r?\n)", re.DOTALL)
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)


class Block(Struct, frozen=True):
    kind: Literal["heading", "text", "item"]
    line: int
    text: str
    depth: int = 0  # how many lists it lies in
    condition: str | None = None  # as written
    clauses: tuple[Clause, ...] = ()  # none, if the condition is faulty


class Checklist(Struct, frozen=True):
    file: str
    title: str
    blocks: tuple[Block, ...]

    @property
    def items(self) -> list[Block]:
        return [block for block in self.blocks if block.kind == "item"]


def read_checklists(folder: Folder, profile: Profile, report: Report) -> tuple[Checklist, ...]:
    folder.collect("checklists", ".md")
    found = []
    for number, file in enumerate(sorted(name for name in folder.files if name.startswith("checklists/"))):
        if number >= MAX_CHECKLISTS:
            report.warn(Place(file), f"Only {MAX_CHECKLISTS} checklists are read.", "Remove unused ones.")
        elif (text := folder.text(file)) is not None:
            found.append(_Reader(file, profile, report).read(text))
    return tuple(filter(None, found))


class _Reader:
    def __init__(self, file: str, profile: Profile, report: Report) -> None:
        self._file, self._profile, self._report = file, profile, report

    def read(self, text: str) -> Checklist | None:
        if len(text) > MAX_CHARS:
            self._leave_out(1, f"it has over {MAX_CHARS} characters", "Split it into several files.")
            return None
        # Pasted from a document, and Markdown takes it for a letter.
        text = text.replace("\N{NO-BREAK SPACE}", " ")
        # Their lines stay, so that those of the rest keep their numbers.
        for hidden in (_FRONT_MATTER, _COMMENT):
            text = hidden.sub(lambda found: "\n" * found[0].count("\n"), text)
        options = {"html": False, "maxNesting": _MAX_NESTING}
        tokens = MarkdownIt("commonmark", options).enable(["table", "strikethrough"]).parse(text)
        if deep := next((t for t in tokens if t.level >= _MAX_NESTING - 1 and t.map), None):
            self._leave_out(_line(deep), "its lists nest too deeply", "Nest them at most 9 deep.")
            return None
        blocks = list(self._blocks(tokens))
        if len(blocks) > MAX_BLOCKS:
            self._leave_out(
                1, f"it has over {MAX_BLOCKS} items and paragraphs", "Split it into several files."
            )
            return None
        if not any(block.kind == "item" for block in blocks):
            self._leave_out(1, "it has nothing to tick", "Start each step with `- [ ]`.")
            return None
        title = blocks.pop(0).text if blocks[0].kind == "heading" else ""
        return Checklist(self._file, title or PurePosixPath(self._file).stem, tuple(blocks))

    def _leave_out(self, line: int, why: str, fix: str) -> None:
        self._report.warn(Place(self._file, line), f"This checklist is left out: {why}.", fix)

    def _blocks(self, tokens: Sequence[Token]) -> Iterator[Block]:
        """In a file with no boxes, every entry of a list is an item."""
        has_boxes = any(token.type == "inline" and _BOX.match(token.content) for token in tokens)
        depth = 0
        for index, token in enumerate(tokens):
            if token.type.startswith("list_item"):
                depth += token.nesting
            elif token.type in ("fence", "code_block"):
                if any(_BOX.match(line.lstrip(" \t-*+")) for line in token.content.splitlines()):
                    message = "These boxes are set as code, so they cannot be ticked."
                    self._report.warn(Place(self._file, _line(token)), message, "Indent them less.")
                yield Block("text", _line(token), token.content.rstrip(), depth)
            elif token.type == "tr_open":
                yield self._row(tokens, index, depth)
            elif token.type == "heading_open":
                yield self._block("heading", _line(token), tokens[index + 1].children or [], depth)
            elif token.type == "paragraph_open":
                is_step = not has_boxes and index > 0 and tokens[index - 1].type == "list_item_open"
                yield from self._paragraph(tokens[index + 1], depth, is_step)

    def _row(self, tokens: Sequence[Token], start: int, depth: int) -> Block:
        """A table's row is an item if a cell has a box."""
        end = next(index for index in range(start, len(tokens)) if tokens[index].type == "tr_close")
        cells = [token for token in tokens[start:end] if token.type == "inline" and token.content]
        parts: list[Token] = []
        for cell in (cell for cell in cells if not _BOX.fullmatch(cell.content)):
            parts += [Token("text", "", 0, content=" | " if parts else ""), *(cell.children or [])]
        kind: Literal["item", "text"] = "item" if any(_BOX.match(c.content) for c in cells) else "text"
        return self._block(kind, _line(tokens[start]), parts, depth)

    def _paragraph(self, inline: Token, depth: int, is_step: bool) -> Iterator[Block]:
        """Each line that starts with a box starts an item, with or without a bullet."""
        pieces: list[tuple[int, list[Token]]] = [(_line(inline), [])]
        line, children = _line(inline), inline.children or []
        for index, child in enumerate(children):
            line += child.type.endswith("break")
            if child.type.endswith("break") and _has_box(children[index + 1 : index + 2]):
                pieces.append((line, []))
            else:
                pieces[-1][1].append(child)
        for line, parts in pieces:
            yield self._block("item" if is_step or _has_box(parts) else "text", line, parts, depth)

    def _block(
        self, kind: Literal["heading", "text", "item"], line: int, parts: Sequence[Token], depth: int
    ) -> Block:
        words, conditions = [], []
        for part in parts:
            if part.type == "code_inline" and (found := _CONDITION.match(part.content)):
                conditions.append(found[1].strip())
            else:
                # Struck-out text must not read as an instruction.
                words.append(
                    " " if part.type.endswith("break") else part.markup * (part.tag == "s") + part.content
                )
        text = " ".join("".join(words).split())
        if kind == "item" and (box := _BOX.match(text)):
            text = text[box.end() :]
        block = Block(kind, line, text, depth)
        return self._conditioned(block, " and ".join(conditions)) if conditions else block

    def _conditioned(self, block: Block, condition: str) -> Block:
        place = Place(self._file, block.line)
        if block.kind != "item":
            self._report.warn(place, "This condition belongs to no item.", "Put it on a line with `- [ ]`.")
            return block
        try:
            clauses = parse_condition(condition, self._profile)
        except ConditionError as error:
            self._report.warn(place, f"This item cannot tick itself: {error}.", error.fix)
            clauses = ()
        return replace(block, text=block.text or condition, condition=condition, clauses=clauses)


def _has_box(parts: Sequence[Token]) -> bool:
    return bool(parts and parts[0].type == "text" and _BOX.match(parts[0].content))


def _line(token: Token) -> int:
    return token.map[0] + 1 if token.map else 1
