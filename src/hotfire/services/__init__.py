"""The processes of a server: sockets, clocks and supervision."""
