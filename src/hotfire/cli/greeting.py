"""What a server prints once it is ready."""

import socket
from pathlib import Path

from hotfire.accounts.book import AccountError
from hotfire.accounts.store import Store
from hotfire.services.board_link import LOOPBACK
from hotfire.services.launch import Server
from hotfire.web.certificate import Certificate


def address_of(host: str, port: int, tls: tuple[str, str] | None) -> str:
    host = LOOPBACK if host == "0.0.0.0" else host
    if tls is None:
        return f"http://{host}:{port}"
    names = [name for name in Certificate.read(tls[0]).names if not name.startswith("*")]
    return f"https://{names[0] if names and host not in names else host}:{port}"


def sign_in_link(address: str, data: Path, token: str) -> str:
    try:
        has_accounts = bool(Store(data).book().accounts)
    except AccountError as error:
        return f"{address}/signin\nNOBODY CAN SIGN IN: {error}"
    return f"{address}/signin" if has_accounts else f"{address}/signin?token={token}"


def _listening(sock: socket.socket, wanted_port: int) -> str:
    host, port = sock.getsockname()
    return f"{host}:{port}" + ("" if port == wanted_port else f" (another program has {wanted_port})")


def greeting(server: Server) -> str:
    launch = server.launch
    host, port = server.sockets.web.getsockname()
    network = launch.profile.network
    simulated = ", SIMULATED" if launch.simulated else ""
    return (
        f"Stand:         {launch.profile.name} ({launch.profile.digest[:8]}){simulated}\n"
        f"Recording to:  {launch.run}\n"
        f"Command port:  {_listening(server.sockets.command_port, network.command_port)}\n"
        f"Elodin port:   {_listening(server.sockets.elodin, network.elodin_port)}\n"
        f"Console:       {sign_in_link(address_of(host, port, launch.tls), Path(launch.data), launch.token)}"
    )
