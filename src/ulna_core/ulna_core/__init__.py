"""The robot model, and the contracts that hardware and controllers are written against."""

from ulna_core.controller import Command, Controller, JointTarget, PoseTarget, Target
from ulna_core.errors import ConfigError, HardwareError, Refused, UlnaError
from ulna_core.hardware import Hardware, Simulator, State
from ulna_core.robot import Robot
from ulna_core.robot_file import load_robot

__all__ = [
    "Command",
    "ConfigError",
    "Controller",
    "Hardware",
    "HardwareError",
    "JointTarget",
    "PoseTarget",
    "Refused",
    "Robot",
    "Simulator",
    "State",
    "Target",
    "UlnaError",
    "load_robot",
]
