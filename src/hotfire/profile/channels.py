"""A profile's channels by name, and why a name gives none or a blind one."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from hotfire.profile import datasheets
from hotfire.profile.datasheets import is_nominal
from hotfire.profile.findings import Place, show
from hotfire.profile.lookup import Namespace
from hotfire.profile.model import Channel
from hotfire.profile.names import fold


@dataclass
class Channels:
    names: Namespace
    roles: Namespace  # the names that the profile gives, which are the ones to suggest
    by_name: dict[str, Channel] = field(default_factory=dict)
    # By folded role: why a role that is declared gives no channel, and the fix.
    absent: dict[str, tuple[str, str]] = field(default_factory=dict)
    unblind: dict[str, str] = field(default_factory=dict)  # by channel: the fix that lets it be acted on

    @property
    def pressure_roles(self) -> list[str]:
        return [name for name, c in self.by_name.items() if c.unit == "psi" and name != c.entity]

    def find(self, written: str, place: Place) -> Channel | None:
        """By name, else by entity."""
        if name := self.names.find(written, place):
            return self.by_name[name]
        return next((c for c in self.by_name.values() if fold(c.entity) == fold(written)), None)

    def why_not(self, written: str) -> tuple[str, str]:
        """What is wrong with a name that `find` does not find, and the fix."""
        reason, fix = self.absent.get(fold(written)) or ("is no sensor's role", self.roles.hint(written))
        return f"{show(written)} {reason}", fix

    def why_blind(self, name: str) -> Iterator[tuple[str, str, str]]:
        """Each sensor that may keep a channel's readings from being acted on, why, and the fix."""
        channel = self.by_name[name]
        if isinstance(channel.datasheet, datasheets.Thermocouple) and channel.junction is None:
            fix = "Give its board a `cold_junction`."
            yield name, f"{show(name)} is blind, since it has no cold junction", fix
        elif is_nominal(channel.datasheet):
            fix = "Remove its board's `nominal_constants`" + ", or fit it to points" * channel.can_be_fitted
            yield name, f"{show(name)} is blind, since it is read with nominal constants", f"{fix}."
        elif channel.model == "physics":
            for source in channel.sources:
                yield from self.why_blind(source)
        else:
            fix = f"Calibrate it, if that is not done yet. Or rely on its datasheet: {self.unblind[name]}"
            yield name, f"{show(name)} is blind until it has been calibrated", fix
