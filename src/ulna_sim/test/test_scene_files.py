import math
from itertools import combinations

import mujoco
import numpy as np
import pytest
import trimesh

from ulna_client.records import environment_state, scene_success
from ulna_core import ConfigError, load_robot
from ulna_core.scene_file import load_scene, scene_names
from ulna_sim.physics import place_mimics
from ulna_sim.simulator import MujocoSimulator

SO101 = load_robot("so101")
BLOCK = "block: {box: [0.02, 0.02, 0.02], at: [0.2, 0.1]}"


@pytest.fixture
def simulate(tmp_path):
    def build(text, encoding="utf-8"):
        (tmp_path / "scene.yaml").write_bytes(text.encode(encoding))
        simulator = MujocoSimulator(SO101, "servo", str(tmp_path / "scene.yaml"))
        simulator.activate()
        return simulator

    return build


def settled(simulator, steps=400):
    for _ in range(steps):
        simulator.step()
    return {box.name: box.record() for box in simulator.scene()}


@pytest.mark.parametrize("name", scene_names()[1:])
def test_a_built_in_scene_has_a_task_and_goals(name):
    scene = load_scene(name, SO101)
    assert scene.settings.task and scene.goals


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("objects: {a: {box: [30, 20, 20], at: [0.2, 0]}}", "objects.a.box.0: .*in metres"),
        ("objects: {a: {at: [0.2, 0]}}", "objects.a: needs exactly one shape"),
        ("objects: {a: {sphere: 0.02}}", "objects.a.at: is missing"),
        ("objects: {a: {sphere: 0.02, at: [2, 0]}}", "objects.a.at: is off the table"),
        ("objects: {a: {sphere: 0.02, at: [0.2, 0, 0]}}", "objects.a.at: is in the table"),
        ("objects: {a: {sphere: 0.02, at: [0.2, 0], colour: 1}}", "did you mean 'color'"),
        ("objects: {a: {mesh: no.stl, at: [0.2, 0]}}", "objects.a.mesh: cannot read"),
        ("objects: {table: {sphere: 0.02, at: [0.2, 0]}}", "objects.table: is the name"),
        (f"objects: {{{BLOCK}, b: {{sphere: 0.02, at: [0.2, 0.11]}}}}", "block.at: overlaps b"),
        (f"objects: {{{BLOCK}}}\nsuccess: {{above: {{object: blok, height: 1}}}}", "above.object"),
        (f"objects: {{{BLOCK}}}\nsuccess: judge.py:done", "success: there is no file"),
        ("cameras: {wrist: {width: 1}}", r"scene.yaml: cameras.wrist.width"),
        ("version: 2", "upgrade Ulna"),
    ],
)
def test_a_mistake_is_refused_with_its_key(simulate, text, message):
    with pytest.raises(ConfigError, match=message):
        simulate(text)


def test_seeded_starts_repeat_and_never_overlap(simulate):
    ball = "{sphere: 0.03, at: [0.22, 0.0], spread: {xy: [0.06, 0.06]}}"
    simulator = simulate("objects:\r\n" + "".join(f"  {n}: {ball}\r\n" for n in "abc"), "utf-16")
    starts = []
    for seed in (*range(30), 0):
        simulator.seed(seed)
        simulator.reset()
        starts.append(environment_state(boxes := [b.record() for b in simulator.scene()]))
        assert all(math.dist(a.position, b.position) > 0.05 for a, b in combinations(boxes[1:], 2))
    assert starts[0] == starts[-1] != starts[1] and len(starts[0]) == 21


def test_each_spread_is_drawn(simulate):
    simulator = simulate(
        "objects: {a: {sphere: 0.02, at: [0.2, 0], spread: {mass: .01, friction: .3, color: .2}}}\n"
        "spread: {light: 0.3, camera: {xyz: [0.01, 0.01, 0.01]}, servo: {stiffness: 0.2}}"
    )
    model, draws = simulator.world.model, []
    for seed in (1, 2, 1):
        simulator.seed(seed)
        simulator.reset()
        seen = {box.name: box for box in simulator.scene()}
        physical = (
            model.body("a").mass[0],
            model.geom("a").friction[0],
            simulator.plant.stiffness[0],
        )
        looks = seen["a"].rgba[0], seen["light"].rgba[0], seen["camera/wrist"].pose.position[0]
        draws.append(np.array((*physical, *looks)))
    assert (draws[0] == draws[2]).all() and (draws[0] != draws[1]).all()


