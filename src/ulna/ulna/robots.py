"""The three ways to a `Robot`. Pinocchio and MuJoCo are imported only by those that need them."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from ulna_bringup.description import Kind, NodeSpec
from ulna_bringup.plan import Plan, make_plan
from ulna_client import Robot
from ulna_core import ConfigError, Controller, RobotConfig, load_robot
from ulna_core.cameras import camera_names
from ulna_core.scene_file import load_scene, scene_argument


def simulate(robot: str | PathLike[str] = "so101", **arguments: Any) -> Robot:
    """Return a simulated robot in this process, enabled and at home.

    Time passes only while the script waits, in `sleep`, `wait_until` and their like. So a run is
    as fast as the computer allows, and repeats bit for bit.

    Args:
        robot: A built-in robot's name, or the path of a robot file.
        **arguments: Those of `ulna sim`, such as `scene`, `plant`, `seed` and `record`.
            `controller` may also be a `Controller` class.

    Raises:
        ConfigError: An argument or a file cannot be used.
    """
    from ulna_bringup.local.stepped import SteppedLaunch, SteppedTransport

    if "speed" in arguments:
        raise ConfigError("a stepped run has no speed: it is as fast as the computer allows")
    plan, controller = _plan("sim", arguments | {"robot": robot})
    if arguments.get("cameras") is None:
        cameras = _cameras_on_demand(plan, load_robot(str(robot)), arguments)
        plan = replace(plan, nodes=[*plan.nodes, *cameras])
    launch = SteppedLaunch(plan, controller)
    launch.start()
    _show(launch.notes)
    return Robot.over(SteppedTransport(launch))


def open_hardware(hardware_type: str | None = None, **arguments: Any) -> Robot:
    """Return a real or emulated robot, whose control loop runs in a thread of this process.

    It gives state only, until `enable`. Closing it parks and releases it, as does Python's exit.

    Args:
        hardware_type: A back end such as `feetech`, or `file.py:Class`. By default the robot's.
        **arguments: Those of `ulna hardware`, such as `robot`, `usb_port`, `emulate` and `enable`.

    Raises:
        ConfigError: An argument or a file cannot be used.
        HardwareError: The robot is missing, silent or unfit to move.
    """
    from ulna_bringup.local.real_time import RealTimeLaunch
    from ulna_bringup.local.transport import DirectTransport

    launch = RealTimeLaunch(*_plan("hardware", arguments | {"hardware_type": hardware_type}))
    launch.start()
    _show(launch.notes)
    return Robot.over(DirectTransport(launch, owner=True))


def connect(url: str | None = None, **options: Any) -> Robot:
    """Return the robots of a running launch, through its gateway.

    Args:
        url: By default $ULNA_URL, and else this machine's gateway.
        **options: Those of `Robot`: `rate`, `token`, `timeout`, `wait` and `local`.

    Raises:
        Disconnected: No gateway answers there.
    """
    return Robot(url, **options)


def _plan(kind: Kind, arguments: dict[str, Any]) -> tuple[Plan, type[Controller] | None]:
    """A script gets a gateway only if it names a `port`, so that many can run side by side."""
    controller = None
    if isinstance(arguments.get("controller"), type):
        controller = arguments.pop("controller")
        if not issubclass(controller, Controller):
            raise ConfigError(f"{controller.__name__} must be a subclass of ulna.Controller")
    given = {name: _text(value) for name, value in arguments.items() if value is not None}
    if given.get("ros") == "true":
        raise ConfigError("a script's own robot runs without ROS; connect to `ulna sim` instead")
    plan = make_plan(kind, given)
    if not given.keys() & {"port", "host", "public_url"}:
        plan = replace(plan, nodes=[spec for spec in plan.nodes if spec.executable != "gateway"])
    return plan, controller


def _text(value: object) -> str:
    """A keyword's value, as it would be typed after `:=`."""
    if isinstance(value, Mapping):
        return ",".join(f"{key}={item}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _cameras_on_demand(plan: Plan, robot: RobotConfig, arguments: dict[str, Any]) -> list[NodeSpec]:
    scene = arguments.get("scene") or "empty"
    if not camera_names(load_scene(scene, robot).with_cameras(robot)):
        return []
    parameters = {"robot": str(robot.path), "scene": scene_argument(scene), "on_demand": True}
    parameters["image_size"] = _text(arguments.get("image_size") or "")
    namespaces = (s.namespace for s in plan.nodes if s.executable == "controller_manager")
    return [NodeSpec("ulna_sim", "sim_cameras", name, parameters) for name in namespaces]


def _show(notes: list[str]) -> None:
    for note in notes:
        print(note, flush=True)
