"""The robots that policies are trained and judged on."""

from contextlib import ExitStack
from os import PathLike
from typing import Any

import ulna
from ulna_client import Robot
from ulna_client.policy.runner import mode_for
from ulna_core import HardwareError, load_robot

HOME_WITHIN, HOMING_TIME = 0.1, 15.0
"""rad, and s."""
SETTLING_TIME = 0.5
"""s"""


def simulate(robot: str | PathLike[str], **arguments: Any) -> Robot:
    """As `ulna.simulate`, but by default on the servo plant, if the robot has servos."""
    plant = "servo" if load_robot(str(robot)).servo else "torque"
    return ulna.simulate(robot, **{"plant": plant} | arguments)


def emulate(robot: str, **arguments: Any) -> Robot:
    """Return a driver on its emulator, in stepped time, enabled and at home as a simulation is.

    `arguments` are those of `ulna hardware`. A tuple stands for a comma-separated list.
    """
    from ulna_learn.stepped_emulation import open_stepped

    given = {
        name: ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
        for name, value in (arguments | {"robot": robot}).items()
        if value is not None
    }
    with ExitStack() as stack:
        opened = stack.enter_context(open_stepped(given))
        opened.enable()
        go_home(opened)
        stack.pop_all()
    return opened


def go_home(robot: Robot) -> None:
    """Bring a real arm to rest at home. Raises `HardwareError` if it does not get there."""
    described = robot.description()
    robot.set_mode(mode_for("reference", described))
    robot.home()
    if not robot.wait_until_reached(described.home, tol=HOME_WITHIN, timeout=HOMING_TIME):
        raise HardwareError(f"the arm did not get home within {HOMING_TIME:g} s")
    robot.sleep(SETTLING_TIME)
