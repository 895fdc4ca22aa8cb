"""The back ends that `hardware_type` names. Launch files import this, so it loads nothing."""

from typing import NamedTuple

from ulna_core import ConfigError, RobotConfig
from ulna_core.errors import unknown


class Backend(NamedTuple):
    """Three classes, each as `module:Class`."""

    hardware: str
    """A `Hardware`, built as `Class(robot, port=, calibration=, wait=)`."""
    emulator: str
    """An `Emulator`, built as `Class(robot, calibration=)`."""
    tools: str
    """The `Tools` that diagnose, calibrate, check and measure it."""


_ARM_TOOLS = "ulna_hardware.tools.arm_tools:ArmTools"
BACKENDS = {
    "ouro_arm": Backend(
        "ulna_hardware.ouro.arm:OuroArm",
        "ulna_hardware.ouro.emulation.arm:OuroArmEmulator",
        _ARM_TOOLS,
    ),
    "feetech": Backend(
        "ulna_hardware.feetech.arm:FeetechArm",
        "ulna_hardware.feetech.emulator:BusEmulator",
        _ARM_TOOLS,
    ),
    "ouro": Backend(
        "ulna_hardware.ouro.robot:OuroRobot",
        "ulna_hardware.ouro.emulation.robot:OuroRobotEmulator",
        "ulna_hardware.ouro.tools.robot_tools:OuroTools",
    ),
}
DEFAULT = "ouro_arm"


def find_backend(name: str) -> Backend:
    if name not in BACKENDS:
        raise ConfigError(unknown("hardware type", name, BACKENDS))
    return BACKENDS[name]


def usual_type(robot: RobotConfig) -> str:
    """The back end to use when none is named."""
    return robot.settings.section("hardware").text("type", DEFAULT)
