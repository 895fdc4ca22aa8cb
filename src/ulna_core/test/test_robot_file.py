import math
import re

import pytest

from ulna_core import CommandRefused, ConfigError, load_robot, meshes
from ulna_core.cameras import camera_names
from ulna_core.model import Model
from ulna_core.robot_file import default_places, place_text, placed

URDF = """<robot name="pair">
  <link name="base"/><link name="upper"/><link name="tip"/>
  <joint name="turn" type="continuous"><parent link="base"/><child link="upper"/></joint>
  <joint name="slide" type="prismatic"><parent link="upper"/><child link="tip"/>
    <limit lower="0.1" upper="0.3" effort="5" velocity="0.2"/></joint>
</robot>"""


@pytest.fixture
def load(tmp_path):
    def load(yaml, urdf=URDF, encoding="utf-8"):
        folder = tmp_path / "mein Ärmchen"
        folder.mkdir(exist_ok=True)
        (folder / "pair.urdf").write_text(urdf, encoding=encoding, newline="")
        (folder / "robot.yaml").write_text(yaml, encoding=encoding, newline="")
        return load_robot(folder / "robot.yaml")

    return load


def test_one_line_is_enough(load):
    robot = load("urdf: pair.urdf")
    assert robot.names == ["turn", "slide"]
    assert robot.upper.tolist() == [math.inf, 0.3]
    assert robot.home.tolist() == [0.0, 0.1]
    assert robot.max_speed.tolist() == [4.0, 0.2]
    assert (robot.has_dynamics, robot.tcp, robot.default_mode) == (False, None, "position")
    assert Model(robot).pose(robot.home, "tip").position.tolist() == [0.1, 0, 0]


def test_xacro_is_expanded(load):
    xacro = URDF.replace('"pair">', '"pair" xmlns:xacro="http://www.ros.org/wiki/xacro">')
    assert load("urdf: pair.urdf", xacro.replace('"0.3"', '"${0.25 * 2}"')).upper[1] == 0.5
    with pytest.raises(ConfigError, match=r"xacro failed.*reach"):
        load("urdf: pair.urdf", xacro.replace('"0.3"', '"${reach}"'))


def test_a_file_can_extend_another(load):
    robot = load("extends: so101\nfloor_height: 0.02\njoints: {elbow_flex: {home: 0.2}}")
    elbow = robot.joints[2]
    assert (elbow.home, elbow.task_lower, elbow.armature) == (0.2, -1.19, 0.028)
    assert robot.floor_height == 0.02


def test_null_removes_what_is_inherited(load):
    robot = load("extends: so101\ncameras: {overhead: null, side: null}\ngripper: null")
    assert (camera_names(robot), robot.gripper) == (["wrist", "side"], None)


def test_a_simulators_file_is_found_from_the_robot_file(load):
    robot = load("extends: so101\nsim: {simulator: 'lag.py:Lag', table_height: 0.1}")
    assert robot.simulator == f"{robot.path.parent / 'lag.py'}:Lag"
    assert robot.settings.section("sim").number("table_height") == 0.1


def test_a_narrower_range_narrows_the_inherited_task_range(load):
    joint = load("extends: so101\njoints: {elbow_flex: {range: [-1, 1.68]}}").joints[2]
    assert (joint.task_lower, joint.task_upper) == (-1, 1.68)
    with pytest.raises(ConfigError, match="task_range: must overlap"):
        load("urdf: pair.urdf\njoints: {turn: {range: [0, 1], task_range: [2, 3]}}")


