"""How names are compared."""

import unicodedata
from functools import lru_cache


@lru_cache(maxsize=1024)  # commands name the same few things, on their way to a valve
def fold(name: str) -> str:
    """The form in which two names that people mean alike are equal: no case, no extra spaces."""
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())
