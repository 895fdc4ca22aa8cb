"""What installed packages offer by entry points, so that no package names a higher one."""

from functools import cache
from importlib import metadata

from ulna_core.errors import ConfigError, unknown

SIMULATORS = "ulna.simulators"
"""Subclasses of `Simulator`, for a robot file's `sim.simulator`."""
BACKENDS = "ulna.backends"
"""`Backend` records or subclasses of `Hardware`, for `hardware_type`."""
SERVOS = "ulna.servos"
"""`ServoModel` records, for `servo`."""
WORLDS = "ulna.worlds"
"""The physics behind an emulator."""


@cache
def registered(group: str) -> dict[str, str]:
    """Return a group's entry points as `module:name`, by name. Nothing is imported."""
    return {entry.name: entry.value for entry in metadata.entry_points(group=group)}


def find(group: str, name: str) -> str:
    """Return the `module:name` of an entry point. One given in that form is kept."""
    if ":" in name:
        return name
    if name not in registered(group):
        kind = group.removeprefix("ulna.").removesuffix("s")
        raise ConfigError(f"{unknown(kind, name, sorted(registered(group)))}; is it installed?")
    return registered(group)[name]
