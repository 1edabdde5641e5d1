"""The example profile that ships in the package."""

from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "example"
