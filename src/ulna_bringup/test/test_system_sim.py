"""`ulna sim`, as its users meet it through rclpy."""

import math

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PointStamped, PoseStamped, WrenchStamped
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import MarkerArray

from processes import ROOT, wait_for
from ros_domain import Domain
from ulna_core.ros import messages, qos

HOME_TCP = (0.3012, 0.0, 0.091)
POINT = (0.25, 0.05, 0.15)


def point(x, y, z, frame=""):
    message = PointStamped(point=Point(x=x, y=y, z=z))
    message.header.frame_id = frame
    return message


def joints(**positions):
    return JointState(name=list(positions), position=list(positions.values()))


@pytest.mark.parametrize(
    ("arguments", "tolerance"),
    [({}, 0.001), ({"sim_node": True}, 0.001), ({"plant": "servo", "sim_node": True}, 0.008)],
)
def test_a_target_point_moves_the_arm_and_reset_brings_it_home(ros, arguments, tolerance):
    launch = ros.launch("sim", **arguments)
    arm = ros.robot()
    arm.wait_for_status(state="active", mode="task_pd_compensated", simulated="true")
    assert arm.send("target_point", point(*POINT))["result"] == "accepted"
    arm.wait_for_tcp(POINT, tolerance)
    assert arm.call("sim/reset").success
    arm.wait_for_status(resets="1", source="hold")
    arm.wait_for_states(60)
    arm.wait_for_tcp(HOME_TCP, tolerance)
    assert launch.stop() == 0
    assert "Traceback" not in launch.output


def test_every_command_topic_reaches_the_arm(ros):
    ros.launch("sim")
    arm, targets = ros.robot(), ros.listen(PoseStamped, "/active_target")
    pose = wait_for(lambda: arm.poses)[-1]
    pose.pose.position.z += 0.03
    assert arm.send("target_pose", pose)["result"] == "accepted"
    arm.wait_for_tcp((0.3012, 0.0, 0.121))
    wait_for(lambda: targets and targets[-1].pose.position.z == pose.pose.position.z)

    assert arm.set("mode", "joint_pd_compensated").successful
    assert arm.send("target_joints", joints(wrist_roll=0.4, shoulder_pan=-0.2))["reason"] == ""
    arm.wait_for_joints(wrist_roll=0.4, shoulder_pan=-0.2)
    wait_for(lambda: arm.commands[-1].position[0] == pytest.approx(-0.2))

    last = JointTrajectoryPoint(positions=[0.3])
    last.time_from_start.sec = 1
    trajectory = JointTrajectory(joint_names=["shoulder_pan"], points=[last])
    arm.send("joint_trajectory_controller/joint_trajectory", trajectory)
    arm.wait_for_joints(shoulder_pan=0.3, wrist_roll=0.4)

    ros.publish("/forward_position_controller/commands", Float64MultiArray(data=[0.1] * 6))
    arm.wait_for_joints(**dict.fromkeys(arm.position, 0.1))

    assert arm.set("mode", "effort").successful
    ros.publish("/forward_effort_controller/commands", Float64MultiArray(data=[0.5, *[0.0] * 5]))
    wait_for(lambda: arm.position["shoulder_pan"] > 0.15)
    arm.wait_for_status(source="hold")
    assert arm.call("home").success
    arm.wait_for_tcp(HOME_TCP)


def test_refusals_and_precedence_reach_the_sender(ros):
    ros.launch("sim")
    arm = ros.robot()
    answer = arm.send("target_point", point(math.nan, 0.0, 0.1))
    assert (answer["topic"], answer["result"]) == ("target_point", "refused")
    wait_for(lambda: "finite" in arm.status["last_refusal"])
    assert "joint_pd_compensated" in arm.send("target_joints", joints(elbow_flex=0.1))["reason"]
    assert arm.send("target_joints", joints(gripper=1.9))["result"] == "clamped"
    assert "did you mean 'task_pd_raw'" in arm.set("mode", "task_pd_row").reason
    assert not arm.set("natural_frequency", math.nan).successful
    assert "fixed" in arm.set("use_sim_time", True).reason
    both = [Parameter("mode", value="effort"), Parameter("damping_ratio", value=-1.0)]
    assert not arm.call(
        "controller_manager/set_parameters_atomically",
        SetParametersAtomically,
        parameters=[parameter.to_parameter_msg() for parameter in both],
    ).result.successful
    assert arm.set("natural_frequency", 20).successful
    arm.wait_for_status(natural_frequency="20", mode="task_pd_compensated")

    takeover = joints(shoulder_pan=0.1)
    takeover.header.frame_id = "headset"
    assert arm.send("override_joints", takeover)["result"] == "accepted"
    assert arm.send("target_point", point(*POINT))["result"] == "overridden"
    assert arm.call("stop").success
    assert "enable" in arm.call("home").message
    assert arm.call("enable").success
    assert arm.send("target_point", point(*POINT))["result"] == "accepted"
    assert arm.call("disable").success
    arm.wait_for_status(state="inactive", powered="false")
    arm.wait_for_joints(0.1, shoulder_lift=-1.73, elbow_flex=1.67)


