"""The interfaces of ros2_control. Their messages have no wheel, so each is served if it imports."""

from collections.abc import Callable
from importlib.util import find_spec

from ulna_client import Answer, Command, State
from ulna_control.runtime import Runtime
from ulna_core.ros.node import UlnaNode


def serve_ecosystem(
    node: UlnaNode, runtime: Runtime, execute: Callable[[Command], Answer]
) -> list[Callable[[State | None], None]]:
    """Start the services and actions. Return what to call each frame, with its state if new."""
    manager = runtime.managers[0]
    each_frame: list[Callable[[State | None], None]] = []
    if find_spec("controller_manager_msgs"):
        from ulna_control.ros.controller_list import ControllerList
        from ulna_control.ros.controller_services import ControllerServices

        ControllerServices(node, ControllerList(manager, execute))
    if find_spec("control_msgs"):
        from ulna_control.ros.controller_state import ControllerStateTopic
        from ulna_control.ros.gripper_action import GripperAction
        from ulna_control.ros.trajectory_action import TrajectoryAction

        each_frame.append(TrajectoryAction(node, runtime).next_frame)
        each_frame.append(ControllerStateTopic(node, manager.robot.names).publish)
        if manager.robot.gripper:
            each_frame.append(GripperAction(node, runtime, manager.robot.gripper).next_frame)
    return each_frame
