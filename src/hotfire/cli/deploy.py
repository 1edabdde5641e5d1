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
from hotfire.deploy.system import (
    DHCP_UNIT,
    ENVIRONMENT,
    SERVER_UNIT,
    DeployError,
    Service,
    dhcp_files,
    server_files,
)
from hotfire.doctor.network import check_interface, links_down
from hotfire.profile.cameras import SECRET, Cameras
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
    loaded, profile = load_or_fail(folder, Store.of(data, simulated=False))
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
    found = check_interface(profile, machine_addresses(), links_down())
    warn([f"{result.message} {result.fix}" for result in found if result.level != "ok"])
    if os.getuid() == 0:
        warn(["the service will run as root; run `hotfire deploy` as the account that the crew signs in to"])
    if host not in (LOOPBACK, ANY):
        warn([f"the server cannot start while this computer lacks {host}; --host {ANY} needs no address"])
    if host != LOOPBACK and not tls:
        warn(["without --tls-cert, passwords and commands cross the network unencrypted"])
    typer.echo(_steps(output.absolute(), list(files), service.user, data.absolute(), stand, loaded.cameras))


def _dhcp(folder: Path, profile: Profile, interface: str | None) -> dict[str, str]:
    reservations = read_reservations(folder)
    if reservations.errors:
        raise DeployError("\n".join(["no DHCP reservations can be made", *map(str, reservations.errors)]))
    if keys := reservations.without_mac:
        warn([f"with no `mac`, these boards get no address unless their firmware fixes one: {listing(keys)}"])
    if not reservations.made:
        warn(["no board on a network has a `mac`, so no DHCP files are written"])
        return {}
    return dhcp_files(reservations.made, _interface(profile, interface))


def _interface(profile: Profile, named: str | None) -> str:
    try:
        name = find_interface(profile, machine_addresses()).name
    except NoInterfaceError as error:
        if not named:
            raise DeployError(f"{error}; name the boards' interface with --interface") from None
        name = named
    if named and named != name:
        warn([f"DHCP will be served on {named}, but it is {name} that is on the boards' subnet"])
        name = named
    if not _INTERFACE.fullmatch(name):
        raise DeployError(f"{name!r} is not the name of one interface; `ip link` lists them")
    if name not in (names := [each for _, each in socket.if_nameindex()]):
        warn([f"no board gets an address until there is an interface {name}; there are {listing(names)}"])
    return name


def _password_step(cameras: Cameras) -> dict[str, list[str]]:
    """A service has none of a terminal's variables."""
    names = sorted({name for camera in cameras.cameras for name in SECRET.findall(camera.url)})
    title = f"Give the service the cameras' passwords, as a line NAME='password' for {', '.join(names)}:"
    commands = [
        f"sudo mkdir -p {Path(ENVIRONMENT).parent}",
        f"sudo touch {ENVIRONMENT}",
        f"sudo chmod 600 {ENVIRONMENT}",
        f"sudoedit {ENVIRONMENT}",
    ]
    return {title: commands} if names else {}


def _steps(output: Path, paths: list[str], user: str, data: Path, stand: list[str], cameras: Cameras) -> str:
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
        **_password_step(cameras),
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