def test_any_subscriber_is_served_and_a_deaf_publisher_is_named(ros):
    launch = ros.launch("sim", scene="cube")
    arm = ros.robot()
    best_effort = ros.listen(JointState, "/joint_states", qos_profile_sensor_data)
    description = ros.listen(String, "/robot_description", qos.LATCHED)
    scene = ros.listen(MarkerArray, "/sim/scene_state", qos.LATCHED)
    diagnostics = ros.listen(DiagnosticArray, "/diagnostics")
    wait_for(lambda: best_effort and description and scene and diagnostics)
    assert "gripper_frame_link" in description[0].data
    assert {"table", "tray", "cube"} <= {marker.ns for marker in scene[-1].markers}

    ros.node.create_publisher(PointStamped, "/target_point", qos_profile_sensor_data)
    launch.wait_for_output("/probe cannot be heard on /target_point")
    wait_for(lambda: "QoS" in arm.status["last_refusal"])


@pytest.mark.parametrize("sim_node", [False, True])
def test_the_clock_never_goes_back_and_a_pause_times_nothing_out(ros, sim_node):
    ros.launch("sim", use_sim_time=True, sim_node=sim_node, mode="gravity_comp")
    arm, clock = ros.robot(), ros.listen(Clock, "/clock")
    wait_for(lambda: clock and messages.nanoseconds(clock[-1].clock) > 0)
    assert "sim/pause" in arm.call("sim/step").message
    assert arm.call("sim/reset").success
    assert arm.call("sim/pause", SetBool, data=True).success
    paused = arm.wait_for_states(640)[60:]  # five seconds
    assert len({messages.nanoseconds(state.header.stamp) for state in paused}) == 1
    assert arm.status["state"] == "active"
    before = messages.nanoseconds(clock[-1].clock)
    assert arm.call("sim/step").success
    wait_for(lambda: messages.nanoseconds(clock[-1].clock) == before + 1_000_000)

    arm.call("sim/pause", SetBool, data=False)
    arm.wait_for_status(source="gravity_comp")
    push = WrenchStamped()
    push.header.frame_id, push.wrench.force.y = "gripper_frame_link", 2.0
    assert arm.send("sim/wrench", push)["result"] == "accepted"
    wait_for(lambda: arm.tcp[1] > 0.01)
    push.header.frame_id = "gripper_lnk"
    assert "did you mean 'gripper_link'" in arm.send("sim/wrench", push)["reason"]
    assert (np.diff([messages.nanoseconds(tick.clock) for tick in clock]) >= 0).all()


def test_namespaces_and_domains_keep_robots_apart(ros):
    ros.launch("sim", namespace="left,right")
    left, right = ros.robot("left"), ros.robot("right")
    with Domain() as other:
        other.launch("sim", namespace="left")
        stranger = other.robot("left")
        assert left.send("target_point", point(*POINT, "left/base_link"))["result"] == "accepted"
        assert left.send("target_point", point(*POINT, "right/base_link"))["result"] == "refused"
        left.wait_for_tcp(POINT)
        assert left.poses[-1].header.frame_id == "left/base_link"
        for bystander in (right, stranger):
            bystander.wait_for_states(30)
            assert bystander.tcp == pytest.approx(HOME_TCP, abs=0.001)


def test_the_example_controller_runs_from_its_file(ros):
    ros.launch("sim", controller=f"{ROOT}/examples/wave_controller.py:Wave")
    arm = ros.robot()
    arm.wait_for_status(mode="custom", source="custom")
    wait_for(lambda: arm.position["shoulder_pan"] > 0.3)
    wait_for(lambda: arm.position["shoulder_pan"] < -0.3)


def test_a_simulator_of_ones_own_is_sent_what_it_takes_as_a_node(ros, tmp_path):
    (tmp_path / "servos.py").write_text(
        "from ulna_sim.simulator import MujocoSimulator\n"
        "class Servos(MujocoSimulator):\n"
        "    def __init__(self, robot):\n"
        "        super().__init__(robot, plant='servo')\n"
    )
    (tmp_path / "arm.yaml").write_text("extends: so101\nsim: {simulator: 'servos.py:Servos'}")
    ros.launch("sim", robot=tmp_path / "arm.yaml", sim_node=True)
    arm = ros.robot()
    assert arm.status["command_interface"] == "position"
    assert arm.send("target_point", point(*POINT))["result"] == "accepted"
    arm.wait_for_tcp(POINT, 0.008)
