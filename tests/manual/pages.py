"""The manual, parsed: its blocks, code spans, links and anchors."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


class Block(NamedTuple):
    page: str
    language: str
    text: str

    @property
    def name(self):
        return f"{self.page}: {self.text.splitlines()[0]}"


class Page:
    def __init__(self, path):
        self.path, self.name, self.text = path, path.name, path.read_text("utf-8")
        tokens = MarkdownIt().enable("table").parse(self.text)
        inline = [child for token in tokens for child in token.children or ()]
        self.blocks = [
            Block(self.name, t.info, t.content) for t in tokens if t.type in ("fence", "code_block")
        ]
        self.spans = [token.content for token in inline if token.type == "code_inline"]
        self.links = [link for token in inline if (link := token.attrGet("href") or token.attrGet("src"))]
        titles = [tokens[n + 1].content for n, token in enumerate(tokens) if token.type == "heading_open"]
        self.anchors = set(_anchors(titles))

    @property
    def code_words(self):
        """Every word that the page sets as code."""
        return set(re.findall(r"\w[\w-]*", " ".join([*self.spans, *(block.text for block in self.blocks)])))


def _anchors(titles):
    """As GitHub makes them."""
    seen = Counter()
    for title in titles:
        slug = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


PAGES = {path.name: Page(path) for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
