"""What a server asks of the system. It runs with less; `hotfire deploy` sees that it need not."""

RECEIVE_BUFFER_BYTES = 4 * 1024 * 1024
SEND_BUFFER_BYTES = 1024 * 1024  # datagrams to a dead board wait here for an ARP reply
REALTIME_PRIORITY = 10
