"""The systemd units and the system's settings, each under the path at which it belongs."""

import os
from dataclasses import dataclass

from hotfire.deploy.reservations import Reservation, dnsmasq_conf
from hotfire.services.dead_man import SILENT_S
from hotfire.services.needs import REALTIME_PRIORITY, RECEIVE_BUFFER_BYTES, SEND_BUFFER_BYTES
from hotfire.services.notify import WATCHDOG_SIGNAL

SERVER_UNIT, DHCP_UNIT = "hotfire.service", "hotfire-dhcp.service"
DHCP_CONF = "/etc/hotfire/dnsmasq.conf"
ENVIRONMENT = "/etc/hotfire/environment"
_HEADER = "# Written by `hotfire deploy`.\n"

_SYSCTL = f"""\
# The most that a socket may ask for. The usual limit holds fewer than 200 of the boards' packets.
net.core.rmem_max = {RECEIVE_BUFFER_BYTES}
net.core.wmem_max = {SEND_BUFFER_BYTES}
"""

_LOGIND = """\
[Login]
# Or the account's last logout deletes the server's shared memory, which stops the stand.
RemoveIPC=no
HandleLidSwitch=ignore
"""

_SLEEP = """\
[Sleep]
# The boards do not sleep with the computer.
AllowSuspend=no
AllowHibernation=no
"""

_NEEDRESTART = """\
# Or an unattended upgrade of a library restarts the server, which aborts the stand and opens ball valves.
$nrconf{override_rc}{qr(^hotfire)} = 0;
"""


class DeployError(Exception):
    """Why the files cannot be made, in words for their user."""


@dataclass(frozen=True)
class Service:
    user: str
    python: str
    arguments: list[str]  # of `hotfire serve`


def server_files(service: Service) -> dict[str, str]:
    return _headed(
        {
            f"/etc/systemd/system/{SERVER_UNIT}": _server_unit(service),
            "/etc/sysctl.d/60-hotfire.conf": _SYSCTL,
            "/etc/security/limits.d/60-hotfire.conf": _limits(service.user),
            "/etc/systemd/logind.conf.d/60-hotfire.conf": _LOGIND,
            "/etc/systemd/sleep.conf.d/60-hotfire.conf": _SLEEP,
            "/etc/needrestart/conf.d/60-hotfire.conf": _NEEDRESTART,
        }
    )


def dhcp_files(reservations: list[Reservation], interface: str) -> dict[str, str]:
    return _headed(
        {
            f"/etc/systemd/system/{DHCP_UNIT}": _dhcp_unit(interface),
            DHCP_CONF: dnsmasq_conf(reservations, interface),
        }
    )


def _headed(files: dict[str, str]) -> dict[str, str]:
    return {path: _HEADER + text for path, text in files.items()}


def _dhcp_unit(interface: str) -> str:
    escaped = interface.replace("-", "\\x2d")
    device = f"sys-subsystem-net-devices-{escaped}.device"
    return f"""\
[Unit]
Description=DHCP for the test stand's boards
# dnsmasq stays bound to an adapter that has been unplugged, so it stops and starts with the adapter.
BindsTo={device}
After=network.target {device}
StartLimitIntervalSec=0

[Service]
ExecStart=/usr/sbin/dnsmasq --keep-in-foreground --pid-file --conf-file={DHCP_CONF}
Restart=always
RestartSec=2

[Install]
WantedBy={device}
"""


def _server_unit(service: Service) -> str:
    if set(service.python) & set("\"'\\"):
        raise DeployError(f"systemd runs no program with a quote or backslash in its path: {service.python}")
    # The colon keeps a dollar sign from being read as a variable.
    words = [f":{service.python}", "-P", "-m", "hotfire", "serve", *service.arguments]
    return f"""\
[Unit]
Description=hotfire test stand server
# So that at shutdown the network stays up until the abort chain has run.
After=network.target
StartLimitIntervalSec=0

[Service]
Type=notify
User={service.user}
ExecStart={" ".join(map(_quoted, words))}
# For the cameras' passwords, which every account could read in this file. It need not exist.
EnvironmentFile=-{ENVIRONMENT}
SyslogIdentifier=hotfire
TimeoutStartSec=180
# A start moves no valve.
Restart=always
RestartSec=2

# Only the supervisor dies of the watchdog's signal. The core then runs the abort chain.
WatchdogSec=20
WatchdogSignal={WATCHDOG_SIGNAL.name}
LimitCORE=0
# "mixed" would kill the core as soon as the supervisor is gone, and a timeout could cut the chain short.
# A process that hangs meanwhile ends itself after {SILENT_S} s.
KillMode=control-group
TimeoutStopSec=infinity
# The supervisor restarts a process that is killed for want of memory.
OOMPolicy=continue
# systemd-oomd would kill them all at once.
ManagedOOMPreference=omit
# The checkpoint is in /dev/shm, and tells the next server what state the stand was left in.
RemoveIPC=no

LimitRTPRIO={REALTIME_PRIORITY}
LimitMEMLOCK=infinity

[Install]
WantedBy=multi-user.target
"""


def _quoted(word: str) -> str:
    """See "Quoting" in systemd.syntax(7). A percent sign would begin a specifier."""
    text = "".join(
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\x{byte:02x}"
        for byte in os.fsencode(word)
    )
    return f'"{text.replace("%", "%%")}"'


def _limits(user: str) -> str:
    return f"""\
# For a server that is started at a terminal. The service has its own.
{user} - rtprio {REALTIME_PRIORITY}
{user} - memlock unlimited
"""
