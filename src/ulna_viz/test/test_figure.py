import numpy as np
import pytest

pytest.importorskip("trimesh")

import trimesh

from ulna_core import load_robot
from ulna_core.model import Model
from ulna_viz.viewer.figure import Figure

PINCER = """<robot name="pincer">
  <link name="base_link"><visual>
    <geometry><mesh filename="{mesh}" scale="0.001 0.001 0.001"/></geometry>
    <material name="red"><color rgba="1 0 0 1"/></material>
  </visual></link>
  <link name="left"/> <link name="right"/>
  <joint name="open" type="prismatic">
    <parent link="base_link"/><child link="left"/><axis xyz="0 2 0"/><limit lower="0" upper="1"/>
  </joint>
  <joint name="follow" type="prismatic">
    <parent link="base_link"/><child link="right"/><axis xyz="0 1 0"/><limit lower="-1" upper="0"/>
    <mimic joint="open" multiplier="-1" offset="-0.01"/>
  </joint>
</robot>"""
ELSEWHERE = "file:///on/another/machine/share/pincer/palm.stl"


@pytest.mark.parametrize("name", ["so101", "arm6"])
def test_links_are_where_pinocchio_puts_them(name):
    robot = load_robot(name)
    position = np.random.default_rng(1).uniform(robot.lower, robot.upper)
    poses = Figure(robot.urdf.text).poses(dict(zip(robot.names, position, strict=True)))
    for link in robot.urdf.links:
        expected = Model(robot).pose(position, link)
        assert poses[link].position == pytest.approx(expected.position)
        assert poses[link].rotation == pytest.approx(expected.rotation)


def test_sliding_and_mimic_joints_move():
    poses = Figure(PINCER.format(mesh=ELSEWHERE)).poses({"open": 0.03})
    assert (poses["left"].position[1], poses["right"].position[1]) == pytest.approx((0.03, -0.04))


def test_another_machines_mesh_is_taken_from_the_same_package_here(tmp_path, monkeypatch):
    (tmp_path / "share/pincer").mkdir(parents=True)
    trimesh.creation.box((20, 40, 60)).export(tmp_path / "share/pincer/palm.stl")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    figure = Figure(PINCER.format(mesh=ELSEWHERE))
    (palm,) = figure.parts
    assert np.ptp(palm.vertices, axis=0) == pytest.approx([0.02, 0.04, 0.06])
    assert (palm.rgba, figure.plain_links) == ((1, 0, 0, 1), [])


def test_a_missing_or_broken_mesh_gives_way_to_plainer_shapes(tmp_path):
    (tmp_path / "broken.stl").write_text("not a mesh")
    for mesh in (ELSEWHERE, tmp_path / "broken.stl"):
        figure = Figure(PINCER.format(mesh=mesh))
        assert figure.plain_links == [part.link for part in figure.parts] == ["base_link"]
    own = [p for p in Figure(load_robot("so101").urdf.text).parts if p.link == "base_link"]
    stand_ins = Figure(PINCER.format(mesh=ELSEWHERE), "so101").parts
    assert [part.rgba for part in stand_ins] == [part.rgba for part in own]
