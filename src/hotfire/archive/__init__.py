"""Copying runs and their footage to and from an archive."""
