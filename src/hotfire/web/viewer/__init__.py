"""The run viewer: its routes, and the processes that do its work."""
