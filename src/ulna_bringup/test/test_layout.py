"""The rules that keep the workspace in shape."""

import ast
import sys
import xml.etree.ElementTree as ET

import pytest
import yaml

from processes import ROOT

PACKAGES = sorted(path.parent.name for path in ROOT.glob("src/*/package.xml"))
FOR_ALL = {"ulna_core", "ulna_client"}
FURTHER_EDGES = {
    "ulna_teleop": {"ulna_gateway"},
    "ulna_labs": {"ulna"},
    "ulna_ouro": {"ulna_sim", "ulna_hardware", "ulna_control"},
    "ulna_bringup": set(PACKAGES) - {"ulna", "ulna_learn"},
    "ulna_learn": set(PACKAGES),
    "ulna": set(PACKAGES),
}
ROSDEP = {
    "PIL": "python3-pil",
    "cryptography": "python3-cryptography",
    "filelock": "python3-filelock",
    "matplotlib": "python3-matplotlib",
    "numpy": "python3-numpy",
    "pydantic": "python3-pydantic",
    "pydantic_core": "python3-pydantic",
    "serial": "python3-serial",
    "tf2_ros": "tf2_ros_py",
    "tqdm": "python3-tqdm",
    "websockets": "python3-websockets",
    "xacro": "xacro",
    "yaml": "python3-yaml",
}
"""Each key is in ros/rosdistro. Other libraries come from pyproject.toml, by `make colcon`:
most have no key, and rosdep refuses to run pip on a system's Python."""
OTHER_KEYS = {
    *("builtin_interfaces", "control_msgs", "controller_manager_msgs", "diagnostic_msgs"),
    *("geometry_msgs", "rcl_interfaces", "rosgraph_msgs", "sensor_msgs", "std_msgs", "std_srvs"),
    *("tf2_msgs", "trajectory_msgs", "visualization_msgs", "rclpy", "launch", "launch_ros"),
    *("compressed_image_transport", "robot_state_publisher", "ros2launch", "rosbag2", "rviz2"),
    *("tf2_ros", "python3-pytest", "python3-venv"),
}
"""Add a key here or above only once `rosdep resolve` knows it, for each ROS of docs/ros.md."""


def is_ros(module):
    top = module.split(".")[0]
    return top in ("rclpy", "launch", "launch_ros", "tf2_ros") or top.endswith(
        ("_msgs", "_srvs", "_interfaces")
    )


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def sources(package):
    return sorted((ROOT / "src" / package / package).rglob("*.py"))


def imported_by(package):
    tops = {module.split(".")[0] for path in sources(package) for module in imports(path)}
    return tops - sys.stdlib_module_names - {package}


@pytest.mark.parametrize("package", PACKAGES)
def test_packages_import_only_along_the_allowed_edges(package):
    allowed = set() if package == "ulna_client" else FOR_ALL | FURTHER_EDGES.get(package, set())
    assert imported_by(package) & set(PACKAGES) <= allowed


@pytest.mark.parametrize("package", PACKAGES)
def test_package_xml_declares_what_is_imported(package):
    manifest = ET.parse(ROOT / "src" / package / "package.xml")
    declared = {element.text for element in manifest.iter("exec_depend")}

    modules = imported_by(package)
    keys = {ROSDEP.get(m, m) for m in modules if m in ROSDEP or m in PACKAGES or is_ros(m)}
    assert keys - declared == set()


@pytest.mark.parametrize("package", PACKAGES)
def test_package_xml_names_only_keys_that_rosdep_is_known_to_resolve(package):
    manifest = ET.parse(ROOT / "src" / package / "package.xml")
    declared = {element.text for element in manifest.iter() if element.tag.endswith("depend")}
    assert declared - {*PACKAGES, *ROSDEP.values(), *OTHER_KEYS} == set()


@pytest.mark.parametrize("package", PACKAGES)
def test_only_nodes_and_ros_folders_import_ros(package):
    for path in sources(package):
        if not (path.stem.endswith("_node") or "ros" in path.relative_to(ROOT).parts):
            found = [m for m in imports(path) if is_ros(m) or "ros" in m.split(".")]
            assert found == [], path


def test_colcon_takes_no_other_script_for_a_packages_setup():
    for folder in ROOT.iterdir():
        if folder.name not in ("src", "build", "install", "node_modules") and folder.name[0] != ".":
            assert (folder / "COLCON_IGNORE").exists() or not [*folder.rglob("setup.py")]


def test_the_compose_file_fits_the_image_and_the_command():
    from ulna_bringup.cli import SUBCOMMANDS
    from ulna_bringup.plan import arguments

    services = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]
    assert {"sim", "hardware"} <= services.keys()
    for service in services.values():
        assert service["network_mode"] == "host"
        assert (
            ROOT / "docker" / service["build"]["context"] / service["build"]["dockerfile"]
        ).is_file()
        match service["command"]:
            case ["ros2", "launch", "ulna_bringup", file, *given]:
                assert (ROOT / "launch" / file).is_file()
                assert {word.split(":=")[0] for word in given} <= arguments(
                    file.split(".")[0]
                ).keys()
            case command:
                assert command[0] == "ulna" and command[1] in SUBCOMMANDS
    for line in (ROOT / "docker/Dockerfile").read_text().splitlines():
        if line.startswith("COPY"):
            assert all((ROOT / source).exists() for source in line.split()[1:-1])
