"""Handing a plan to launch_ros. The files in launch/ are one call each to `describe`."""

import os
import re
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Any

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from ulna_bringup.description import LONGEST_PARKING, MAX_RESTARTS, Kind, NodeSpec
from ulna_bringup.environment import discovery_variables
from ulna_bringup.plan import arguments, make_plan, split_namespaces
from ulna_bringup.ros.stop_order import DEAF, StopOrder
from ulna_core import UlnaError
from ulna_core.process import EXIT_REFUSED, LAUNCHER_PID

_BUILT_IN = ("launch-prefix", "launch-prefix-filter", "emulate_tty")
"""Arguments that launch reads itself. `ros2 launch` makes the first two from its options."""


def describe(kind: Kind) -> LaunchDescription:
    """Return the description of `sim.launch.py` or `hardware.launch.py`."""
    declarations = [
        DeclareLaunchArgument(a.name, default_value=a.default, description=a.description)
        for a in arguments(kind).values()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_start, args=[kind])])


def node_action(spec: NodeSpec, discovery: str, prefix: str | None = None) -> Node:
    """Turn a node of the plan into launch_ros's action."""
    parameters = {
        # Left bare, launch_ros would read text such as "1" or a URDF as YAML.
        name: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for name, value in spec.parameters.items()
    }
    # Ulna's own nodes end with a launcher that is killed; setpriv makes the others do so too.
    tether = "setpriv --pdeathsig TERM" if not spec.ours and shutil.which("setpriv") else None
    return Node(
        package=spec.package,
        executable=spec.executable,
        name=spec.name or None,
        namespace=f"/{spec.namespace}",
        exec_name=spec.executable,
        prefix=" ".join(filter(None, (tether, prefix))) or None,
        parameters=[parameters] if parameters else None,
        arguments=list(spec.arguments),
        remappings=list(spec.remappings),
        additional_env=discovery_variables(discovery) | {LAUNCHER_PID: str(os.getpid())},
        output="screen",
        respawn=spec.on_exit == "restart",
        respawn_delay=0.5,
        respawn_max_retries=MAX_RESTARTS,
        sigterm_timeout=str(LONGEST_PARKING),
        on_exit=partial(_exited, spec),
    )


def _start(context: LaunchContext, kind: Kind) -> list[Action]:
    given = {name: context.launch_configurations[name] for name in arguments(kind)}
    # launch lets a misspelt argument pass. When another launch file includes this one, the
    # command line holds that file's arguments too, so then they cannot be checked.
    if any(Path(word).name == f"{kind}.launch.py" for word in sys.argv):
        typed = (word.partition(":=") for word in context.argv)
        given = {n: value for n, marked, value in typed if marked and n not in _BUILT_IN} | given
    # Nodes are told each other's full names, so a pushed namespace must be part of the plan.
    if pushed := context.launch_configurations.get("ros_namespace", "").strip("/"):
        given["namespace"] = ",".join(f"{pushed}/{n}" for n in split_namespaces(given["namespace"]))
    plan = make_plan(kind, given)
    if plan.ros == "false" or plan.shares_a_world:
        raise UlnaError(f"this launch is one process, not nodes: start it with `ulna {kind}`")
    nodes = {node_action(s, plan.discovery, _prefix(s, context)): s for s in plan.nodes}
    return [*nodes, *StopOrder(nodes).handlers()]


def _prefix(spec: NodeSpec, context: LaunchContext) -> str | None:
    if spec.stops_first:
        return None
    if not spec.ours:  # RViz drops its handlers at the first signal, and a second would kill it
        return DEAF
    # launch drops the user's --launch-prefix from a node that has a prefix of its own.
    given = context.launch_configurations
    wanted = re.match(given.get("launch-prefix-filter", ""), spec.executable)
    return f"{DEAF} {given.get('launch-prefix', '')}" if wanted else DEAF


def _exited(spec: NodeSpec, event: Any, context: LaunchContext) -> None:
    if not context.is_shutdown and (spec.on_exit == "end" or event.returncode == EXIT_REFUSED):
        raise UlnaError(f"{spec.full_name} exited with code {event.returncode}")
