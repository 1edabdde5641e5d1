"""A profile folder to a Profile and its findings."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from hotfire.profile.abort_pts import read_vented_psi
from hotfire.profile.boards import choose_survivor, read_boards
from hotfire.profile.cameras import Cameras, read_cameras, refuse_passwords
from hotfire.profile.channel_reader import read_channels
from hotfire.profile.checks import Checks, read_checks
from hotfire.profile.computed import add_computed
from hotfire.profile.config import CONFIG, Table, parse_config
from hotfire.profile.controller import Stand, read_controller
from hotfire.profile.controller_settings import Control
from hotfire.profile.crew import read_pad, read_poll
from hotfire.profile.explore import explore
from hotfire.profile.findings import Finding, HopelessError, Place, Report, printable
from hotfire.profile.folder import Folder
from hotfire.profile.gauges import read_gauges, read_groups, read_tabs
from hotfire.profile.lapsed import warn_of_lapsed_settings
from hotfire.profile.locks import settle_abort_state, spread_locks
from hotfire.profile.model import Profile
from hotfire.profile.network import read_network, read_peers, read_time_sync
from hotfire.profile.plumbing import FILE as PLUMBING
from hotfire.profile.plumbing import Plumbing, read_plumbing
from hotfire.profile.plumbing_checks import sealed_tanks
from hotfire.profile.publishers import read_publishers
from hotfire.profile.rates import with_settling
from hotfire.profile.redlines import read_redlines
from hotfire.profile.schema import Root
from hotfire.profile.scripts import add_scripts
from hotfire.profile.stand import read_stand_name
from hotfire.profile.state_tables import StateTables, read_state_tables
from hotfire.profile.states import fill_from_tables, freeze, read_states
from hotfire.profile.timers import add_timers
from hotfire.profile.valves import read_valves


@dataclass(frozen=True)
class Loaded:
    profile: Profile | None  # None when there is any error
    findings: tuple[Finding, ...]  # gravest first
    files: dict[str, bytes]  # the whole profile as it was read, by relative path
    # What the core has no use for.
    plumbing: Plumbing | None = None
    checks: Checks = field(default_factory=Checks)
    cameras: Cameras = field(default_factory=Cameras)
    control: Control | None = None  # set together with the profile's `pulsing`


def load_profile(folder: Path, edits: Mapping[str, bytes | None] | None = None) -> Loaded:
    """Never raises for bad input. `edits` stand in for the folder's files of those names."""
    report = Report()
    source = Folder(folder, report, edits)
    try:
        loaded = _load(folder, source, report)
    except HopelessError:
        loaded = None
    return loaded or Loaded(None, report.findings(), source.files)


def load_sensors(config: bytes) -> Profile | Finding:
    """Only the boards, valves and sensors of a config.toml, or the first error in those.

    That much can be had of a Diablo snapshot too, which has no tables and need not be fit to run a stand.
    """
    report = Report()
    with suppress(HopelessError):
        root = parse_config(config.decode("utf-8-sig", "replace"), report)
        entries = read_boards(root)
        valves = read_valves(root, entries)
        channels = read_channels(root, entries, valves)
        publishers = read_publishers(root, channels, read_peers(root))
        add_computed(root, entries, channels, publishers.values())
        if not report.error_count:
            boards = {entry.board.id: entry.board for entry in entries if entry.board} | publishers
            return Profile(
                name="", digest="", boards=boards, channels=channels.by_name, valves=valves.live, states={},
                boot_state="",
            )  # fmt: skip
    return report.findings()[0]


def _load(path: Path, folder: Folder, report: Report) -> Loaded | None:
    if not folder.has(CONFIG):
        message = f"{path} is not a folder with a {CONFIG} in it."
        raise report.give_up(
            Place(CONFIG), message, "Name a profile's folder, or make one with `hotfire init`."
        )
    text = folder.text(CONFIG)
    if text is None:
        return None
    folder.collect("scripts", ".script")
    folder.collect("scenarios", ".toml")
    refuse_passwords(text, report)
    root = parse_config(text, report)
    profile, tables, stand, control = _read_profile(printable(path.resolve().name), root, folder)
    checks, cameras = read_checks(root, folder, profile, stand.channels, stand.plumbing), read_cameras(root)
    root.refuse_misplaced_keys()
    profile = replace(profile, digest=folder.digest())  # now that every file has been read
    if report.error_count:
        return None
    explore(profile, tables, partial(sealed_tanks, stand.plumbing) if stand.plumbing else None, report)
    return Loaded(profile, report.findings(), folder.files, stand.plumbing, checks, cameras, control)


def _read_plumbing(folder: Folder, profile: Profile, report: Report) -> Plumbing | None:
    text = folder.text(PLUMBING) if folder.has(PLUMBING) else None
    if text is None:
        return None
    plumbing, findings = read_plumbing(text, profile)
    for finding in findings:
        report.add(finding)
    return plumbing


def _read_profile(
    name: str, root: Table, folder: Folder
) -> tuple[Profile, StateTables, Stand, Control | None]:
    """After an error, the result serves only to find more of them."""
    root.read(Root)
    entries = read_boards(root)
    boards = {entry.board.id: entry.board for entry in entries if entry.board}
    network, time_sync, peers = read_network(root, boards.values()), read_time_sync(root), read_peers(root)
    valves = read_valves(root, entries)
    channels = read_channels(root, entries, valves)
    publishers = read_publishers(root, channels, peers)
    boards |= publishers
    add_computed(root, entries, channels, publishers.values())
    vented_psi = read_vented_psi(root, channels, valves.live)
    limits, bars = read_gauges(root, channels)

    states = read_states(root)
    tables = read_state_tables(root, folder, valves.names, states.names)
    fill_from_tables(states, tables, valves)
    add_timers(root, states, tables, valves)
    add_scripts(folder, states, tables, valves, channels)
    profile = Profile(
        name=name,
        digest="",
        stand=read_stand_name(root),
        network=network,
        time_sync=time_sync,
        boards={id_: with_settling(board, network) for id_, board in boards.items()},
        channels=channels.by_name,
        valves=valves.live,
        states={},
        boot_state=states.boot.name,
        survivor=choose_survivor(entries),
        vented_psi=vented_psi,
        limits=limits,
        bars=bars,
        peers=peers,
        groups=read_groups(root, channels),
        tabs=read_tabs(root),
        poll=read_poll(root, states),
        pad=read_pad(root, states, valves),
    )
    # The controller may lock the burn, so the states are settled after it.
    stand = Stand(profile, _read_plumbing(folder, profile, root.report), valves, channels, states.burn)
    control, pulsing = read_controller(root, folder, stand)
    warn_of_lapsed_settings(root, boards.values(), has_controller=control is not None)
    spread_locks(states)
    abort_state = settle_abort_state(root, states, has_valves=bool(valves.live))
    profile = replace(
        profile,
        states=freeze(states),
        abort_state=abort_state,
        redlines=read_redlines(root, states, abort_state, channels, limits),
        pulsing=pulsing,
    )
    return profile, tables, stand, control
