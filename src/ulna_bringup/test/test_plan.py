"""Launch arguments, and the nodes that they call for."""

import re

import pytest

from ulna_bringup import environment
from ulna_bringup.cli import SUBCOMMANDS, main
from ulna_bringup.plan import make_plan
from ulna_core import ConfigError, load_robot
from ulna_data import recording


def nodes(executable, **given):
    return [spec for spec in make_plan("sim", given).nodes if spec.executable == executable]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("sim plnt:=servo", "unknown launch argument 'plnt'; did you mean 'plant'"),
        ("sim plant:=sevro", "did you mean 'servo'"),
        ("sim mode:=task_pd", "unknown mode"),
        ("sim robot:=so10", "did you mean 'so101'"),
        ("sim robot:=absent.yaml", "No such file"),
        ("sim plant=servo", "name:=value"),
        ("sim speed:=2", "needs use_sim_time:=true"),
        ("sim resume:=true", "need record:=FOLDER"),
        ("sim task:=stack", "need record:=FOLDER"),
        ("sim payload:=nan", "payload must be a number"),
        ("sim namespace:=a,a", "given twice"),
        ("sim namespace:=my-arm", "namespace 'my-arm'"),
        ("hardware scene:=cube", "a scene needs emulate:=true"),
        ("simm", "did you mean 'sim'"),
    ],
)
def test_a_bad_command_line_gets_one_line(words, cause, capsys):
    assert main(words.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize("subcommand", SUBCOMMANDS)
def test_every_verb_has_help(subcommand, capsys):
    try:
        code = main([subcommand, "--help"])
    except SystemExit as exit:
        code = exit.code
    assert code == 0
    assert f"usage: ulna {subcommand}" in capsys.readouterr().out


def test_only_one_robot_owns_the_clock():
    first, second = nodes("controller_manager", namespace="a,b", use_sim_time="True", speed="2")
    assert (first.parameters["owns_clock"], first.parameters["speed"]) == (True, 2)
    assert (second.parameters["owns_clock"], second.parameters["use_sim_time"]) == (False, True)


@pytest.mark.parametrize("given", [{"usb_port": "port"}, {"emulate": "true"}])
def test_hardware_takes_sim_time_only_where_a_plant_may_publish_it(given):
    with pytest.raises(ConfigError, match="needs /clock"):
        make_plan("hardware", {"use_sim_time": "true", **given})
    plan = make_plan("hardware", {"use_sim_time": "true", "hardware_type": "topic"})
    assert plan.nodes[0].parameters["use_sim_time"]


def test_a_tunnels_address_is_not_stored_with_a_recording(tmp_path):
    link = "https://arm.example/#token=0123456789abcdef"
    (recorder,) = nodes("recorder", record=str(tmp_path / "bag"), public_url=link, scene="cube")
    assert recorder.parameters["launch.scene"] == "cube"
    assert link not in recorder.parameters.values()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("extends: so101\nname: other", "of so101, and this robot is other"),
        ("extends: arm6\nname: so101", "with the joints shoulder_pan"),
    ],
)
def test_a_recording_is_not_resumed_with_another_robot(tmp_path, text, cause):
    folder, other = tmp_path / "bag", tmp_path / "other.yaml"
    recording.Manifest("earlier").save(folder)
    recording.store_robot(folder, load_robot("so101"))
    other.write_text(text)
    assert nodes("recorder", record=str(folder), resume="true")
    with pytest.raises(ConfigError, match=cause):
        nodes("recorder", record=str(folder), resume="true", robot=str(other))


def test_robot_state_publisher_is_started_where_it_is_installed(tmp_path, monkeypatch):
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    assert nodes("robot_state_publisher") == []
    (tmp_path / "lib/robot_state_publisher").mkdir(parents=True)
    (tmp_path / "lib/robot_state_publisher/robot_state_publisher").touch()
    (publisher,) = nodes("robot_state_publisher", namespace="left")
    assert publisher.parameters["frame_prefix"] == "left/"
    assert "gripper_frame_link" in publisher.parameters["robot_description"]


@pytest.mark.parametrize(
    ("heading", "frequencies"),
    [
        ("/**", [20, 20]),
        ("controller_manager", [20, 20]),
        ("/**/controller_manager", [20, 20]),
        ("/b/controller_manager", [None, 20]),
    ],
)
def test_a_parameter_file_reaches_the_nodes_that_it_names(tmp_path, heading, frequencies):
    path = tmp_path / "my params.yaml"
    path.write_text(f"\ufeff{heading}:\r\n  ros__parameters:\r\n    natural_frequency: 20\r\n")
    managers = nodes("controller_manager", namespace="a,b", params=str(path))
    assert [spec.parameters.get("natural_frequency") for spec in managers] == frequencies


@pytest.mark.parametrize(
    ("written", "value"), [("5e-2", 0.05), ("-1.5E2", -150), ("'5e-2'", "5e-2"), ("5e2x", "5e2x")]
)
def test_a_parameter_file_reads_exponents_as_ros_does(tmp_path, written, value):
    path = tmp_path / "params.yaml"
    path.write_text(f"controller_manager:\n  ros__parameters:\n    hardware.x: {written}\n")
    (manager,) = nodes("controller_manager", params=str(path))
    assert manager.parameters["hardware.x"] == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("controler_manager: {ros__parameters: {mode: effort}}", "'/controller_manager'?"),
        ("controller_manager: {mode: effort}", "`ros__parameters:`"),
    ],
)
def test_a_parameter_file_that_would_do_nothing_is_refused(tmp_path, text, cause):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(ConfigError, match=re.escape(cause)):
        nodes("controller_manager", params=str(tmp_path / "params.yaml"))


def test_dds_stays_on_this_host_unless_asked():
    closed, opened = map(environment.discovery_variables, ("localhost", "subnet"))
    assert closed["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert closed["FASTDDS_DEFAULT_PROFILES_FILE"].endswith("loopback.xml")
    assert opened == {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
