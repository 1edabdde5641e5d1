"""What is done with each block of the manual. One that fits nothing here fails."""

import re

from tests.manual.pages import PAGES

# By the start of the block's name.
ELSEWHERE = {
    "scripts.md: # Raise the fuel tank": "tests/script/test_text.py",
    "simulation.md: junctions": "tests/sim/test_manual.py",
    "simulation.md: description": "tests/sim/test_manual.py",
    "simulation.md: from hotfire": "tests/sim/test_manual.py",
    "runs.md: import pandas": "tests/runs/bench.py",
    "runs.md: import duckdb": "tests/runs/bench.py",
}
NOT_INPUT = {
    "architecture.md:  boards": "a diagram",
    "profile.md: $ hotfire check": "what a command prints",
    "runs.md: time,": "what an export holds",
}
# Lines that are not run, though a `hotfire` line's command and options are still checked.
NOT_RUN = {
    r"make (demo|test|install)\b": "the suite itself runs by make, and `hotfire demo` is run",
    r"\. \.venv/bin/activate": "the suite's own environment stands in for it",
    r"HOTFIRE_TEST_\w+=.* \.venv/bin/pytest ": "it is a longer form of a test of this suite",
    r"make soak": "it needs root, and minutes",
    r"sudo ": "it changes the computer",
    r"hotfire serve (?!.*--sim)": "it needs real boards",
    r"hotfire flash .*--(board|type)": "boards take seconds to restart; tests/firmware does it",
    r"printf 'OTA_FLASH": "it names a real board",
    r"dask |hotfire .*--scheduler": "it needs other computers; tests/batch has a cluster on loopback",
}
PROGRAMS = ("hotfire", "openssl", "curl", "printf", "export")
LANGUAGES = ("sh", "toml", "python", "json", "markdown")

ALL = [block for page in PAGES.values() for block in page.blocks]
OURS = [block for block in ALL if not block.name.startswith((*ELSEWHERE, *NOT_INPUT))]


def blocks_in(language):
    return [block for block in OURS if (block.language or "sh") == language]


def lines_of(block):
    """A shell block's lines, with continued ones joined, and without remarks."""
    text = re.sub(r" *\\?\n {4,}| +(?=\[)", " ", block.text)
    return [re.split(r" {2,}", line)[0] for line in text.splitlines() if line]


def kind_of(line):
    if any(re.match(pattern, line) for pattern in NOT_RUN):
        return "not run"
    if line.startswith("hotfire ") and re.search(r" \[|runs (describe|discard|restore|repair) ", line):
        return "synopsis"
    if line.startswith("{"):
        return "answer"  # to the line before it
    if line.startswith("TRANSITION:"):
        return "text command"
    return "command" if line.split()[0] in PROGRAMS else None
