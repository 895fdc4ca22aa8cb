"""Fitting a configuration of config/rviz/, which shows one SO-101, to the robots of a launch."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from ulna_core import RobotConfig
from ulna_core.files import read_yaml, write_atomically
from ulna_core.paths import share_dir, user_dir

LAYOUTS = ("sim", "hardware", "teleop")
_SHARED = ("rviz_default_plugins/Grid", "rviz_default_plugins/TF")
_HANDLE = "Interactive Markers Namespace"


@dataclass(frozen=True)
class Offered:
    """What a launch has to show. An Image display subscribes even while it is not ticked."""

    scene: bool = True
    cameras: Sequence[tuple[str, str]] = ()
    """(namespace, name) of each."""
    description_topic: str = "/robot_description"


def fitted_config(
    layout: str, robot: RobotConfig, namespaces: Sequence[str], offered: Offered | None = None
) -> dict[str, Any]:
    """Return a layout in which each robot's displays are a group named for its namespace."""
    offered = offered or Offered()
    config: dict[str, Any] = read_yaml(share_dir() / "config" / "rviz" / f"{layout}.rviz")
    manager = config["Visualization Manager"]
    shared = [display for display in manager["Displays"] if display["Class"] in _SHARED]
    own = [d for d in manager["Displays"] if d not in shared and (robot.tcp or _HANDLE not in d)]
    own = [display for display in own if offered.scene or display["Name"] != "Scene"]
    for display in own:
        if "Description Topic" in display:
            display["Description Topic"]["Value"] = offered.description_topic
    groups = [f"/{namespace or robot.name}1" for namespace in namespaces]
    config["Panels"][0]["Property Tree Widget"] = {"Expanded": groups}
    if len(namespaces) > 1:
        manager["Views"]["Current"] |= {"Distance": 1.0 * len(namespaces), "Yaw": 3.14}
    manager["Displays"] = shared + [
        {
            "Class": "rviz_common/Group",
            "Name": namespace or robot.name,
            "Enabled": True,
            "Displays": [
                _in_namespace(display, namespace)
                for display in (*own, *(_image(n) for at, n in offered.cameras if at == namespace))
            ],
        }
        for namespace in namespaces
    ]
    # Only tf2_msgs can place a base in `world`, so a lone robot does not depend on it.
    base = f"{namespaces[0]}/{robot.base}".lstrip("/")
    manager["Global Options"]["Fixed Frame"] = base if len(namespaces) == 1 else "world"
    return config


def write_config(
    layout: str, robot: RobotConfig, namespaces: Sequence[str], offered: Offered | None = None
) -> Path:
    """Write `fitted_config` to the user's folder, and return its path."""
    name = "-".join(filter(None, (layout, robot.name, *namespaces))).replace("/", "-")
    path = user_dir() / "rviz" / f"{name}.rviz"
    write_atomically(path, yaml.safe_dump(fitted_config(layout, robot, namespaces, offered)))
    return path


def _image(camera: str) -> dict[str, Any]:
    topic = {
        "Value": f"/{camera}_camera/image_raw/compressed",
        "Depth": 5,
        "History Policy": "Keep Last",
        "Reliability Policy": "Reliable",
        "Durability Policy": "Volatile",
    }
    name = f"{camera.capitalize()} camera"
    ticked = {"Enabled": True, "Value": True}
    return {"Class": "rviz_default_plugins/Image", "Name": name, "Topic": topic, **ticked}


def _in_namespace(display: dict[str, Any], namespace: str) -> dict[str, Any]:
    display, prefix = copy.deepcopy(display), f"/{namespace}".rstrip("/")
    for key in display.keys() & {"Topic", "Description Topic"}:
        display[key]["Value"] = prefix + display[key]["Value"]
    if _HANDLE in display:
        display[_HANDLE] = prefix + display[_HANDLE]
    if "TF Prefix" in display:
        display["TF Prefix"] = namespace
    return display
