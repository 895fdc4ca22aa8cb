"""Cameras: rendered in a simulation, and read from a device wherever one is named."""

from pathlib import Path

from ulna_bringup.description import Argument, NodeSpec, Setup
from ulna_bringup.parts.hardware import paths_by_namespace
from ulna_core import ConfigError
from ulna_core.cameras import camera_names, load_camera
from ulna_core.errors import unknown
from ulna_core.scene_file import load_scene, scene_argument

ARGUMENTS = (
    Argument("cameras", "false", "true, or a list such as wrist=/dev/video0,overhead=/dev/video2"),
    Argument("image_size", "", "such as 128x96: the size of every simulated camera's pictures"),
)


def nodes(setup: Setup) -> list[NodeSpec]:
    """Return a node for each robot's rendered cameras, and one for each device."""
    robot, specs = {"robot": str(setup.robot.path)}, []
    chosen = chosen_cameras(setup)
    devices = [device.resolve() for device in chosen.values() if device]
    for namespace in setup.namespaces:
        own = {name: device for (owner, name), device in chosen.items() if owner == namespace}
        if rendered := [name for name, device in own.items() if device is None]:
            parameters = robot | {"cameras": ",".join(rendered)}
            scene = load_scene(setup.text("scene"), setup.robot).settings
            if scene.cameras or scene.robots:
                parameters["scene"] = scene_argument(setup.text("scene"))
            if size := setup.text("image_size"):
                parameters["image_size"] = size
            specs.append(NodeSpec("ulna_sim", "sim_cameras", namespace, parameters))
        for name, device in own.items():
            if device is None:
                continue
            if devices.count(device.resolve()) > 1:
                raise ConfigError(
                    f"{device} is named for two cameras; with several robots write "
                    f"cameras:=NAMESPACE/{name}=DEVICE"
                )
            parameters = robot | {"camera": name, "device": str(device)}
            if setup.kind == "hardware":
                record = paths_by_namespace(setup, "calibration")[namespace]
                parameters |= {"arm_calibration": record} if record.endswith(".yaml") else {}
            specs.append(
                NodeSpec(
                    "ulna_hardware", "usb_camera", namespace, parameters, name=f"{name}_camera"
                )
            )
    return specs


def chosen_cameras(setup: Setup) -> dict[tuple[str, str], Path | None]:
    """The device of each (namespace, camera). None is a simulated camera."""
    text, real = setup.text("cameras"), setup.kind == "hardware"
    robot = load_scene(setup.text("scene"), setup.robot).with_cameras(setup.robot)
    renders = not real or setup.flag("emulate")
    if text.lower() in ("", "false"):
        return {}
    entries = [entry.strip() for entry in text.split(",")]
    if text.lower() == "true":
        if not (names := camera_names(robot)):
            raise ConfigError(f"{robot.name} has no cameras: add a `cameras` section to its YAML")
        entries = [n for n in names if not real or load_camera(robot, n).device] or names
    chosen: dict[tuple[str, str], Path | None] = {}
    for entry in entries:
        label, _, given = entry.partition("=")
        owner, _, name = label.rpartition("/")
        if owner and owner not in setup.namespaces:
            raise ConfigError(f"cameras: {unknown('namespace', owner, setup.namespaces)}")
        camera = load_camera(robot, name)
        device = Path(given).expanduser().absolute() if given else camera.device if real else None
        if device is None and not renders:
            raise ConfigError(
                f"the camera {name} has no device: write cameras:={name}=/dev/video0, "
                "or give it a `device` in the robot's YAML"
            )
        for namespace in [owner] if owner else setup.namespaces:
            if (namespace, name) in chosen:
                raise ConfigError(f"cameras: {name} is given twice")
            chosen[namespace, name] = device
    return chosen
