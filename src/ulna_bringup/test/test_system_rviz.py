"""All that RViz would ask of a robot, asked through rclpy; and probes."""

import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import AccelStamped, PoseStamped, TwistStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, JointState
from std_msgs.msg import String
from visualization_msgs.msg import (
    InteractiveMarkerFeedback,
    InteractiveMarkerUpdate,
    Marker,
    MarkerArray,
)
from visualization_msgs.srv import GetInteractiveMarkers

from processes import wait_for
from ulna_bringup.plan import make_plan
from ulna_core import ConfigError, load_robot
from ulna_core.files import read_yaml
from ulna_core.geometry import Pose, rotation_from_rpy
from ulna_core.ros import messages
from ulna_viz.rviz.config import LAYOUTS, Offered, fitted_config

TYPES = {
    "rviz_default_plugins/RobotModel": String,
    "rviz_default_plugins/MarkerArray": MarkerArray,
    "rviz_default_plugins/Pose": PoseStamped,
    "rviz_default_plugins/Image": CompressedImage,
}
HANDLE = "Interactive Markers Namespace"


def displays(config):
    return [d for g in config["Visualization Manager"]["Displays"] for d in g.get("Displays", [])]


def profile(topic):
    def policy(kind, key):
        return kind[topic[key].upper().replace(" ", "_")]

    return QoSProfile(
        depth=topic["Depth"],
        reliability=policy(ReliabilityPolicy, "Reliability Policy"),
        durability=policy(DurabilityPolicy, "Durability Policy"),
    )


def test_every_topic_type_qos_and_frame_of_the_configs_is_offered(ros):
    launch = ros.launch("sim", namespace="left", scene="cube", markers=True, cameras=True)
    offered = Offered(cameras=[("left", "wrist"), ("left", "overhead")])
    configs = [fitted_config(layout, load_robot("so101"), ["left"], offered) for layout in LAYOUTS]
    fixed = {c["Visualization Manager"]["Global Options"]["Fixed Frame"] for c in configs}
    assert fixed == {"left/base_link"}
    for display in {str(d): d for config in configs for d in displays(config)}.values():
        if HANDLE in display:
            service = f"{display[HANDLE]}/get_interactive_markers"
            markers = wait_for(lambda: ros.call(service, GetInteractiveMarkers).markers)  # noqa: B023
            assert {marker.header.frame_id for marker in markers} == fixed
            continue
        kind, topic = TYPES[display["Class"]], display.get("Topic") or display["Description Topic"]
        if kind is CompressedImage and "cameras: off" in launch.output:
            continue
        heard = ros.listen(kind, topic["Value"], profile(topic))
        message = wait_for(heard.copy, topic["Value"])[0]
        if kind is String:
            links = [link.get("name") for link in ET.fromstring(message.data).findall("link")]
            assert fixed < {f"{display['TF Prefix']}/{link}" for link in links}
        elif kind is not CompressedImage:
            assert {m.header.frame_id for m in getattr(message, "markers", [message])} == fixed


