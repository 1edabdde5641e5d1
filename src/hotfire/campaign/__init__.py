"""The figures of many runs, side by side."""
