"""The Python client of a running stand; see `hotfire.connect`."""
