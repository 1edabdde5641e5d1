"""Drafts of a profile: edits that keep the rest of each file as it is, and writing them back."""
