"""`ros2 launch ulna_bringup moveit.launch.py`: the SO-101, move_group, and RViz to plan in.

It takes the arguments of sim.launch.py or, with `kind:=hardware`, those of hardware.launch.py.
"""

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, SetLaunchConfiguration

import ulna_bringup.ros  # noqa: F401  (first, as it finds the libraries that the rest need)
from ulna_bringup.plan import make_setup
from ulna_bringup.ros.launch_description import describe, node_action
from ulna_bringup.ros.moveit import moveit_nodes

_DEFAULTS = {
    "kind": ("sim", "sim or hardware"),
    "mode": ("joint_pd_compensated", "a control mode that takes trajectories"),
    "rviz": ("true", "start RViz, with the MotionPlanning panel"),
}
_SHARED = ("robot", "namespace", "mode", "rviz", "meshes", "use_sim_time", "discovery")


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments whose defaults differ from the robot's own launch file's."""
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in _DEFAULTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_start)])


def _start(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    if given["kind"] not in ("sim", "hardware"):
        raise ValueError(f"kind must be sim or hardware, not {given['kind']!r}")
    setup = make_setup(given["kind"], {name: given[name] for name in _SHARED if name in given})
    nodes = [node_action(spec, setup.text("discovery")) for spec in moveit_nodes(setup)]
    return [SetLaunchConfiguration("rviz", "false"), *describe(setup.kind).entities, *nodes]
