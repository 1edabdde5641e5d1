"""Footage: its files, its times, and recording it."""
