"""One script for a simulated robot and a real one.

>>> import ulna
>>> with ulna.simulate("so101", scene="cube") as robot:
...     _ = robot.move_tcp((0.25, 0.05, 0.15))
...     robot.wait_for_tcp((0.25, 0.05, 0.15))
True

`simulate`, `open_hardware` and `connect` all give a `Robot`, so the rest of a script is the same.
"""

from importlib.util import find_spec

from ulna.notebook import History, capture, register_display, view
from ulna.robots import connect, open_hardware, simulate
from ulna_client import (
    Answer,
    ClientError,
    Command,
    Description,
    Disconnected,
    Image,
    Overridden,
    Refused,
    Rejected,
    Robot,
    Stale,
    State,
    Status,
    Unanswered,
)
from ulna_core import ConfigError, Controller, HardwareError, JointCommand, Parameter, UlnaError

if find_spec("gymnasium"):
    import gymnasium

    gymnasium.register("ulna/Arm-v0", "ulna_learn.env:ArmEnv")

__all__ = [
    "Answer",
    "ClientError",
    "Command",
    "ConfigError",
    "Controller",
    "Description",
    "Disconnected",
    "HardwareError",
    "History",
    "Image",
    "JointCommand",
    "Overridden",
    "Parameter",
    "Refused",
    "Rejected",
    "Robot",
    "Stale",
    "State",
    "Status",
    "UlnaError",
    "Unanswered",
    "capture",
    "connect",
    "open_hardware",
    "simulate",
    "view",
]

register_display()
