"""`hotfire deploy`: the files that make this computer a stand's server, and how to install them."""

import os
import pwd
import re
import shlex
import socket
import sys
import sysconfig
from pathlib import Path
from typing import Annotated

import typer

from hotfire.calibration.store import Store
from hotfire.cli.check import load_or_fail
from hotfire.cli.common import DEFAULT_DATA, DataOption, ProfileArgument, fail
from hotfire.cli.printing import warn
from hotfire.cli.serve import CONSOLE_PORT, HostOption, PortOption
from hotfire.cli.tls import CertificateOption, KeyOption, tls_files
from hotfire.deploy.reservations import read_reservations
from hotfire.deploy.system import DHCP_UNIT, SERVER_UNIT, DeployError, Service, dhcp_files, server_files
from hotfire.profile.findings import listing
from hotfire.profile.model import Profile
from hotfire.services.board_link import LOOPBACK
from hotfire.services.interface import ANY, NoInterfaceError, find_interface, machine_addresses

_INTERFACE = re.compile(r"[\w.-]{1,15}", re.ASCII)  # dnsmasq reads a comma or a star as several
_FIRST_OPEN_PORT = 1024


def command(
    folder: ProfileArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write the files to.")
    ] = Path("hotfire-deploy"),
    interface: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The boards' interface, if it is not on their subnet now."),
    ] = None,
    data: DataOption = DEFAULT_DATA,
    host: HostOption = LOOPBACK,
    port: PortOption = CONSOLE_PORT,
    certificate: CertificateOption = None,
    key: KeyOption = None,
) -> None:
    """Write a systemd service, DHCP reservations and system settings to a folder. It installs nothing."""
    if port < _FIRST_OPEN_PORT:
        fail(f"a service needs a fixed --port of {_FIRST_OPEN_PORT} or above; only root may open lower ones")
    _, profile = load_or_fail(folder, Store.of(data, simulated=False))
    stand = [str(folder.absolute()), "--data", str(data.absolute()), "--port", str(port)]
    arguments = [*stand, f"--host={host}"]
    tls = tls_files(certificate, key)
    # Not resolved, since renewing a certificate often moves a link.
    arguments += [
        f"--tls-{name}={path.absolute()}" for name, path in (("cert", certificate), ("key", key)) if path
    ]
    service = Service(pwd.getpwuid(os.getuid()).pw_name, sys.executable, arguments)
    try:
        files = server_files(service) | _dhcp(folder, profile, interface)
        for path, text in files.items():
            (copy := output / path.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(text)
    except DeployError as error:
        fail(*str(error).splitlines())
    except OSError as error:
        fail(f"cannot write {error.filename or output}: {error.strerror}")
    if os.getuid() == 0:
        warn(["the service will run as root; run `hotfire deploy` as the account that the crew signs in to"])
    if host not in (LOOPBACK, ANY):
        warn([f"the server cannot start while this computer lacks {host}; --host {ANY} needs no address"])
    if host != LOOPBACK and not tls:
        warn(["without --tls-cert, passwords and commands cross the network unencrypted"])
    typer.echo(_steps(output.absolute(), list(files), service.user, data.absolute(), stand))


def _dhcp(folder: Path, profile: Profile, interface: str | None) -> dict[str, str]:
    reservations = read_reservations(folder)
    if reservations.errors:
        raise DeployError("\n".join(["no DHCP reservations can be made", *map(str, reservations.errors)]))
    if keys := reservations.without_mac:
        warn([f"with no `mac`, these boards get no address unless their firmware fixes one: {listing(keys)}"])
    if not reservations.made:
        warn(["no board on a network has a `mac`, so no DHCP files are written"])
        return {}
    try:
        interface = interface or find_interface(profile, machine_addresses()).name
    except NoInterfaceError as error:
        raise DeployError(f"{error}; name the boards' interface with --interface") from None
    if not _INTERFACE.fullmatch(interface):
        raise DeployError(f"{interface!r} is not the name of one interface; `ip link` lists them")
    if interface not in (names := [name for _, name in socket.if_nameindex()]):
        warn(
            [f"no board gets an address until there is an interface {interface}; there are {listing(names)}"]
        )
    return dhcp_files(reservations.made, interface)


def _steps(output: Path, paths: list[str], user: str, data: Path, stand: list[str]) -> str:
    units = [unit for unit in (DHCP_UNIT, SERVER_UNIT) if any(path.endswith(unit) for path in paths)]
    program = Path(sysconfig.get_path("scripts"), "hotfire")
    steps = {
        "Read the files, and put them in place:": [
            *(["sudo apt-get install dnsmasq-base"] if DHCP_UNIT in units else []),
            f"cd {shlex.quote(str(output))}",
            *(f"sudo install -D -m 644 {path.lstrip('/')} {path}" for path in paths),
        ],
        "Put `hotfire` where sudo and a new terminal find it, unless it is there:": [
            f"sudo ln -s {shlex.quote(str(program))} /usr/local/bin/"
        ],
        "Make an account. Until there is one, the journal holds a link that lets its reader command:": [
            f"hotfire user add NAME --role operator --data {shlex.quote(str(data))}"
        ],
        "With the stand vented, restart the computer, which applies the settings and starts the server:": [
            f"sudo systemctl enable {' '.join(units)}",
            "sudo reboot",
        ],
        "Check it, and find the console's address:": [
            shlex.join(["hotfire", "doctor", *stand]),
            f"sudo journalctl -b -u {SERVER_UNIT} --grep Console:",
        ],
        f"With the pad clear, since it moves valves, try an abort, as {user} or from another account:": [
            "hotfire abort",
            "sudo hotfire abort",
        ],
    }
    parts = [
        "\n    ".join([f"{number}. {title}", *commands])
        for number, (title, commands) in enumerate(steps.items(), 1)
    ]
    return "\n\n".join([f"Wrote {len(paths)} files to {output}. Nothing is installed yet.", *parts])
