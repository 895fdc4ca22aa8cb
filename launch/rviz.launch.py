"""`ros2 launch ulna_bringup rviz.launch.py`: RViz for a robot that is running already."""

from dataclasses import replace

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessExit

from ulna_bringup.parts.rviz import rviz_nodes
from ulna_bringup.plan import arguments, make_setup
from ulna_bringup.ros.launch_description import node_action

NAMES = ("robot", "namespace", "rviz_config", "use_sim_time", "discovery")


def generate_launch_description() -> LaunchDescription:
    known = arguments("hardware")
    declarations = [
        DeclareLaunchArgument(a.name, default_value=a.default, description=a.description)
        for a in (known[name] for name in NAMES)
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_start)])


def _start(context: LaunchContext) -> list[Action]:
    setup = make_setup("hardware", {name: context.launch_configurations[name] for name in NAMES})
    # The robot may be a real one, so dragging is off unless rviz_config:=sim asks for it.
    specs = rviz_nodes(setup.robot, setup.namespaces, setup.text("rviz_config") or "hardware")
    clock = {"use_sim_time": setup.flag("use_sim_time")}
    *markers, rviz = (
        node_action(replace(spec, parameters={**clock, **spec.parameters}), setup.text("discovery"))
        for spec in specs
    )
    closed = OnProcessExit(target_action=rviz, on_exit=[Shutdown(reason="RViz was closed")])
    return [RegisterEventHandler(closed), *markers, rviz]
