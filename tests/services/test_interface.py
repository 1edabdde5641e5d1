"""Safety rule 11. The addresses here are only compared; nothing is sent."""

from ipaddress import IPv4Interface

import pytest

from hotfire.services.interface import NoInterfaceError, find_interface
from hotfire.services.runtime import Interface
from tests.stands.small import load, write_small

LOOPBACK, WIFI = ("lo", "127.0.0.1/8"), ("wlan0", "198.51.100.7/24")
ON_A_STAND = [
    ('bind_ip = "127.0.0.1"', ""),
    ("127.255.255.255", "192.0.2.255"),
    ('ip = "127.0.0.', 'ip = "192.0.2.'),
]


@pytest.fixture
def find(tmp_path):
    def find(interfaces, edits):
        addresses = [(name, IPv4Interface(address)) for name, address in interfaces]
        return find_interface(load(write_small(tmp_path, edits=edits)), addresses)

    return find


def test_the_interface_on_the_boards_subnet_is_chosen(find):
    interfaces = [LOOPBACK, WIFI, ("tun0", "192.0.9.9/16"), ("eth0", "192.0.2.20/24")]
    assert find(interfaces, ON_A_STAND) == Interface("eth0", "192.0.2.20", "192.0.2.0/24", "192.0.2.255")


def test_with_none_there_it_says_why(find):
    with pytest.raises(NoInterfaceError, match="no interface with a link is on the boards' subnet"):
        find([LOOPBACK, WIFI], ON_A_STAND)


def test_between_two_the_profile_must_choose(find):
    interfaces = [("wlan0", "192.0.2.77/24"), ("eth0", "192.0.2.20/24")]
    with pytest.raises(NoInterfaceError, match="eth0 and wlan0 are both"):
        find(interfaces, ON_A_STAND)
    choice = ("port = 9998", 'port = 9998\nbind_address = "192.0.2.20"')
    assert find(interfaces, [*ON_A_STAND, choice]).name == "eth0"


def test_a_heartbeat_address_off_the_subnet_is_never_used(find):
    with pytest.raises(NoInterfaceError, match="is not on the boards' subnet"):
        find([LOOPBACK, ("eth0", "192.0.2.20/24")], [("127.255.255.255", "192.0.2.255")])


def test_loopback_boards_get_no_broadcast_to_everyone(find):
    assert find([LOOPBACK, WIFI], [("127.255.255.255", "255.255.255.255")]).broadcast_ip == "127.255.255.255"