def test_a_concave_mesh_keeps_its_hollow(simulate, tmp_path):
    trimesh.creation.annulus(30, 36, 30, sections=16).export(tmp_path / "ring.stl")
    simulator = simulate(
        "objects:\n"
        "  ring: {mesh: ring.stl, scale: 0.001, fixed: true, at: [0.2, -0.15]}\n"
        "  ball: {sphere: 0.02, at: [0.2, -0.15, 0.06]}\n"
        "success: {inside: {object: ball, container: ring}}"
    )
    assert scene_success(simulator.scene()) is False
    boxes = settled(simulator)
    assert boxes["ball"].position[2] == pytest.approx(0.0076, abs=1e-3) and boxes["ball"].at_goal
    assert trimesh.load_mesh(boxes["ring"].mesh).extents == pytest.approx(1)


def test_beside_a_round_container_or_under_an_upturned_one_is_not_inside(simulate, tmp_path):
    trimesh.creation.annulus(0.07, 0.075, 0.03, sections=16).export(tmp_path / "ring.stl")
    goal = "\nsuccess: {inside: {object: bead, container: pot}}"
    bead = "bead: {box: [0.01, 0.01, 0.01], at: [0.2, -0.15]}"
    in_a_corner = f"objects: {{pot: {{mesh: ring.stl, fixed: true, at: [0.27, -0.22]}}, {bead}}}"
    assert settled(simulate(in_a_corner + goal), 100)["bead"].at_goal is False
    simulator = simulate(f"objects: {{pot: {{tray: [.06, .06, .03], at: [.2, .1]}}, {bead}}}{goal}")
    simulator.world.data.qpos[-14:-7] = (0.2, -0.15, 0.0126, 0, 1, 0, 0)
    assert settled(simulator, 100)["bead"].at_goal is False


def test_no_draw_does_the_task_by_itself(simulate):
    scene = "objects: {a: {sphere: 0.02, at: [0.2, 0], spread: {xy: [0.03, 0.03]}}}\nsuccess: "
    simulator = simulate(scene + "{near: {object: a, at: [0.2, 0], distance: 0.03}}")
    for seed in range(20):
        simulator.seed(seed)
        simulator.reset()
        assert scene_success(simulator.scene()) is False
    with pytest.raises(ConfigError, match="success: holds at every start"):
        simulate(scene + "{near: {object: a, at: [0.2, 0], distance: 0.1}}")


@pytest.mark.parametrize(
    ("success", "holds"),
    [
        ("{above: {object: top, target: block}}", True),
        ("{above: {object: block, target: top}}", False),
        ("{above: {object: top, height: 0.03}}", False),
        ("[near: {object: top, at: [0.2, 0.11]}, above: {object: top, height: 0.015}]", True),
        ("{near: {object: top, target: block, distance: 0.01}}", False),
        ("judge.py:high", True),
    ],
)
def test_success_tests(simulate, tmp_path, success, holds):
    (tmp_path / "judge.py").write_text("def high(seen): return seen['top'].position[2] > 0.02")
    top = "top: {cylinder: [0.015, 0.02], at: [0.2, 0.1, 0.029]}"
    simulator = simulate(f"objects: {{{BLOCK}, {top}}}\nsuccess: {success}")
    assert scene_success(settled(simulator, 200).values()) is holds


def test_two_robots_share_a_world_and_each_sees_it_from_its_own_base():
    left, right = (
        MujocoSimulator(SO101, "servo", "handover", world="one", place=place)
        for place in ("left", "right")
    )
    left.push("cube", np.array((0.5, 0, 0)), np.zeros(3), 0.05)
    for _ in range(100):
        left.step()
        right.step()
    here, there = (each.scene()[-1].pose.position for each in (left, right))
    assert here[0] > 0.23 and there - here == pytest.approx((0, 0.34, 0))
    left.reset()
    assert right.read().resets == 1 and right.read().time == pytest.approx(0.1)


def test_only_a_joint_equality_is_a_mimic():
    bodies = "".join(f'<body name="{n}"><joint name="{n}"/><geom size="1"/></body>' for n in "abc")
    model = mujoco.MjModel.from_xml_string(
        f"<mujoco><worldbody>{bodies}</worldbody><equality><weld body1='a' body2='b'/>"
        "<joint joint1='c'/><joint joint1='b' joint2='a' polycoef='0.1 2 0 0 0'/>"
        "</equality></mujoco>"
    )
    place_mimics(model, qpos := np.array((0.2, 0.0, 0.7)))
    assert qpos == pytest.approx((0.2, 0.5, 0.7))
