"""The files that make a computer a stand's server."""
