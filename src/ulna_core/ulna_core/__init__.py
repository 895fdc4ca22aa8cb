"""The robot model, and the contracts that hardware and controllers are written against."""

from ulna_core.controller import (
    Controller,
    JointCommand,
    JointTarget,
    Parameter,
    PoseTarget,
    Target,
)
from ulna_core.errors import CommandRefused, ConfigError, HardwareError, UlnaError
from ulna_core.hardware import Hardware, HardwareState, Simulator
from ulna_core.robot import RobotConfig
from ulna_core.robot_file import load_robot

# The names of earlier releases. `ulna_client` gives them to other things.
Robot, State, Command, Refused = RobotConfig, HardwareState, JointCommand, CommandRefused

__all__ = [
    "Command",
    "CommandRefused",
    "ConfigError",
    "Controller",
    "Hardware",
    "HardwareError",
    "HardwareState",
    "JointCommand",
    "JointTarget",
    "Parameter",
    "PoseTarget",
    "Refused",
    "Robot",
    "RobotConfig",
    "Simulator",
    "State",
    "Target",
    "UlnaError",
    "load_robot",
]
