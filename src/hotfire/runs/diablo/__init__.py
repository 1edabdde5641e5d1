"""Importing the runs that the Diablo stack recorded."""
