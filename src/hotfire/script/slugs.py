"""How a script spells the profile's names."""

import re


def slug(name: str) -> str:
    """Upper case, with one `_` for each inner run of spaces and punctuation: "Vent (GSE)" is VENT_GSE."""
    return re.sub(r"[\W_]+", "_", name.upper()).strip("_")


def is_usable(slug: str) -> bool:
    """Whether a script can spell it."""
    return re.fullmatch(r"[A-Z][A-Z0-9_]*", slug) is not None
