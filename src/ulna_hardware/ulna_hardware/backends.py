"""The back ends that `hardware_type` names. Launch files import this, so it loads no driver.

A package adds one with an entry point in the group `ulna.backends`.
"""

import pkgutil
from typing import NamedTuple

from ulna_core import ConfigError, RobotConfig, plugins
from ulna_core.errors import one_line, unknown
from ulna_core.schema import OpenSection, Text


class Backend(NamedTuple):
    """Three classes, each as `module:Class`. Only the first is needed to drive a robot."""

    hardware: str
    """A `Hardware`, built as `Class(robot, port=, calibration=, wait=)`."""
    emulator: str = ""
    """An `Emulator`, built as `Class(robot, calibration=)`."""
    tools: str = ""
    """The `Tools` that diagnose, calibrate, check and measure it."""


_ARM_TOOLS = "ulna_hardware.tools.arm_tools:ArmTools"
OURO_ARM = Backend(
    "ulna_hardware.ouro.arm:OuroArm", "ulna_hardware.ouro.emulation.arm:OuroArmEmulator", _ARM_TOOLS
)
FEETECH = Backend(
    "ulna_hardware.feetech.arm:FeetechArm", "ulna_hardware.feetech.emulator:BusEmulator", _ARM_TOOLS
)
OURO = Backend(
    "ulna_hardware.ouro.robot:OuroRobot",
    "ulna_hardware.ouro.emulation.robot:OuroRobotEmulator",
    "ulna_hardware.ouro.tools.robot_tools:OuroTools",
)
DEFAULT = "ouro_arm"


class _HardwareType(OpenSection):
    type: Text = DEFAULT


def backend_names() -> list[str]:
    """Return the names of the installed back ends."""
    return sorted(plugins.registered(plugins.BACKENDS))


def find_backend(name: str) -> Backend:
    """Return the back end of that name, or of a `Hardware` class given as `file.py:Class`."""
    if ":" in name:
        return Backend(name)
    if name not in backend_names():
        raise ConfigError(unknown("hardware type", name, backend_names()))
    spec = plugins.find(plugins.BACKENDS, name)
    try:
        found = pkgutil.resolve_name(spec)
    except Exception as error:
        raise ConfigError(f"cannot load the back end {name} ({spec}): {one_line(error)}") from None
    return found if isinstance(found, Backend) else Backend(spec)


def usual_type(robot: RobotConfig) -> str:
    """Return the back end to use when none is named."""
    return robot.section("hardware", _HardwareType).type
