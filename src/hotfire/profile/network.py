"""Addresses, ports and intervals, and whether the heartbeat suits the boards."""

from collections.abc import Collection
from ipaddress import IPv4Address, IPv4Network

from hotfire.profile import schema
from hotfire.profile.config import Table
from hotfire.profile.findings import listing, show
from hotfire.profile.model import Board, Network, TimeSync
from hotfire.profile.names import fold
from hotfire.profile.rates import chunks_per_packet, packet_period_ms

_MIN_HEARTBEAT_MS = 100
_MIN_CONFIG_MS = 500
# Boards give up on the server after 5 s. This leaves room for one lost heartbeat, or a restart of the core.
_MAX_HEARTBEAT_MS = 2000
_USUAL_HEARTBEAT_MS = 1000
# The slowest boards fall behind at any interval, so only a needlessly short one is worth a warning.
_BRISK_HEARTBEAT_MS = 500


def read_network(root: Table, boards: Collection[Board]) -> Network:
    network = root.child("network").read(schema.NetworkKeys)
    actuators = root.child("actuator_service").read(schema.ActuatorServiceKeys)
    sequencer = root.child("sequencer").read(schema.SequencerKeys)
    database = root.child("database").read(schema.DatabaseKeys)
    # Nothing uses this one, but it is live in a Diablo profile, and a wrong port is a broken file.
    root.child("logs").read(schema.LogsKeys)
    config_table = root.child("config_broadcast_service")
    config_ms = _at_least(
        config_table, config_table.read(schema.ConfigBroadcastKeys).interval_ms, _MIN_CONFIG_MS
    )

    table, beat = _heartbeat(root)
    result = Network(
        bind_ip=network.bind_ip,
        sensor_port=network.sensor_port,
        source_ip=actuators.bind_address,
        valve_port=network.actuator_cmd_port,
        broadcast_ip=beat.broadcast_ip,
        broadcast_port=beat.broadcast_port or 5005,
        command_port=actuators.port,
        elodin_port=database.port,
        heartbeat_ms=_at_least(table, beat.interval_ms, _MIN_HEARTBEAT_MS),
        config_ms=config_ms,
        command_deadline_ms=sequencer.command_deadline_ms,
        wedge_threshold_ms=sequencer.wedge_threshold_ms,
    )
    _check_too_slow(table, result, boards)
    _check_too_fast(table, result, boards)
    _check_reach(table, result, boards)
    return result


def read_time_sync(root: Table) -> TimeSync:
    keys = root.child("time_sync").read(schema.TimeSyncKeys)
    return TimeSync(
        use_board_clock=fold(keys.mode) != "arrival",
        window_s=keys.window_seconds,
        max_plausible_gap_s=keys.max_plausible_gap_s,
        max_batch_age_s=keys.max_batch_age_s,
        resync_threshold_ms=keys.resync_threshold_ms,
    )


def read_peers(root: Table) -> dict[str, str]:
    table = root.child("peers")
    peers: dict[str, str] = table.entries(schema.Name)
    for address in peers:
        try:
            IPv4Address(address)
        except ValueError:
            fix = 'Write one address and its name, as in `"127.0.0.1" = "bench scripts"`.'
            root.report.error(table.at(address), f"The peer {show(address)} is not an IPv4 address.", fix)
    return peers


def _heartbeat(root: Table) -> tuple[Table, schema.HeartbeatKeys]:
    """Diablo has two senders of heartbeats. This is the one that the profile uses, with its address."""
    bridge_table, service_table = root.child("server_heartbeat"), root.child("heartbeat_service")
    bridge, service = bridge_table.read(schema.HeartbeatKeys), service_table.read(schema.HeartbeatKeys)
    if not service.enabled:
        bridge.broadcast_ip = bridge.broadcast_ip or "255.255.255.255"
        return bridge_table, bridge
    service.broadcast_ip = service.broadcast_ip or bridge.broadcast_ip or "192.168.2.255"
    service.broadcast_port = service.broadcast_port or bridge.broadcast_port
    for key in ("broadcast_ip", "broadcast_port"):
        used = getattr(service, key)
        if getattr(bridge, key) not in (used, "", None):
            message = f"Aborts are broadcast where heartbeats are, and [heartbeat_service] says {show(used)}."
            root.report.warn(bridge_table.at(key), message, bridge_table.setting(key, used))
    return service_table, service


def _at_least(table: Table, interval_ms: int, floor_ms: int) -> int:
    if interval_ms < floor_ms:
        message = f"The shortest interval that boards can keep up with is {floor_ms} ms, so that is used."
        table.report.warn(table.at("interval_ms"), message, table.setting("interval_ms", floor_ms))
    return max(interval_ms, floor_ms)


def _check_too_slow(table: Table, network: Network, boards: Collection[Board]) -> None:
    if network.heartbeat_ms <= _MAX_HEARTBEAT_MS:
        return
    place, fix = table.at("interval_ms"), table.setting("interval_ms", _USUAL_HEARTBEAT_MS)
    start = f"A heartbeat every {network.heartbeat_ms} ms is too near the 5 s of silence after which"
    if any(board.type == "BALL_VALVE" for board in boards):
        table.report.error(place, f"{start} ball valves open by themselves.", fix)
    elif any(board.has_valves for board in boards):
        table.report.warn(place, f"{start} some actuator firmware starts an abort of its own.", fix)


def _check_too_fast(table: Table, network: Network, boards: Collection[Board]) -> None:
    """A sensor board reads one datagram per scan."""
    datagrams_per_ms = 1 / network.heartbeat_ms + 1 / network.config_ms
    flooded = [b.key for b in boards if datagrams_per_ms * packet_period_ms(b) > chunks_per_packet(b)]
    if flooded and network.heartbeat_ms < _BRISK_HEARTBEAT_MS:
        table.report.warn(
            table.at("interval_ms"),
            f"A heartbeat every {network.heartbeat_ms} ms is more than {listing(flooded)} can read, "
            "so configs, and readings after a self-test, may come tens of seconds late.",
            table.setting("interval_ms", _USUAL_HEARTBEAT_MS),
        )


def _check_reach(table: Table, network: Network, boards: Collection[Board]) -> None:
    target = IPv4Address(network.broadcast_ip)
    for board in boards:
        subnets = (IPv4Network((board.ip, bits), strict=False) for bits in range(33))
        if not target.is_loopback and all(subnet.broadcast_address != target for subnet in subnets):
            usual = IPv4Network((board.ip, 24), strict=False).broadcast_address
            message = f"Heartbeats sent to {target} do not reach the board {show(board.key)} at {board.ip}."
            table.report.warn(table.at("broadcast_ip"), message, table.setting("broadcast_ip", str(usual)))
            return