def test_a_limit_and_a_back_end_are_found_from_the_file_that_names_them(load, tmp_path):
    named = "extends: so101\nguard: {limits: [a.py:A, b:B]}\nhardware: {type: c.py:C}"
    first = load(named)
    assert first.settings.hardware["type"] == "c.py:C"  # left to the working directory
    folder = first.path.parent
    (folder / "c.py").touch()
    (tmp_path / "child.yaml").write_text(f"extends: {first.path}", encoding="utf-8")
    settings = load_robot(tmp_path / "child.yaml").settings
    assert list(settings.guard.limits) == [f"{folder / 'a.py'}:A", "b:B"]
    assert settings.hardware["type"] == f"{folder / 'c.py'}:C"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_editors_save_them(load, encoding):
    yaml = (
        "urdf: pair.urdf\r\nname: Ärmchen\r\nnatural_frequency: 50\r\nall_joints: {damping: 1e-3}"
    )
    robot = load(yaml, '<?xml version="1.0"?>\r\n' + URDF.replace("\n", "\r\n"), encoding)
    assert (robot.name, robot.natural_frequency, robot.joints[0].damping) == ("Ärmchen", 50, 0.001)


@pytest.mark.parametrize(
    ("yaml", "cause"),
    [
        ("", "urdf: is missing"),
        ("- a list", "must hold `key: value` lines"),
        ("urdf: [pair.urdf", "not valid YAML"),
        ("urdf:\xa0pair.urdf\nname: pair", "no-break space"),
        (
            "urdf: pair.urdf\nurdf: pair.urdf",
            "line 2: not valid YAML: the key 'urdf' is given twice",
        ),
        ("urdf: absent.urdf", "cannot find 'absent.urdf'"),
        ("version: 2", "newer than this Ulna"),
        ("extends: robot.yaml", "leads back"),
        ("extends: so101\ngriper: gripper", "did you mean 'gripper'"),
        ("extends: so101\ntcp: gripper_frame", "did you mean 'gripper_frame_link'"),
        ("extends: so101\njoints: {elbow: {home: 0}}", "did you mean 'elbow_flex'"),
        ("extends: so101\njoints: {gripper: {hom: 0}}", "joints.gripper.hom: unknown key"),
        ("extends: so101\njoints: {gripper: {home: 45}}", "joints.gripper.home: must be from"),
        ("extends: so101\nall_joints: {max_speed: .nan}", "must be a finite number"),
        ("urdf: pair.urdf\nmode: task_pd_raw", "unknown value 'task_pd_raw'"),
        ("#" * 300_000, "larger than the limit of 256 kB"),
    ],
    ids=lambda text: text[:30],
)
def test_a_broken_yaml_names_its_cause(load, yaml, cause):
    with pytest.raises(ConfigError, match=re.escape(cause)):
        load(yaml)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</robot>", "", "not valid XML"),
        ("robot", "mujoco", "not a URDF"),
        ('child link="tip"', 'child link="top"', "joint 'slide': unknown link 'top'"),
        ('child link="tip"', 'child link="upper"', "child of more than one joint"),
        ('name="slide"', 'name="turn"', "needs a name of its own"),
        ('upper="0.3"', 'upper="0,3"', "<limit upper> must be 1 finite number"),
        ('upper="0.3"', 'upper="0.0"', "lower is below its upper"),
        ("continuous", "floating", "unknown type 'floating'"),
        ('parent link="base"', 'parent link="tip"', "form a loop"),
    ],
)
def test_a_broken_urdf_names_its_cause(load, old, new, cause):
    with pytest.raises(ConfigError, match=re.escape(cause)):
        load("urdf: pair.urdf", URDF.replace(old, new))


def test_joints_are_matched_by_name():
    robot = load_robot("so101")
    assert robot.match(["gripper", "shoulder_pan"], [1, 2]) == {5: 1.0, 0: 2.0}
    with pytest.raises(CommandRefused, match="no value for shoulder_pan"):
        robot.match_all(robot.names[1:], [0] * 5)


def test_the_official_meshes_are_shown_when_installed():
    robot = load_robot("so101")
    assert "<mesh" not in robot.description(with_meshes=False)
    if meshes.resolve(robot.settings.meshes, robot.path.parent) is None:
        pytest.skip("example-robot-data is not installed")
    addresses = re.findall(r'<mesh filename="([^"]+)"', robot.description())
    assert len(set(addresses)) == 13
    assert all(a.startswith("file://") and meshes.resolve(a, robot.path) for a in addresses)


def xacro(inside):
    return URDF.replace('"pair">', f'"pair" xmlns:xacro="http://www.ros.org/wiki/xacro">{inside}')


