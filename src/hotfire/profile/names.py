"""How names are compared."""


def fold(name: str) -> str:
    """The form in which two names that people mean alike are equal: no case, no extra spaces."""
    return " ".join(name.split()).casefold()
