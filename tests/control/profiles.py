"""The test stand's profile, with changes."""

from pathlib import Path

from hotfire.profile.load import load_profile

STAND = Path(__file__).parent / "stand"


def load(*swaps, controller="", ours="", files=None):
    """A swap is (old, new), in whichever file has the old text. `controller` and `ours` are lines to add."""
    texts = {path.name: path.read_text() for path in STAND.iterdir()}
    for old, new in (*swaps, ("[controller]", f"[controller]\n{controller}")):
        (name,) = (name for name, text in texts.items() if old in text)
        texts[name] = texts[name].replace(old, new)
    texts["config.toml"] += ours
    return load_profile(STAND, {name: text.encode() for name, text in texts.items()} | (files or {}))


def settings(*swaps, **more):
    loaded = load(*swaps, **more)
    assert loaded.control, "\n".join(map(str, loaded.findings))
    return loaded.control


def with_curve(points):
    text = "time_s,thrust_N\n" + "".join(f"{time_s},{thrust_n}\n" for time_s, thrust_n in points)
    return {"controller": 'thrust_curve_path = "curve.csv"', "files": {"curve.csv": text.encode()}}


def about_the_controller(loaded):
    """The findings that the unchanged stand does not have."""
    usual = {finding.message for finding in load_profile(STAND).findings}
    return [finding for finding in loaded.findings if finding.message not in usual]
