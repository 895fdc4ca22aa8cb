"""Robot descriptions as other people write them, simulated."""

import numpy as np
import pytest
import trimesh

from ulna_control.stepped import SteppedRobot
from ulna_core import load_robot
from ulna_core.files import warn_once
from ulna_core.model import LinkPoses, Model

XACRO = 'xmlns:xacro="http://www.ros.org/wiki/xacro"'
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 684\n"


def inertial(mass=0.1, moments=(1e-4, 1e-4, 1e-4), x=0.0):
    xx, yy, zz = moments
    return f"""<inertial><origin xyz="{x} 0 0"/><mass value="{mass}"/>
      <inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/></inertial>"""


def link(name, parent, inside, kind="revolute", at="0 0 0", span=1.5, more=""):
    """A link, and the joint of the same name that moves it."""
    axis = "0 1 0" if kind == "revolute" else "0 0 1"
    return f"""<link name="{name}">{inside}</link>
      <joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{name}"/>
      <origin xyz="{at}"/><axis xyz="{axis}"/>{more}
      <limit lower="{-span}" upper="{span}" effort="10" velocity="3"/></joint>"""


def robot(*parts, attributes=""):
    return f'<robot name="test" {attributes}><link name="base"/>{"".join(parts)}</robot>'


def package(name):
    return f"<package><name>{name}</name></package>"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.delenv("AMENT_PREFIX_PATH", raising=False)
    warn_once.cache_clear()

    def write(name, content):
        (path := tmp_path / "src" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def settled(path, target, seconds=2.0, **options):
    arm = SteppedRobot.simulated(str(path), mode="joint_pd_compensated", **options)
    arm.commands.target_joints(arm.robot.names, target)
    arm.run(seconds)
    return arm


@pytest.mark.parametrize("home", ["swing-main", "parts", "other_repository/parts-1.0"])
def test_xacro_finds_the_package_that_holds_it_or_lies_beside(write, home):
    write("swing-main/package.xml", package("swing"))
    name = "swing" if home == "swing-main" else "parts"
    write(f"{home}/package.xml", package(name))
    rod = link("rod", "base", inertial(x=0.05))
    write(f"{home}/urdf/rod.xacro", f"<robot {XACRO}>{rod}</robot>")
    include = f'<xacro:include filename="$(find {name})/urdf/rod.xacro"/>'
    unused = "<gazebo><parameters>$(find absent)/gains.yaml</parameters></gazebo>"
    path = write("swing-main/urdf/swing.urdf.xacro", robot(include, unused, attributes=XACRO))
    assert settled(path, [0.7]).state.position == pytest.approx([0.7], abs=1e-3)


@pytest.mark.parametrize(
    ("flawed", "told"),
    [
        (inertial(moments=(1e-5, 2e-5, 9e-5)), "triangle inequality"),
        (inertial(moments=(0, 0, 0)), "not positive"),
        (inertial(moments=(-1e-5, 1e-5, 1e-5)), "not positive"),
        ('<inertial><mass value="0.1"/></inertial>', "not positive"),
        (inertial(0, (0, 0, 0)), "no mass"),
        (inertial(-1), "no mass"),
        ("", "no mass"),
    ],
    ids=lambda text: text[:8],
)
def test_an_impossible_inertia_is_mended_and_named(write, caplog, flawed, told):
    upper = link("upper", "base", inertial(0.3, x=0.06))
    write("arm.urdf", robot(upper, link("fore", "upper", flawed, at="0.12 0 0")))
    arm = settled(write("arm.yaml", "urdf: arm.urdf\nall_joints: {armature: 0.01}"), [0.5, -0.8])
    assert arm.state.position == pytest.approx([0.5, -0.8], abs=1e-3)
    (warning,) = caplog.messages
    assert "'fore'" in warning and told in warning


@pytest.mark.parametrize("name", ["so101", "arm6", "ouro"])
def test_sound_inertias_are_not_warned_of(write, caplog, name):
    load_robot(name)
    assert caplog.messages == []


def press(write, uri):
    """Where a punch of 0.1 m comes to rest, when it is sent 0.04 m into the table.

    The guard is not told of the table, so that it is the simulated mesh that stops the punch.
    """
    shape = f'<collision><geometry><mesh filename="{uri}"/></geometry></collision>'
    punch = link("punch", "base", inertial(0.2) + shape, "prismatic", "0 -0.2 0.1", 0.1)
    write("press-main/package.xml", package("press"))
    path = write("press-main/urdf/press.urdf", robot(punch))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ulna_control.limits.setup._own_table", lambda _: None)
        return settled(path, [-0.09], 1.0, scene="cube").state.position[0]


@pytest.mark.parametrize(
    ("uri", "kind"),
    [
        ("package://press/meshes/a punch.stl", "stl"),
        ("package://press/meshes/a%20punch.stl", "stl"),
        ("package:///press/meshes/a punch.stl", "stl"),
        ("package://press-main/meshes/a punch.stl", "stl"),
        ("file:///elsewhere/share/press/meshes/a punch.stl", "stl"),
        ("package://never_made/meshes/a punch.stl", "stl"),
        ("..\\meshes\\a punch.stl", "stl_ascii"),
        ("../meshes/a punch.obj", "obj"),
        ("../meshes/a punch.dae", "dae"),
        ("../meshes/a punch.glb", "glb"),
    ],
)
def test_a_mesh_is_found_and_read(write, caplog, uri, kind):
    write(
        f"press-main/meshes/a punch.{kind[:3]}", trimesh.creation.box([0.1] * 3).export(None, kind)
    )
    assert press(write, uri) == pytest.approx(-0.05, abs=3e-3)
    assert caplog.messages == []


def test_a_collada_file_keeps_its_unit(write):
    text = trimesh.creation.box([100] * 3).export(None, "dae").decode()
    write(
        "press-main/punch.dae",
        text.replace("<up_axis>", '<unit name="mm" meter="0.001"/><up_axis>'),
    )
    assert press(write, "../punch.dae") == pytest.approx(-0.05, abs=3e-3)


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("punch.stl", LFS_POINTER, "Git LFS"),
        ("punch.stl", "", "no sound triangles"),
        ("punch.dae", "<COLLADA", "cannot read"),
        ("punch.step", "ISO-10303-21;", "none of .stl"),
        ("punch.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3", "flat"),
        ("punch.stl", None, "cannot find"),
    ],
    ids=lambda text: str(text)[:10],
)
def test_an_unusable_mesh_is_named_and_left_out(write, caplog, name, content, told):
    if content is not None:
        write(f"press-main/{name}", content)
    assert press(write, f"../{name}") == pytest.approx(-0.09, abs=3e-3)
    (warning,) = caplog.messages
    assert name in warning and told in warning


