"""dnsmasq as its unit starts it, and boards at the other end of a cable. test_leases.py runs this."""

import contextlib
import re
import socket
import struct
import subprocess
import sys
from ipaddress import IPv4Address
from pathlib import Path

from hotfire.deploy.reservations import Reservation
from hotfire.deploy.system import DHCP_CONF, DHCP_UNIT, dhcp_files
from tests.namespaces import run, settle_in
from tests.serve.cable import SERVER, STAND, wire_up
from tests.serving import wait_for

FIRST, SECOND, SPARE = (f"02:00:00:00:00:0{n}" for n in (1, 2, 3))
# RFC 2131 and 2132
MESSAGE = struct.Struct("!3BxI2xH4x4s8x6s202x4s")
COOKIE, BROADCAST_REPLY = bytes([99, 130, 83, 99]), 0x8000
MASK, ROUTER, NAME_SERVER, WANTED, LEASE, TYPE, SERVER_ID, END = 1, 3, 6, 50, 51, 53, 54, 255
DISCOVER, OFFER, REQUEST, ACK = b"\1", b"\2", b"\3", b"\5"


def send(sock, mac, options):
    head = MESSAGE.pack(1, 1, 6, 1, BROADCAST_REPLY, b"", bytes.fromhex(mac.replace(":", "")), COOKIE)
    body = b"".join(bytes([code, len(value)]) + value for code, value in options.items())
    sock.sendto(head + body + bytes([END]), ("255.255.255.255", 67))


def reply(sock, kind):
    """The MAC, the address and the options."""
    with contextlib.suppress(TimeoutError):
        while True:
            data, options = sock.recv(2048), {}
            *_, address, mac, _ = MESSAGE.unpack_from(data)
            rest = data[MESSAGE.size :]
            while rest[0] != END:
                options[rest[0]], rest = rest[2 : 2 + rest[1]], rest[2 + rest[1] :]
            if options[TYPE] == kind:
                return mac.hex(":"), address, options
    return None


def lease(sock, mac):
    _, address, offer = wait_for(lambda: send(sock, mac, {TYPE: DISCOVER}) or reply(sock, OFFER))
    send(sock, mac, {TYPE: REQUEST, WANTED: address, SERVER_ID: offer[SERVER_ID]})
    _, address, options = wait_for(lambda: reply(sock, ACK))
    assert (socket.inet_ntoa(options[SERVER_ID]), options[MASK]) == (SERVER, b"\xff\xff\xff\0")
    assert (int.from_bytes(options[LEASE]), {ROUTER, NAME_SERVER} & set(options)) == (7 * 86400, set())
    return socket.inet_ntoa(address)


@contextlib.contextmanager
def dnsmasq(computer, conf, ids):
    made = [Reservation("board", mac, IPv4Address(f"{STAND}.{id_}")) for mac, id_ in ids.items()]
    files = dhcp_files(made, "stand")
    conf.write_text(files[DHCP_CONF])
    command = re.search(r"ExecStart=(.+)", files[f"/etc/systemd/system/{DHCP_UNIT}"])[1]
    words = [word.replace(DHCP_CONF, str(conf)) for word in command.split()]
    with subprocess.Popen([*computer.prefix, *words, "--log-facility=-"]) as process:
        try:
            yield
        finally:
            process.terminate()


def main(conf):
    settle_in()
    run("mount", "-t", "tmpfs", "memory", "/var/lib")
    Path("/var/lib/misc").mkdir()  # where dnsmasq keeps leases unless it is told otherwise
    computer = wire_up()
    with socket.socket(type=socket.SOCK_DGRAM) as sock:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"boards")
        sock.bind(("", 68))
        sock.settimeout(0.1)
        with dnsmasq(computer, conf, {FIRST: 31, SECOND: 32}):
            assert [lease(sock, mac) for mac in (FIRST, SECOND)] == [f"{STAND}.31", f"{STAND}.32"]
            for mac in (SPARE, FIRST):
                send(sock, mac, {TYPE: DISCOVER})
            assert wait_for(lambda: reply(sock, OFFER))[0] == FIRST
        with dnsmasq(computer, conf, {SPARE: 31, FIRST: 32}):
            assert [lease(sock, mac) for mac in (SPARE, FIRST)] == [f"{STAND}.31", f"{STAND}.32"]
    assert computer.sent_to_the_office() == 0


if __name__ == "__main__":
    main(Path(sys.argv[1]))
