"""[controller] and [thrust_control]: the thrust controller's settings. Unfit ones lock the burn."""

from dataclasses import dataclass

from hotfire.profile.channels import Channels
from hotfire.profile.config import Table
from hotfire.profile.controller_engine import Engine, Side
from hotfire.profile.controller_files import read_curve, read_policy
from hotfire.profile.controller_keys import SENSOR_UNITS, ControllerKeys, SensorKeys, ThrustControlKeys
from hotfire.profile.controller_reach import check_reach
from hotfire.profile.controller_routes import NoEngineError, Places, find_engine
from hotfire.profile.controller_settings import Altitude, Control, Duties, Feed, Goal, Pressures, Thrust
from hotfire.profile.findings import LockError, Place, listing, show
from hotfire.profile.folder import Folder
from hotfire.profile.model import PressFeed, Profile, Pulsing
from hotfire.profile.plumbing import CHAMBER, FILE, Plumbing
from hotfire.profile.pressure import AMBIENT_PA, absolute_pa
from hotfire.profile.publishers import published_as
from hotfire.profile.schema import ControllerServiceKeys
from hotfire.profile.states import Draft
from hotfire.profile.valves import ValveEntry, Valves
from hotfire.wire.elodin.diablo import ALTITUDE, VERTICAL_SPEED

_STALE_MS = 1000


@dataclass(frozen=True)
class Stand:
    """What has been read before the controller."""

    profile: Profile  # without its states
    plumbing: Plumbing | None
    valves: Valves
    channels: Channels
    burn: Draft | None


def read_controller(root: Table, folder: Folder, stand: Stand) -> tuple[Control | None, Pulsing | None]:
    reader = _Reader(root, folder, stand)
    pulsed = sorted((e for e in stand.valves.entries.values() if e.pwm_role), key=lambda e: e.pwm_role)
    service = root.child("controller_service")
    if not pulsed or stand.burn is None or service.read(ControllerServiceKeys).sequencer_owns_valves:
        return None, None
    keys = reader.table.read(ControllerKeys)
    if root.report.error_count or stand.burn.hold is None:
        return None, None  # it cannot burn, and has been told why
    try:
        if stand.plumbing is None:
            names = listing(entry.valve.name for entry in pulsed)
            fix = f"Describe the engine in {FILE}. Or let the state table drive them: "
            raise LockError(
                service.at("sequencer_owns_valves"),
                f"{names} are left to the thrust controller, which needs a {FILE}.",
                fix + service.setting("sequencer_owns_valves", True),
            )
        control = reader.read(keys, pulsed, stand.plumbing, stand.burn)
        check_reach(control, reader.table, stand.burn.hold.max_ms / 1000)
    except LockError as error:
        stand.burn.lock(*error.args)
        return None, None
    return control, reader.pulsing(control)