def finger(name, mimic=""):
    return link(name, "base", inertial(0.03), "prismatic", span=0.04, more=mimic)


def test_mimic_joints_hold_under_gravity_also_in_a_chain(write):
    pad = finger("a_pad", '<mimic joint="lower" multiplier="0.5" offset="0.001"/>')
    lower = finger("lower", '<mimic joint="grip" multiplier="-1" offset="0.004"/>')
    arm = settled(write("hand.urdf", robot(finger("grip"), lower, pad)), [0.02])
    assert arm.state.position == pytest.approx([0.02], abs=1e-4)
    assert arm.manager.model.gravity(np.zeros(1)) == pytest.approx([0.03 * 9.81 * (1 - 1 - 0.5)])
    assert LinkPoses(arm.robot.urdf)({"grip": 0.02})["a_pad"].position[2] == pytest.approx(-0.007)


def test_the_model_of_a_parallel_linkage_is_that_of_its_free_joints_tied(write):
    def linkage(mimic):
        fore = link("fore", "upper", inertial(x=0.04), at="0.1 0 0", more=mimic)
        return Model(load_robot(write("a.urdf", robot(link("upper", "base", inertial()), fore))))

    tied, free = linkage('<mimic joint="upper" multiplier="-2"/>'), linkage("")
    q, v, a, ratios = np.array([0.4]), np.array([1.5]), np.array([-3.0]), np.array([1, -2])
    torque = tied.inverse_dynamics(q, v, a)
    assert torque == pytest.approx(
        ratios @ free.inverse_dynamics(q * ratios, v * ratios, a * ratios)
    )
    assert tied.forward_dynamics(q, v, torque) == pytest.approx(a)
    assert tied.jacobian(q, "fore")[:, 0] == pytest.approx(
        free.jacobian(q * ratios, "fore") @ ratios
    )
