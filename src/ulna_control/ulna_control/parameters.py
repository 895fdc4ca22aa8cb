"""Building a controller manager from the parameters that its host was given."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from ulna_client import Answer, Command
from ulna_client.clock import Clock
from ulna_control.limits.setup import guard_for
from ulna_control.manager import Manager
from ulna_control.user_code import UserCode
from ulna_core import Controller, Hardware, load_robot
from ulna_core.answers import require
from ulna_core.component import Host
from ulna_core.loading import build, load_class
from ulna_core.robot_file import placed


def build_manager(
    host: Host,
    clock: Clock,
    options: Mapping[str, Any] | None = None,
    controller: type[Controller] | None = None,
    **context: Any,
) -> Manager:
    """Return a manager on configured hardware.

    `options` replace the back end's `hardware.*` parameters of the same names, and `controller`
    the parameter that names one. Of `context`, the back end is given what it asks for.
    """
    robot = load_robot(host.setting("robot", "so101", "a robot's name or YAML file"))
    robot = placed(robot, host.setting("place", "", "x y z yaw from the robot file's base_pose"))
    spec = host.setting("hardware_class", robot.simulator, "module:Class")
    custom = host.setting("controller", "", "file.py:Class, run as the mode `custom`")
    budget = host.setting("controller_budget", 0.0, "seconds an update may take; 0: a period")
    floats = host.setting("allow_gravity_comp", False, "offer gravity_comp on real hardware")
    table = host.setting("table", "", "its height in metres, or none; by default the scene's")
    avoids_itself = robot.settings.guard.self_collision
    avoids_itself = host.setting("self_collision", avoids_itself, "keep the arm off itself")
    controller = controller or (load_class(custom, Controller) if custom else None)
    given = {**host.options("hardware"), **(options or {})}
    hardware = build(load_class(spec, Hardware), robot, given, **context)
    hardware.configure()
    try:
        return Manager(
            hardware,
            controller,
            controller_budget=budget,
            allow_gravity_comp=floats,
            clock=clock,
            guard=guard_for(hardware, table, avoids_itself),
        )
    except BaseException:
        hardware.cleanup()
        raise


def declare_controls(host: Host, manager: Manager, execute: Callable[[Command], Answer]) -> None:
    """Declare the mode and the gains, apply them, and have `execute` take their changes."""

    def change(op: str, key: str, value: Any) -> None:
        require(execute(replace(Command(op), **{key: value})))

    on_mode, drive = partial(change, "mode", "name"), manager.drive
    manager.set_mode(host.setting("mode", manager.mode.name, "the control mode", on_mode))
    gains = {
        key: host.setting(key, getattr(drive.gains, key), text, partial(change, "gains", key))
        for key, text in (("natural_frequency", "wn, rad/s"), ("damping_ratio", "zeta"))
    }
    drive.set_gains(replace(drive.gains, **gains))
    _declare_user_parameters(host, manager.user_code)


def _declare_user_parameters(host: Host, code: UserCode) -> None:
    """Each is `custom.NAME`. A reload may add some, and change the values of others."""
    declared: set[str] = set()

    def declare() -> None:
        for name, value, _, low, high, unit in code.parameters:
            if name in declared:
                host.change_setting(f"custom.{name}", value)
            else:
                declared.add(name)
                text = f"{low:g} to {high:g} {unit}".strip()
                code.set(name, host.setting(f"custom.{name}", value, text, partial(code.set, name)))

    code.on_load, code.say = declare, host.say
    declare()