def chain(count):
    joint = '<link name="l{1}"/><joint name="j{1}" type="continuous">'
    joint += '<parent link="l{0}"/><child link="l{1}"/></joint>'
    joints = "".join(joint.format(index, index + 1) for index in range(count))
    return f'<robot><link name="l0"/>{joints}</robot>'


def test_xacro_is_given_the_robot_files_arguments(load):
    text = xacro('<xacro:unless value="$(arg sound)"><link/></xacro:unless>')
    text = text.replace('"0.3"', '"$(arg reach)"')
    given = "urdf: pair.urdf\nxacro_args: {reach: 0.45, sound: true}"
    assert load(given, text, "utf-16").upper[1] == 0.45
    with pytest.raises(ConfigError, match=r"sound.*xacro_args"):
        load("urdf: pair.urdf", text)


def test_a_bare_urdf_is_a_robot_and_can_be_extended(load):
    extended = load("extends: pair.urdf\ntcp: tip")
    bare = load_robot(extended.urdf.path)
    assert (extended.name, extended.tcp) == ("robot", "tip")
    assert (bare.name, bare.tcp, bare.names) == ("pair", None, ["turn", "slide"])


def test_the_longest_chain_loads(load):
    longest = chain(1000).replace("continuous", "fixed", 990)
    assert Model(load("urdf: pair.urdf", longest)).pinocchio.nq == 10


ALIAS_BOMB = "".join(f"  a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))
ENTITY_BOMB = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 9}">' for i in range(12))
ENDLESS = {
    "tags nest deeper than the limit of 64": URDF.replace("<link", "<a>" * 200_000 + "<link", 1),
    "2,000 joints, and the limit is 1,000": chain(2000),
    "201 of its joints move, and the limit is 200": chain(201),
    "not valid XML": f'<!DOCTYPE robot [<!ENTITY e0 "e">{ENTITY_BOMB}]><robot>&e12;</robot>',
    "leads back to itself": xacro('<xacro:macro name="m"><xacro:m/></xacro:macro><xacro:m/>'),
    "cannot find the package 'absent'": xacro('<xacro:include filename="$(find absent)/a"/>'),
    "MB of memory": xacro("<a>${'a' * 2**31}</a>"),
    "s of computing": xacro("<a>${9**9**9}</a>"),
    "mimic each other": URDF.replace("</joint>", '<mimic joint="turn"/></joint>'),
}


@pytest.mark.parametrize("cause", ENDLESS)
def test_an_endless_description_is_refused(load, cause):
    with pytest.raises(ConfigError, match=re.escape(cause)):
        load("urdf: pair.urdf", ENDLESS[cause])


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ("&own {again: *own}", "the anchor &own refers to itself"),
        (f"\n  a0: &a0 1\n{ALIAS_BOMB}", "aliases stand for more than the limit"),
        ("[" * 100_000, "nest deeper than the limit of 64"),
    ],
    ids=lambda text: text[:10],
)
def test_an_endless_yaml_is_refused(load, section, cause):
    with pytest.raises(ConfigError, match=re.escape(cause)):
        load(f"extends: so101\nsim: {section}")


def test_an_anchor_can_be_shared(load):
    robot = load("urdf: pair.urdf\njoints: {turn: &slow {max_speed: 0.1}, slide: {<<: *slow}}")
    assert robot.max_speed.tolist() == [0.1, 0.1]


@pytest.mark.parametrize("names", [("a", "b"), ("right", "left"), ("arm_right", "b", "Left_arm")])
def test_several_robots_stand_in_a_row_with_left_on_the_left(load, names):
    robot = load("extends: so101\nbase_pose: {xyz: [1, 0, 0.7], rpy: [0, 0, 0.5]}")
    places = default_places(robot, names)
    bases = {name: placed(robot, place_text(places[name])).base_pose for name in names}
    leftmost = names[0] if names[0] == "a" else names[-1]
    assert bases[leftmost].position == pytest.approx([1, 0.425 * (len(names) - 1), 0.7])
    assert len({round(base.position[1], 3) for base in bases.values()}) == len(names)
