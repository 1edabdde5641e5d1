"""All that can move a valve: one state machine with no sockets, files, threads or clock."""
