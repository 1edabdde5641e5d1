"""Judging a stand's readiness from its readings. No I/O."""
