"""What RViz, rosbag2 and MoveIt would be started with. Empty files say what is installed."""

import xml.etree.ElementTree as ET
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import yaml

from processes import ROOT
from ulna_bringup.parts.rviz import nodes_for_running
from ulna_bringup.plan import make_plan, make_setup
from ulna_bringup.play_command import playback
from ulna_bringup.ros.moveit import moveit_nodes
from ulna_control.limits.bodies import BodyPair, Skeleton
from ulna_core import ConfigError
from ulna_core.files import read_yaml
from ulna_core.urdf import Urdf


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(*paths):
        for path in paths:
            (tmp_path / path).parent.mkdir(parents=True)
            (tmp_path / path).touch()

    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    install("lib/rviz2/rviz2", "lib/robot_state_publisher/robot_state_publisher")
    return install


def topics(nodes):
    (rviz,) = (spec for spec in nodes if spec.executable == "rviz2")
    groups = read_yaml(Path(rviz.arguments[1]))["Visualization Manager"]["Displays"]
    shown = [display for group in groups for display in group.get("Displays", [])]
    return {d[key]["Value"] for d in shown for key in ("Topic", "Description Topic") if key in d}


def test_a_camera_is_shown_only_if_it_runs_and_rviz_can_decode_it(install):
    def images(**given):
        plan = make_plan("sim", {"rviz": "true", "rviz_config": "teleop", **given})
        return {topic for topic in topics(plan.nodes) if "image" in topic}

    assert images(cameras="wrist") == set()
    install("share/compressed_image_transport/package.xml")
    assert images() == set()
    assert images(cameras="wrist") == {"/wrist_camera/image_raw/compressed"}


def test_each_link_that_rviz_draws_has_one_colour(install):
    nodes = make_plan("sim", {"rviz": "true", "meshes": "false"}).nodes
    assert "/robot_state_publisher/robot_description" in topics(nodes)
    (text,) = (s.parameters["robot_description"] for s in nodes if s.package.startswith("robot_"))
    shown, own = Urdf(text, Path("shown")).xml(), make_setup("sim", {}).robot.urdf.xml()
    assert len(shown.findall("link/visual")) == len(own.findall("link/visual"))
    assert shown.find("link/inertial") is None
    for link in shown.findall("link"):
        assert len({material.get("name") for material in link.iter("material")}) <= 1


@pytest.mark.parametrize("with_tf", [False, True])
def test_a_running_robot_is_drawn_in_its_colours_and_given_tf_on_request(install, with_tf):
    nodes = nodes_for_running(make_setup("hardware", {"namespace": "left"}), with_tf=with_tf)
    assert "/left/robot_state_publisher/robot_description" in topics(nodes)
    assert [spec.full_name for spec in nodes if spec.package.startswith("robot_")] == [
        "/left/robot_state_publisher"
    ] * with_tf


def write_metadata(bag, names):
    listed = [{"topic_metadata": {"name": name}, "message_count": 3} for name in names]
    metadata = {"rosbag2_bagfile_information": {"topics_with_message_count": listed}}
    (bag / "metadata.yaml").write_text(yaml.safe_dump(metadata))


def test_of_a_bags_several_robots_the_named_one_is_played(install, tmp_path):
    write_metadata(tmp_path, ["/left/joint_states", "/right/joint_states"])
    shown = playback(tmp_path, "so101", namespace="right")
    assert shown.command[-2:] == ["--topics", "/right/joint_states"]
    for namespace in ("", "middle"):
        with pytest.raises(ConfigError, match=r"namespace:=.*'left', 'right'"):
            playback(tmp_path, "so101", namespace=namespace)


def test_a_bag_is_played_to_its_own_robot_without_its_commands(install, tmp_path):
    names = ["/left/joint_states", "/left/target_joints", "/left/sim/scene_state", "/tf"]
    write_metadata(tmp_path, names)
    (tmp_path / "robot.yaml").write_text("extends: arm6")
    shown = playback(tmp_path, "so101")
    assert shown.command[-3:] == ["--topics", "/left/joint_states", "/left/sim/scene_state"]
    assert "forearm_roll" in shown.nodes[0].parameters["robot_description"]
    assert {"/left/robot_state_publisher/robot_description", names[2]} < topics(shown.nodes)
    (tmp_path / "metadata.yaml").write_text("[]")
    with pytest.raises(ConfigError, match="not a bag's metadata"):
        playback(tmp_path, "so101")


def test_moveit_finds_no_named_pose_in_collision_with_itself():
    robot = make_setup("sim", {}).robot
    semantic, skeleton = ET.parse(ROOT / "config/moveit/so101.srdf"), Skeleton(robot)
    disabled = [{e.get("link1"), e.get("link2")} for e in semantic.iter("disable_collisions")]
    for state in semantic.iter("group_state"):
        named = {joint.get("name"): float(joint.get("value")) for joint in state}
        skeleton.move(np.array([named.get(joint.name, joint.home) for joint in robot.joints]))
        for a, b in combinations(skeleton.bodies, 2):
            if {a.name, b.name} not in disabled:
                assert BodyPair(skeleton, a, b, 0.0).nearest().distance > 0, (a.name, b.name)


def test_moveits_files_fit_the_robot(install):
    setup = make_setup("sim", {"mode": "joint_pd_compensated"})
    with pytest.raises(ConfigError, match="MoveIt is not installed"):
        moveit_nodes(setup)
    install("lib/moveit_ros_move_group/move_group")
    parameters, robot = moveit_nodes(setup)[0].parameters, setup.robot
    manager = "moveit_simple_controller_manager"
    controllers = parameters[f"{manager}.controller_names"]
    assert [j for c in controllers for j in parameters[f"{manager}.{c}.joints"]] == robot.names
    semantic = ET.fromstring(parameters["robot_description_semantic"])
    home = {j.get("name"): float(j.get("value")) for j in semantic.find("group_state")}
    assert home == {robot.names[index]: robot.home[index] for index in robot.arm}
    assert semantic.find("group/chain").attrib == {"base_link": robot.base, "tip_link": robot.tcp}
    disabled = {(e.get("link1"), e.get("link2")) for e in semantic.iter("disable_collisions")}
    assert disabled >= {(j.parent, j.child) for j in robot.urdf.joints if j.driven}
    with pytest.raises(ConfigError, match="takes trajectories"):
        moveit_nodes(make_setup("sim", {}))
