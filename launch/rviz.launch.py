"""`ros2 launch ulna_bringup rviz.launch.py`: RViz for a robot that runs already, or for a bag."""

import os
from dataclasses import replace
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    LogInfo,
    OpaqueFunction,
    RegisterEventHandler,
    SetEnvironmentVariable,
    Shutdown,
)
from launch.event_handlers import OnProcessExit

import ulna_bringup.ros  # noqa: F401  (first, as it finds the libraries that the rest need)
from ulna_bringup.environment import discovery_variables
from ulna_bringup.parts.rviz import nodes_for_running
from ulna_bringup.plan import arguments, make_setup
from ulna_bringup.play_command import playback
from ulna_bringup.ros.launch_description import node_action

NAMES = ("robot", "namespace", "rviz_config", "use_sim_time", "discovery")


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments, and start what they call for."""
    known = arguments("hardware")
    declarations = [
        DeclareLaunchArgument(a.name, default_value=a.default, description=a.description)
        for a in (known[name] for name in NAMES)
    ]
    bag = DeclareLaunchArgument("bag", default_value="", description="a bag's folder, to play")
    tf = DeclareLaunchArgument(
        "tf",
        default_value="false",
        choices=["false", "true"],
        description="start robot_state_publisher, for a robot whose launch could not",
    )
    return LaunchDescription([*declarations, bag, tf, OpaqueFunction(function=_start)])


def _start(context: LaunchContext) -> list[Action]:
    setup = make_setup("hardware", {name: context.launch_configurations[name] for name in NAMES})
    config, discovery = setup.text("rviz_config"), setup.text("discovery")
    actions: list[Action] = []
    if bag := context.launch_configurations["bag"]:
        folder = Path(bag).expanduser().absolute()
        shown = playback(folder, setup.text("robot"), config, ",".join(setup.namespaces))
        domain = str((int(os.environ.get("ROS_DOMAIN_ID") or 0) + 1) % 100)
        specs = shown.nodes
        actions = [
            LogInfo(msg=f"playing with ROS_DOMAIN_ID={domain}, apart from any robot that runs"),
            SetEnvironmentVariable("ROS_DOMAIN_ID", domain),
            ExecuteProcess(
                cmd=shown.command, additional_env=discovery_variables(discovery), output="screen"
            ),
        ]
    else:
        specs = nodes_for_running(setup, with_tf=context.launch_configurations["tf"] == "true")
    clock = {"use_sim_time": bool(bag) or setup.flag("use_sim_time")}
    *others, rviz = (
        node_action(replace(spec, parameters={**clock, **spec.parameters}), discovery)
        for spec in specs
    )
    closed = OnProcessExit(target_action=rviz, on_exit=[Shutdown(reason="RViz was closed")])
    return [RegisterEventHandler(closed), *actions, *others, rviz]
