"""What every launch tells the controller manager, whatever its back end."""

from collections.abc import Mapping
from typing import Any

from ulna_bringup.description import FLAG, Argument, NodeSpec, Setup
from ulna_core.modes import MODES
from ulna_core.robot_file import default_places, place_text
from ulna_core.scene_file import load_scene

ARGUMENTS = (
    Argument("mode", "", "the control mode; by default the robot's own", tuple(MODES)),
    Argument("controller", "", "your file.py:Class, run as the mode `custom`"),
    Argument("natural_frequency", "", "wn of the torque loop, rad/s; by default the robot's own"),
    Argument("damping_ratio", "", "zeta of the torque loop; by default the robot's own"),
    Argument(
        "table",
        "",
        "the guarded table's height in m, or none; by default the scene's or the robot's",
    ),
    Argument("self_collision", "", "keep the arm from hitting itself; true by default", FLAG),
    Argument("meshes", "true", "show the robot's meshes if they are installed", FLAG),
    Argument(
        "allow_gravity_comp", "false", "offer gravity_comp on a real arm", FLAG, ("hardware",)
    ),
)


def backend(spec: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that make a node build `spec(robot, **options)`."""
    return {"hardware_class": spec} | {f"hardware.{key}": value for key, value in options.items()}


def manager_node(setup: Setup, namespace: str, parameters: Mapping[str, Any]) -> NodeSpec:
    """Describe one robot's controller_manager, with the parameters that every host has."""
    common: dict[str, Any] = {"robot": str(setup.robot.path), "meshes": setup.flag("meshes")}
    common |= {
        name: setup.text(name) for name in ("mode", "controller", "table") if setup.text(name)
    }
    for name in ("natural_frequency", "damping_ratio"):
        if setup.text(name):
            common[name] = setup.number(name, 0, 1000)
    if place := _place(setup, namespace):
        common["place"] = place
    if setup.text("table").lower() not in ("", "none"):
        setup.number("table", -10, 10)
    if setup.text("self_collision"):
        common["self_collision"] = setup.flag("self_collision")
    if setup.kind == "hardware":
        common["allow_gravity_comp"] = setup.flag("allow_gravity_comp")
    return NodeSpec(
        "ulna_control", "controller_manager", namespace, common | dict(parameters), on_exit="end"
    )


def _place(setup: Setup, namespace: str) -> str:
    """Where the scene puts the robot; else, if there are several, its place in a row."""
    if given := load_scene(setup.text("scene"), setup.robot).settings.robots.get(namespace):
        return place_text(given.pose)
    if len(setup.namespaces) == 1:
        return ""
    return place_text(default_places(setup.robot, setup.namespaces)[namespace])
