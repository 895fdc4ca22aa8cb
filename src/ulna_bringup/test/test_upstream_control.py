"""ros2_control's services and topics, and TF, which are served wherever they are installed."""

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("control_msgs")
pytest.importorskip("controller_manager_msgs")

from control_msgs.action import GripperCommand
from control_msgs.msg import JointTrajectoryControllerState
from controller_manager_msgs import srv
from geometry_msgs.msg import PointStamped, TransformStamped
from rclpy.action import ActionClient

from processes import wait_for
from ulna_core.ros import messages, qos


@pytest.fixture
def arm(ros):
    ros.start_node("ulna_control.controller_manager_node", enable=True)
    return ros.robot()


def test_controllers_are_listed_and_switched(ros, arm):
    def state(name):
        listed = ros.call("/controller_manager/list_controllers", srv.ListControllers).controller
        return next(each.state for each in listed if each.name == name)

    name = "joint_trajectory_controller"
    assert state(name) == "inactive"
    switch = "/controller_manager/switch_controller"
    assert not ros.call(switch, srv.SwitchController, activate_controllers=["none"]).ok
    assert ros.call(switch, srv.SwitchController, activate_controllers=[name]).ok
    assert state(name) == "active"
    found = ros.call("/controller_manager/list_hardware_interfaces", srv.ListHardwareInterfaces)
    first = found.command_interfaces[0]
    assert (first.name, first.is_claimed) == ("shoulder_pan/effort", True)
    states = ros.listen(JointTrajectoryControllerState, f"/{name}/controller_state")
    newest = wait_for(states.copy)[-1]
    assert newest.feedback.positions[newest.joint_names.index("gripper")] == pytest.approx(
        0.5, 0.01
    )


def test_the_gripper_action_ends_when_the_jaw_is_there(ros, arm):
    client = ActionClient(ros.node, GripperCommand, "gripper_controller/gripper_cmd")
    wait_for(client.server_is_ready)

    def result(position):
        goal = GripperCommand.Goal()
        goal.command.position = position
        wait_for((sent := client.send_goal_async(goal)).done)
        wait_for((answer := sent.result().get_result_async()).done)
        return answer.result().result

    opened = result(1.2)
    assert opened.reached_goal and opened.position == pytest.approx(1.2, abs=0.03)
    assert not result(100.0).reached_goal


def test_a_target_is_taken_in_any_frame_of_tf(ros, arm):
    pytest.importorskip("tf2_ros")
    from tf2_msgs.msg import TFMessage

    shelf = TransformStamped(child_frame_id="shelf")
    shelf.header.frame_id = "world"
    messages.set_xyz(shelf.transform.translation, (0.25, 0, 0.1))
    shelf.transform.rotation.z = shelf.transform.rotation.w = 0.5**0.5
    publisher = ros.node.create_publisher(TFMessage, "/tf_static", qos.LATCHED)
    publisher.publish(TFMessage(transforms=[shelf]))
    target = PointStamped()
    target.header.frame_id = "shelf"
    messages.set_xyz(target.point, (0.05, 0, 0.05))
    wait_for(lambda: arm.send("target_point", target)["result"] == "accepted")
    arm.wait_for_tcp((0.25, 0.05, 0.15))

    target.header.frame_id = "cart"
    assert "does not exist" in arm.send("target_point", target)["reason"]
    shelf.child_frame_id, shelf.header.stamp.sec = "cart", target.header.stamp.sec - 60
    ros.publish("/tf", TFMessage(transforms=[shelf]))
    wait_for(lambda: "last seen" in arm.send("target_point", target)["reason"])
    wait_for(lambda: "last seen" in arm.status["last_refusal"])
