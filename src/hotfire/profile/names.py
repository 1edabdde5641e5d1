"""How names are compared."""

import unicodedata


def fold(name: str) -> str:
    """The form in which two names that people mean alike are equal: no case, no extra spaces."""
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())
