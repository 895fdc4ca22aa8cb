"""From launch arguments to a list of nodes. `ros2 launch` and `ulna` both start this list."""

import importlib
import pkgutil
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

from ulna_bringup import manager_spec, parameter_file, parts
from ulna_bringup.description import FLAG, Argument, Kind, NodeSpec, Setup
from ulna_core import ConfigError, load_robot
from ulna_core.errors import unknown
from ulna_core.scene_file import load_scene

_COMMON = (
    Argument("robot", "so101", "a built-in robot, or the path of a robot YAML"),
    Argument("namespace", "", "several, comma-separated, start one robot each"),
    Argument("params", "", "a ROS parameter file"),
    Argument("use_sim_time", "false", "stamp with the simulation's /clock", FLAG),
    Argument("discovery", "localhost", "how far DDS reaches", ("localhost", "subnet")),
    Argument("ros", "auto", "run as ROS nodes, or as one process", ("auto", "true", "false")),
)


@dataclass(frozen=True)
class Plan:
    """The one description of a launch, whichever host runs it."""

    nodes: list[NodeSpec]
    discovery: str
    ros: str = "true"

    @property
    def shares_a_world(self) -> bool:
        """Whether its robots stand in one simulation, and so need one process."""
        return any("hardware.world" in spec.parameters for spec in self.nodes)


def arguments(kind: Kind) -> dict[str, Argument]:
    """Return the launch arguments that `sim` or `hardware` takes, by name."""
    declared = [*_COMMON, *manager_spec.ARGUMENTS]
    for part in _parts():
        declared += part.ARGUMENTS
    return {argument.name: argument for argument in declared if kind in argument.kinds}


def make_setup(kind: Kind, given: Mapping[str, str]) -> Setup:
    """Check the given launch arguments, fill in the defaults and load the robot."""
    known = arguments(kind)
    values = {name: argument.default for name, argument in known.items()}
    for name, value in given.items():
        if name not in known:
            raise ConfigError(unknown("launch argument", name, known))
        argument = known[name]
        values[name] = value.lower() if set(FLAG) <= set(argument.choices) else value
        if argument.choices and values[name] not in (*argument.choices, argument.default):
            raise ConfigError(unknown(name, value, argument.choices))
    robot = load_robot(values["robot"])
    values["namespace"] = values["namespace"] or ",".join(
        load_scene(values["scene"], robot).settings.robots
    )
    return Setup(kind, values, robot, split_namespaces(values["namespace"]))


def make_plan(kind: Kind, given: Mapping[str, str]) -> Plan:
    """Turn launch arguments into the nodes to start. Raise ConfigError for a wrong one."""
    setup = make_setup(kind, given)
    specs: list[NodeSpec] = [spec for part in _parts() for spec in part.nodes(setup)]
    if setup.flag("use_sim_time"):
        specs = [replace(s, parameters={"use_sim_time": True, **s.parameters}) for s in specs]
    if setup.text("params"):
        specs = parameter_file.apply(Path(setup.path("params")), specs)
    return Plan(with_ready(specs), setup.text("discovery"), setup.text("ros"))


def with_ready(specs: list[NodeSpec]) -> list[NodeSpec]:
    """These nodes, and the one that says when they are at work."""
    awaited = {"nodes": ",".join(spec.full_name for spec in specs if spec.ours)}
    return [
        *specs,
        NodeSpec("ulna_bringup", "ready", specs[0].namespace, awaited, on_exit="ignore"),
    ]


def split_namespaces(text: str) -> tuple[str, ...]:
    """Split a comma-separated list of ROS namespaces. Raise ConfigError for a wrong one."""
    names = tuple(name.strip().strip("/") for name in text.split(","))
    for name in names:
        if names != ("",) and not re.fullmatch(r"[A-Za-z]\w*(/[A-Za-z]\w*)*", name, re.ASCII):
            raise ConfigError(f"namespace {name!r} must be a letter, then letters, digits or _")
        if names.count(name) > 1:
            raise ConfigError(f"namespace {name!r} is given twice")
    return names


def _parts() -> list[ModuleType]:
    found = pkgutil.iter_modules(parts.__path__, f"{parts.__name__}.")
    return [importlib.import_module(module.name) for module in found]