def test_dragging_the_interactive_marker_moves_the_arm(ros):
    launch = ros.launch("sim", robot="arm6", markers=True)
    arm, arrays = ros.robot(), ros.listen(MarkerArray, "/markers")
    updates = ros.listen(InteractiveMarkerUpdate, "/target_marker/update")
    service = "/target_marker/get_interactive_markers"
    (marker,) = wait_for(lambda: ros.call(service, GetInteractiveMarkers).markers)
    start = messages.pose(marker.pose)
    arm.wait_for_tcp(start.position)
    wait_for(lambda: arrays and arm.poses)

    def drag(pose):
        feedback = InteractiveMarkerFeedback(header=marker.header, marker_name=marker.name)
        feedback.event_type = feedback.POSE_UPDATE
        messages.set_pose(feedback.pose, pose)
        ros.publish("/target_marker/feedback", feedback)

    def drag_until_there(*poses):
        """As a hand sends many, since DDS drops what is sent before both of its ends match."""

        def arrived():
            for pose in poses:
                drag(pose)
            arm.wait_for_states(60)
            tcp = messages.pose(arm.poses[-1].pose)
            near = np.allclose(tcp.position, poses[-1].position, atol=1e-3)
            return near and (poses[-1] is not turned or np.allclose(tcp.rotation, turn, atol=0.01))

        wait_for(arrived, "the arm to follow the marker")

    there = Pose(start.position + np.array([0, 0.04, 0.03]), start.rotation)
    turned = Pose(there.position, turn := rotation_from_rpy((0, 0, 0.4)) @ start.rotation)
    drag_until_there(Pose(np.full(3, np.nan)), there)
    drag_until_there(there, turned)
    drawn = {m.ns for array in arrays for m in array.markers if m.action == Marker.ADD}
    assert drawn - {"contact", "status"} == {"target", "trail", "error", "torque"}

    def shown():
        poses = [placed.pose for update in updates for placed in update.poses]
        return poses and np.allclose(messages.xyz(poses[-1].position), start.position, atol=1e-3)

    updates.clear()
    assert arm.call("home").success
    wait_for(shown, "the marker to follow the target home")
    assert set(np.diff([update.seq_num for update in updates])) <= {1}  # or RViz starts again
    assert arm.call("stop").success
    wait_for(lambda: "STOPPED" in [marker.text for marker in arrays[-1].markers], "the notice")
    assert "Traceback" not in launch.output


def test_rviz_is_started_with_a_config_for_these_robots(tmp_path, monkeypatch):
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    with pytest.raises(ConfigError, match="RViz is not installed"):
        make_plan("sim", {"rviz": "true"})
    (tmp_path / "lib/rviz2").mkdir(parents=True)
    (tmp_path / "lib/rviz2/rviz2").touch()
    with pytest.raises(ConfigError, match="did you mean 'teleop'"):
        make_plan("sim", {"rviz": "true", "rviz_config": "telop"})
    given = {"rviz": "true", "namespace": "left,right", "hardware_type": "topic"}
    nodes = {spec.full_name: spec for spec in make_plan("hardware", given).nodes}
    assert {"/left/markers", "/right/markers"} < nodes.keys()
    config = read_yaml(Path(nodes["/rviz2"].arguments[1]))
    assert config["Visualization Manager"]["Global Options"]["Fixed Frame"] == "world"
    handles = {d[HANDLE]: d["Enabled"] for d in displays(config) if HANDLE in d}
    assert handles == {"/left/target_marker": False, "/right/target_marker": False}


def test_a_probe_reports_the_motion_of_its_point(ros, tmp_path):
    path = tmp_path / "probed.yaml"
    path.write_text("extends: so101\nprobes: {tip: {link: gripper_frame_link}}")
    ros.launch("sim", robot=path, mode="joint_pd_compensated", use_sim_time=True)
    arm = ros.robot()
    poses = ros.listen(PoseStamped, "/probes/tip/pose")
    twists = ros.listen(TwistStamped, "/probes/tip/twist")
    accels = ros.listen(AccelStamped, "/probes/tip/accel")
    wait_for(lambda: poses and twists and accels)
    arm.send("target_joints", JointState(name=["shoulder_pan"], position=[-1.0]))
    arm.wait_for_joints(shoulder_pan=-1.0)
    wait_for(lambda: np.allclose(messages.xyz(poses[-1].pose.position), arm.tcp, atol=1e-4))
    assert poses[-1].header.frame_id == "base_link"
    fastest = max(twists, key=lambda message: message.twist.angular.z).twist
    radius = np.hypot(arm.tcp[0] - 0.0388, arm.tcp[1])  # from the pan axis
    assert fastest.angular.z > 1
    speed = np.linalg.norm(messages.xyz(fastest.linear))
    assert speed == pytest.approx(fastest.angular.z * radius, rel=0.05)
    turning = [message.accel.angular.z for message in accels]
    assert min(turning) < -1 < 1 < max(turning)