class _Reader:
    def __init__(self, root: Table, folder: Folder, stand: Stand) -> None:
        self.table, self._folder, self._stand = root.child("controller"), folder, stand
        self._placed = stand.plumbing.sensors if stand.plumbing else {}
        self._ours = root.child("thrust_control")
        self._keys = self._ours.read(ThrustControlKeys)
        self._sensors = self._ours.child("sensors")
        written = self._sensors.read(SensorKeys).model_dump(exclude_none=True)
        self._chosen = {role: self._channel(role, name) if name else None for role, name in written.items()}

    def read(
        self, keys: ControllerKeys, pulsed: list[ValveEntry], plumbing: Plumbing, burn: Draft
    ) -> Control:
        gate = burn.hold.gate if burn.hold else None
        for entry in pulsed:
            _check_valve(entry, gate)
        names = [entry.valve.name for entry in pulsed]
        engine, places = _engine(plumbing, names, burn)
        fuel, ox = map(self._feed, ("fuel", "ox"), names, engine.sides, places)
        self._check_places(places)
        if fuel.tank == ox.tank:
            message = f"{show(fuel.tank)} cannot be the pressure of both tanks."
            raise LockError(self._sensors.at("ox_tank"), message, self._choose("ox_tank"))
        on_chamber = [name for name in self._at(CHAMBER) if name not in self._chosen.values()]
        found = [self._sensor("chamber", on_chamber)]
        found.append(self._sensor("chamber_2", [name for name in on_chamber if found[0] not in (None, name)]))
        chambers = tuple(filter(None, found))
        goal = self._goal(keys)
        inputs = [fuel.tank, ox.tank, *chambers[:1], fuel.supply, ox.supply]
        if isinstance(goal, Altitude):
            inputs += [goal.altitude, goal.vertical_speed, goal.tilt]
        tracks_thrust = isinstance(goal, Thrust | Altitude)
        if tracks_thrust and not chambers:
            message = "The thrust controller has no chamber pressure, so it cannot see an error in thrust."
            self.table.report.warn(self._sensors.at("chamber"), message, self._choose("chamber"))
        return Control(
            engine=engine,
            feeds=(fuel, ox),
            chambers=chambers,
            stale_ms={name: self._input(name) for name in inputs if name},
            goal=goal,
            policy=read_policy(self.table, self._folder) if keys.lut_path and tracks_thrust else None,
            period_ms=round(1000 / keys.pwm_frequency_hz),
            gate_ms=burn.delay_ms(gate),
            dwell_ms=self._keys.dwell_ms,
            min_supply_pa=keys.P_copv_min_pa + AMBIENT_PA if keys.P_copv_min_pa else 0,
            min_stiffness=self._keys.min_injector_stiffness,
            flow_margin=self._keys.flow_margin,
        )

    def pulsing(self, control: Control) -> Pulsing:
        fuel, ox = (PressFeed(valve=f.valve, tank=f.tank, meop_psi=self._meop(f.tank)) for f in control.feeds)
        inputs = tuple(control.stale_ms)
        return Pulsing(
            feeds=(fuel, ox), period_ms=control.period_ms, inputs=inputs, on_fault=self._keys.on_fault
        )

    def _goal(self, keys: ControllerKeys) -> Goal:
        if keys.fallback_fuel_duty_cycle or keys.fallback_ox_duty_cycle:
            return Duties(((keys.fallback_fuel_duty_cycle, keys.fallback_ox_duty_cycle),))
        if keys.duty_sweep_enabled:
            if not keys.duty_sweep_steps:
                fix = self.table.setting("duty_sweep_steps", [[0.1, 0.1], [0.2, 0.2]])
                raise LockError(self.table.at("duty_sweep_enabled"), "the duty sweep has no steps.", fix)
            return Duties(tuple((f, o) for f, o in keys.duty_sweep_steps), keys.duty_sweep_step_duration_sec)
        if keys.command_type == "PRESSURE_TARGET":
            return Pressures((absolute_pa(keys.pressure_fuel_target), absolute_pa(keys.pressure_ox_target)))
        ratio = self._needed("mixture_ratio", "the oxidiser's flow over the fuel's")
        if keys.command_type == "ALTITUDE_GOAL":
            return Altitude(
                goal_m=keys.altitude_goal,
                mixture_ratio=ratio,
                mass_kg=self._needed("vehicle_mass_kg", "the vehicle's mass at lift-off"),
                cutoff_margin_m=self._keys.cutoff_margin_m,
                altitude=self._only_sensor("altitude", published_as(self._stand.channels, ALTITUDE)),
                vertical_speed=self._only_sensor(
                    "vertical_speed", published_as(self._stand.channels, VERTICAL_SPEED)
                ),
                tilt=self._chosen.get("tilt"),
            )
        if keys.thrust_curve_path:
            return Thrust(read_curve(self.table, self._folder), ratio)
        if not keys.thrust_desired:
            fix = "Set `thrust_desired` in [controller] to a number of newtons."
            raise LockError(self.table.at("thrust_desired"), "the thrust controller has no target.", fix)
        return Thrust(((0, keys.thrust_desired),), ratio)

    def _needed(self, key: str, meaning: str) -> float:
        value: float | None = getattr(self._keys, key)
        if value is None:
            place = self._ours.at() if self._ours.data else self.table.at()
            fix = f"Set `{key}` in [thrust_control] to {meaning}."
            raise LockError(place, f"the thrust controller has no `{key}`.", fix)
        return value

    def _feed(self, prefix: str, valve: str, side: Side, places: Places) -> Feed:
        tank = self._only_sensor(f"{prefix}_tank", self._at(places.tank))
        load_kg = getattr(self._keys, key := f"{prefix}_load_kg") or side.full_kg
        if load_kg > side.full_kg:
            message = f"{show(places.tank)} cannot hold {load_kg:g} kg."
            raise LockError(self._ours.at(key), message, f"Lower it, or raise `full_kg` in {FILE}.")
        empty_kg, scales = getattr(self._keys, f"{prefix}_empty_kg"), self._at(places.tank, "kg")
        return Feed(
            valve=valve,
            meop_pa=absolute_pa(self._meop(tank)),
            load_kg=load_kg,
            tank=tank,
            injector=self._sensor(f"{prefix}_injector", self._at(places.injector)),
            supply=self._sensor("bottle", self._at(places.supply)),
            regulator=self._sensor("regulator", self._at(places.regulator)),
            scale=None if empty_kg is None else self._only_sensor(f"{prefix}_scale", scales),
            empty_kg=empty_kg or 0,
        )

    def _check_places(self, sides: list[Places]) -> None:
        """The safety filter would guard a tank by a pressure that is not its own."""
        wanted = [("chamber", CHAMBER), ("chamber_2", CHAMBER)]
        for prefix, places in zip(("fuel", "ox"), sides, strict=True):
            wanted += [
                (f"{prefix}_tank", places.tank),
                (f"{prefix}_scale", places.tank),
                ("bottle", places.supply),
            ]
            wanted += [(f"{prefix}_injector", places.injector)] if places.injector else []
        for role, place in wanted:
            name = self._chosen.get(role) or ""
            if (at := self._placed.get(name, place)) != place:
                message = f"`{role}` must measure {show(place)}, and {FILE} has {show(name)} at {show(at)}."
                fix = f"Remove this line, choose a sensor that is there, or mend [sensors] in {FILE}."
                raise LockError(self._sensors.at(role), message, fix)

    def _meop(self, tank: str) -> float:
        limits = self._stand.profile.limits.get(tank)
        if limits is None or not limits.meop or limits.meop < 0:
            fix = f"Add a table [pressure_limits.{show(tank)}] with its MEOP, in psi."
            raise LockError(self.table.at(), f"{show(tank)} is fed by pulses, and has no MEOP.", fix)
        return limits.meop

    def _at(self, place: str | None, unit: str = "psi") -> list[str]:
        channels = self._stand.profile.channels
        return [name for name, at in self._placed.items() if at == place and channels[name].unit == unit]

    def _sensor(self, role: str, placed: list[str]) -> str | None:
        return self._chosen.get(role, placed[0] if placed else None)

    def _only_sensor(self, role: str, placed: list[str]) -> str:
        name = self._sensor(role, placed if len(placed) == 1 else [])
        if name is None:
            problem = f"must choose among {listing(placed)}" if placed[1:] else "has no sensor"
            place = self._sensors.at(role) if self._ours.data else self.table.at()
            raise LockError(place, f"the thrust controller {problem} for `{role}`.", self._choose(role))
        return name

    def _choose(self, role: str) -> str:
        return f"Set `{role}` in [thrust_control.sensors] to a channel in {SENSOR_UNITS[role]}."

    def _channel(self, role: str, written: str) -> str | None:
        place, channels = self._sensors.at(role), self._stand.channels
        channel = channels.find(written, place)
        if channel is None:
            problem, fix = channels.why_not(written)
            self.table.report.error(place, f"{problem}.", fix)
        elif channel.unit != SENSOR_UNITS[role]:
            self.table.report.error(place, f"{show(written)} is in {channel.unit}.", self._choose(role))
        return channel.name if channel else None

    def _input(self, name: str) -> int:
        """Returns how old its last reading may be."""
        for sensor, problem, fix in self._stand.channels.why_blind(name):
            self.table.report.warn(
                self.table.at(), f"{problem}, and no burn can start without it.", fix, sensor
            )
        profile = self._stand.profile
        board = profile.boards.get(profile.channels[name].board)
        return (board and board.stale_ms) or _STALE_MS


def _engine(plumbing: Plumbing, valves: list[str], burn: Draft) -> tuple[Engine, list[Places]]:
    try:
        return find_engine(plumbing, valves, burn.moves)
    except NoEngineError as error:
        message = f"the thrust controller finds no engine in this file: {error}."
        raise LockError(Place(FILE), message, error.fix) from None


def _check_valve(entry: ValveEntry, gate: str | None) -> None:
    valve = entry.valve
    faults = {
        "is normally open, so it would open when a pulse expires": valve.normally_open,
        "is a ball valve, which cannot be pulsed": valve.is_ball,
        "is on a disabled board": entry.board.board is None,
        "is the burn's gate, which cannot be pulsed": valve.name == gate,
    }
    if fault := next((fault for fault, applies in faults.items() if applies), None):
        fix = f'Give "{entry.pwm_role}" to a normally-closed press solenoid, or remove both PWM roles.'
        raise LockError(entry.place, f"{show(valve.name)} {fault}.", fix)
