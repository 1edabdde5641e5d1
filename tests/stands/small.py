"""The small test stand's profile, and variations on it."""

import shutil
from pathlib import Path

from hotfire.profile.load import load_profile

SMALL = Path(__file__).parent / "small_profile"

PT, SOLENOIDS, BALLS = 21, 12, 71
# Valve: board, channel, and the level that opens it.
WIRING = {
    "Fuel Main": (SOLENOIDS, 1, 1),
    "Ox Main": (SOLENOIDS, 2, 1),
    "Press": (SOLENOIDS, 3, 1),
    "Tank Vent": (SOLENOIDS, 4, 0),
    "Dump": (BALLS, 1, 1),
}
PERIODS_MS = {PT: 90, SOLENOIDS: 100, BALLS: 100}


def write_small(folder, extra="", edits=()):
    return write_copy(SMALL, folder, extra, edits)


def write_copy(source, folder, extra="", edits=()):
    """A copy with lines added to config.toml, and each (old, new) replaced in all its files."""
    shutil.copytree(source, folder, dirs_exist_ok=True)
    texts = {path: path.read_text() for path in folder.rglob("*") if path.is_file()}
    for old, new in edits:
        assert any(old in text for text in texts.values()), old
        texts = {path: text.replace(old, new) for path, text in texts.items()}
    texts[folder / "config.toml"] += f"\n{extra}\n"
    for path, text in texts.items():
        path.write_text(text)
    return folder


def load(folder):
    loaded = load_profile(folder)
    assert loaded.profile, "\n".join(map(str, loaded.findings))
    return loaded.profile


def redline(sensor="Tank", **keys):
    lines = [f"{key} = {value!r}" for key, value in {"sensor": sensor, **keys}.items()]
    return "\n".join(["[[redlines]]", *lines, ""])


def code(psi):
    """A 1000 psi sensor gives 10 % to 90 % of its supply."""
    return round((0.1 + 0.8 * psi / 1000) * 2**31)
