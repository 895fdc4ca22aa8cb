"""From the page's messages to the simulated arm, in stepped time."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepped_port import SteppedPort
from ulna_bringup.plan import make_plan
from ulna_client import Contact, Episode
from ulna_control.stepped import SteppedRobot
from ulna_core import CommandRefused, ConfigError, load_robot
from ulna_core.cameras import load_camera
from ulna_core.errors import CommandOverridden
from ulna_core.geometry import Pose, rotation_from_rpy
from ulna_sim.simulator import MujocoSimulator
from ulna_teleop import vectors as v
from ulna_teleop.arbiter import IDLE_AFTER, SEAT_KEPT, TAKEN, OperatorArbiter
from ulna_teleop.arm import OWNER, SLACK, Arm
from ulna_teleop.profile import Profile
from ulna_teleop.protocol import MalformedInput, parse
from ulna_teleop.session import TeleopSession

DT = 0.01
BUTTONS = ("trigger", "grip", None, "stick", "lower", "upper")


class Scene:
    """Simulated arms, a arbiter, and a page whose hands the test moves."""

    def __init__(self, robot="so101", names=("",), sims=None, known_as=None, **options):
        self.sims = sims or [SteppedRobot.simulated(robot, **options) for _ in names]
        self.ports = list(map(SteppedPort, self.sims, names))
        self.sim, self.port = self.sims[0], self.ports[0]
        self.profile = Profile(self.sim.robot)
        arms = [Arm(known_as or self.sim.robot, port) for port in self.ports]
        self.session = TeleopSession(arms, self.profile)
        self.arbiter = OperatorArbiter(self.session, self.profile.choose, lambda _: None)
        self.page, self.now, self.clock, self.epoch = object(), 100.0, -95.0, 0
        self.hands = {
            side: {
                "pose": [0, 1, 0, 0, 0, 0, 1],
                "estimated": False,
                "buttons": [0] * 6,
                "axes": [],
            }
            for side in ("left", "right")
        }
        self.references, self.pulses = [], []
        self.run(0.05)

    def frame(self):
        time = (self.now + self.clock) * 1e3
        return json.dumps({"type": "frame", "t": time, "epoch": self.epoch, "hands": self.hands})

    def send(self, text):
        return self.arbiter.receive(self.page, text, self.now)

    def run(self, seconds, up=0.0, side="right", deliver=None):
        """The hand rises by `up` metres. `deliver` gets the frames, if they are not to be sent."""
        steps = round(seconds / DT)
        for _ in range(steps):
            self.now += DT
            if up:
                self.hands[side]["pose"][1] += up / steps
            answer = (deliver or self.send)(self.frame())
            self.pulses.append((answer or {}).get("pulses", {}).get(side, 0.0))
            self.arbiter.tick(self.now)
            for sim in self.sims:
                sim.run(DT)
            self.references.append(self.sim.manager.drive.limiter.reference)

    def press(self, side="right", seconds=2 * DT, **buttons):
        for name, value in buttons.items():
            self.hands[side]["buttons"][BUTTONS.index(name)] = value
        self.run(seconds)

    def rises(self, side="right", arm=0):
        """By how many millimetres the TCP follows a hand that rises 20."""
        self.run(0.3)
        start = self.sims[arm].tcp.position[2]
        self.run(0.2, up=0.02, side=side)
        self.run(0.3)
        return round((self.sims[arm].tcp.position[2] - start) * 1e3)

    @property
    def text(self):
        return self.arbiter.status()["arms"][0]["text"]


def lose(_):
    pass


def silence(scene):
    scene.run(0.21, deliver=lose)


def stall_then_burst(scene, stall=0.3):
    """The backlog holds a release, a new squeeze and motion, none of which may count."""
    backlog = []
    for grip, seconds in ((0, 0.03), (1, stall - 0.03)):
        scene.hands["right"]["buttons"][1] = grip
        scene.run(seconds, up=0.05, deliver=backlog.append)
    for text in backlog:
        scene.send(text)
    assert scene.session.late_frames >= 9


def for_a_moment(**change):
    def fault(scene):
        before = scene.hands["right"]
        scene.hands["right"] = before | change
        scene.run(DT)
        scene.hands["right"] = before

    return fault


def unplug(scene):
    hand = scene.hands.pop("right")
    scene.run(DT)
    scene.hands["right"] = hand


def jump(scene):
    scene.hands["right"]["pose"][0] += 0.7


def spin(scene):
    scene.hands["right"]["pose"][3:] = (0, 1, 0, 0)


def recentre(scene):
    scene.epoch += 1
    scene.hands["right"]["pose"][1] += 0.1


def reconnect(scene):
    scene.arbiter.leave(scene.page, "the connection closed")
    scene.page, scene.clock = object(), -scene.now


def state_stops(scene):
    scene.port.age = 0.6
    scene.run(DT)
    scene.port.age = 0.0


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (silence, "nothing came"),
        (stall_then_burst, "nothing came"),
        (lambda scene: stall_then_burst(scene, SEAT_KEPT + 0.5), "nothing came"),
        (for_a_moment(pose=None, buttons=[0] * 6), "tracking was lost"),
        (for_a_moment(estimated=True, pose=[0.7, 1, 0, 0, 0, 0, 1]), "out of the headset's view"),
        (for_a_moment(estimated=True, buttons=[0] * 6), "out of the headset's view"),
        (unplug, "tracking was lost"),
        (jump, "jumped"),
        (spin, "jumped"),
        (recentre, "recentred"),
        (lambda scene: scene.send('{"type": "pause"}'), "hidden"),
        (reconnect, "connection closed"),
        (state_stops, "no state"),
    ],
)
def test_any_doubt_holds_the_arm_until_a_new_squeeze(fault, reason):
    scene = Scene()
    scene.press(grip=1)
    assert scene.rises() == 20
    before = scene.sim.tcp.position
    fault(scene)
    assert scene.rises() == 0
    assert scene.text.startswith("Holding") and reason in scene.text
    scene.press(grip=0)
    with pytest.raises(CommandOverridden):
        scene.sim.commands.target_pose((0.2, 0, 0.2))
    assert scene.sim.tcp.position == pytest.approx(before, abs=2e-4)
    scene.press(grip=1)
    assert scene.rises() == 20
    scene.press(grip=0)
    assert scene.sim.manager.owner is None


def test_a_short_stall_is_ridden_out_and_a_stepped_clock_is_learnt():
    scene, backlog = Scene(), []
    scene.press(grip=1)
    scene.run(0.15, deliver=backlog.append)
    for text in backlog:
        scene.send(text)
    assert scene.rises() == 20
    scene.run(1.0, deliver=lose)
    scene.clock -= 1.0  # the page's clock stood still meanwhile
    scene.press(grip=0, seconds=1.2)
    scene.press(grip=1)
    assert scene.rises() == 20


@pytest.mark.parametrize("plant", ["servo", "torque"])
def test_fifty_clutches_do_not_move_an_arm_that_rests_outside_its_limits(plant, figure):
    robot = load_robot("so101")
    rest = robot.rest.copy()
    rest[1] = math.radians(-103)
    # The plant's stop is further out than the URDF's, as a real arm's is. A load makes it sag.
    xml = robot.urdf.xml()
    xml.find("joint[@name='shoulder_lift']/limit").set("lower", "-1.9")
    joints = tuple(replace(j, home=angle) for j, angle in zip(robot.joints, rest, strict=True))
    real = replace(robot, urdf=robot.urdf.edited(xml), joints=joints)
    hardware = MujocoSimulator(real, plant=plant, payload=0.05)
    hardware.robot = robot
    scene = Scene(sims=[SteppedRobot(hardware)])
    scene.sim.manager.enable()
    scene.run(1.0)
    start, tremor = scene.sim.state.position, np.random.default_rng(1)
    assert math.degrees(start[1]) == pytest.approx(-103, abs=1)
    for _ in range(50):
        scene.hands["right"]["pose"][:3] = tremor.normal((0, 1, 0), 0.05).tolist()
        scene.press(grip=1, seconds=0.05)
        assert scene.sim.manager.owner == OWNER
        scene.press(grip=0)
    moved = math.degrees(np.abs(scene.sim.state.position - start).max())
    assert figure("degrees in all", moved) < 0.5


def test_taking_over_and_handing_back_in_mid_motion_makes_no_step():
    scene, owners = Scene(mode="joint_pd_compensated"), []
    for step in range(200):
        try:
            scene.sim.commands.target_joints(["shoulder_pan"], [0.8 * math.sin(step * 0.03)])
            owners.append("policy")
        except CommandOverridden:
            owners.append("operator")
        scene.hands["right"]["buttons"][1] = int(30 <= step < 120)
        scene.run(DT, up=0.0005)
    assert owners == ["policy"] * 31 + ["operator"] * 90 + ["policy"] * 79
    references = np.array(scene.references)
    assert np.abs(np.diff(references, axis=0)).max() <= 4 * DT + 1e-9
    assert np.ptp(references[55:125, 0]) < 0.005 < abs(references[34, 0] - references[33, 0])


def test_the_trigger_is_analogue_and_a_slack_one_drops_nothing():
    scene = Scene()
    scene.sim.commands.target_joints(["gripper"], [0.0])
    scene.run(0.4)
    scene.press(grip=1, seconds=0.4)
    assert scene.sim.state.position[5] == pytest.approx(0, abs=0.005)
    assert "Pull the trigger" in scene.text
    jaw = []
    for trigger in (1, 0, 0.5):
        scene.press(trigger=trigger, seconds=1.0)
        jaw.append(scene.sim.state.position[5])
    assert jaw[0] == pytest.approx(scene.sim.robot.lower[5], abs=0.005) and jaw[1] > 1
    assert jaw[2] == pytest.approx((jaw[0] + jaw[1]) / 2, abs=0.005)
    assert max(scene.pulses) == 0  # closing on nothing does not buzz


@pytest.mark.parametrize("squeezed", [False, True])
def test_home_eases_back_and_leaves_the_gripper(squeezed):
    scene = Scene()
    scene.press(grip=1, trigger=1)
    scene.run(0.5, up=0.1)
    scene.press(grip=int(squeezed), seconds=0.3)
    del scene.references[:]
    scene.press(stick=1, seconds=1.5)
    robot = scene.sim.robot
    assert scene.sim.state.position == pytest.approx([*robot.home[:5], robot.lower[5]], abs=0.005)
    assert np.abs(np.diff(scene.references, axis=0)).max() <= 1.5 * DT + 1e-9
    assert scene.sim.manager.owner == (OWNER if squeezed else None)
    assert scene.rises() == (20 if squeezed else 0)


def test_stop_reset_and_another_owner_are_respected():
    scene = Scene()
    scene.press(grip=1)
    scene.sim.manager.stop()
    assert scene.rises() == 0 and "stopped; call `enable`" in scene.text
    scene.sim.manager.enable()
    assert scene.rises() == 0
    scene.press(grip=0)
    scene.press(grip=1)
    assert scene.rises() == 20
    scene.sim.hardware.reset()
    scene.sim.manager.sense()
    assert scene.rises() == 0 and "was reset" in scene.text
    scene.sim.manager.enable()
    scene.sim.commands.override("leader", ["gripper"], [0.3])
    scene.press(grip=0)
    scene.press(grip=1)
    assert scene.rises() == 0 and "'leader' has taken over" in scene.text
    with pytest.raises(CommandRefused, match="leader"):
        scene.port.override("teleop", [], [])


def test_a_command_cannot_run_away_from_an_arm_that_is_blocked():
    scene = Scene(scene="cube")
    scene.press(grip=1)
    scene.run(1.5, up=-0.5)
    lead = np.abs(scene.session.arms[0].ik.q - scene.sim.state.position[:5]).max()
    assert 0.2 < lead < SLACK + 0.02
    assert scene.pulses[-1] > 0.5


def test_each_hand_has_its_arm_and_one_arm_takes_either():
    two = Scene(names=("left", "right"))
    two.press("left", grip=1)
    two.press("right", grip=1)
    assert [two.rises("left", 0), two.rises("left", 1), two.rises("right", 1)] == [20, 0, 20]
    unplug(two)
    assert [two.rises("left", 0), two.rises("right", 1)] == [20, 0]
    one = Scene()
    one.press("left", grip=1)
    one.press("right", grip=1)
    unplug(one)
    assert [one.rises("left"), one.rises("right")] == [20, 0]


def test_the_launch_gives_the_arm_called_left_to_the_left_hand():
    def arms(namespace):
        plan = make_plan("sim", {"teleop": "true", "namespace": namespace})
        return [node.parameters["arms"] for node in plan.nodes if node.executable == "teleop"]

    assert arms("right,left") == ["/left,/right"]
    assert arms("b,a") == ["/b,/a"]
    with pytest.raises(ConfigError, match="one arm or two"):
        arms("a,b,c")


def test_episode_buttons():
    scene = Scene()
    scene.press("right", upper=1, seconds=0.1)
    scene.press("right", upper=0)
    scene.port.view.episode = Episode(True, 1, 0, "", "")
    scene.press("right", upper=1)
    assert scene.port.calls == ["start_episode"] and "second press" in scene.session.notice
    scene.press("right", upper=0, seconds=1)
    scene.press("right", upper=1)
    scene.press("left", upper=1, seconds=0.9)
    scene.press("left", upper=0)
    assert scene.port.calls == ["start_episode", "keep_episode"]
    scene.press("left", upper=1, seconds=2.5)
    assert scene.port.calls[2:] == ["discard_episode"]
    assert scene.arbiter.status()["notice"] == "discard episode: nobody serves it"


@pytest.mark.parametrize("swing", [0.5, 0.02])
def test_the_calibration_gesture(swing):
    scene, offset = Scene(), (0.0, 0.02, 0.07)
    scene.press(lower=1)
    scene.press(stick=1)
    for step in range(510):
        turn = v.exp(v.vec(swing * np.sin(step * np.array([0.04, 0.05, 0.07]))))
        scene.hands["right"]["pose"] = [*v.sub((0, 1, 0), v.rotate(turn, offset)), *turn]
        scene.now += DT
        scene.send(scene.frame())
    good = swing > 0.1
    assert scene.profile.pivots["right"] == pytest.approx(offset if good else v.ZERO, abs=1e-3)
    assert scene.session.notice.startswith("Calibrated" if good else "Calibration refused")
    assert scene.sim.manager.owner is None


def test_an_idle_operator_gives_up_the_seat_and_the_first_press_of_another_counts():
    scene = Scene()
    scene.press(grip=1)
    scene.press(grip=0)
    first, scene.page = scene.page, object()
    idle = json.loads(scene.frame())

    def both(text):
        scene.arbiter.receive(first, json.dumps(idle | {"t": json.loads(text)["t"]}), scene.now)
        return scene.send(text)

    assert scene.arbiter.watching(scene.page)
    assert scene.send('{"type": "call", "name": "enable"}') is None
    assert scene.port.calls == ["enable"]
    scene.run(IDLE_AFTER, deliver=both)
    assert not scene.arbiter.watching(scene.page)
    scene.hands["right"]["buttons"][1] = 1
    scene.run(0.1, deliver=both)
    assert scene.rises() == 20 and scene.arbiter.watching(first)


def test_once_a_stop_or_fault_has_been_ended_the_page_says_ready():
    scene = Scene()
    scene.press(grip=1)
    scene.sim.manager.stop()
    scene.run(0.1)
    assert scene.text.startswith("Cannot move")
    scene.sim.manager.enable()
    scene.run(0.1)
    assert scene.text.startswith("Ready") and scene.rises() == 0


def test_a_jogged_jaw_moves_from_where_it_is_and_only_while_it_is_asked_to():
    scene = Scene()
    jaw, hand = scene.sim.robot.gripper_index, scene.hands["right"]
    start = scene.references[-1][jaw]
    hand["jaw"] = 0
    scene.press(grip=1, trigger=1, seconds=0.3)
    assert scene.references[-1][jaw] == pytest.approx(start)
    for rate, expected in ((-1, start + 0.21), (1, start)):
        hand["jaw"] = rate
        scene.run(0.2)
        hand["jaw"] = 0
        scene.run(0.5)
        assert scene.references[-1][jaw] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("name", ["overhead", "wrist"])
@pytest.mark.parametrize(("axis", "sign", "seen"), [(0, 1, (1, 0)), (2, -1, (0, -1))])
def test_a_drag_moves_the_arm_the_same_way_in_the_picture(name, axis, sign, seen):
    scene = Scene()
    scene.profile.choose("standpoint", 90)
    camera = load_camera(scene.sim.robot, name)
    lens = scene.sim.manager.model.pose(scene.sim.state.position, camera.link) @ camera.pose
    start = scene.sim.tcp.position

    def in_view(text):
        return scene.send(json.dumps(json.loads(text) | {"desktop": True, "view": name}))

    scene.run(0.05, deliver=in_view)
    scene.hands["right"]["buttons"][1] = 1
    for _ in range(20):
        scene.run(0.02, deliver=in_view)
        scene.hands["right"]["pose"][axis] += sign * 0.001
    scene.run(0.4, deliver=in_view)
    moved = (lens.rotation.T @ (scene.sim.tcp.position - start))[:2]
    assert np.linalg.norm(moved) > 0.005
    assert moved @ seen / np.linalg.norm(moved) > 0.9


def test_a_near_contact_is_shown_and_felt_more_as_the_gap_closes():
    scene = Scene()
    poll, felt = scene.port.poll, []
    scene.press(grip=1)
    for gap in (0.009, 0.002):
        contact = Contact(("gripper_link", "table"), gap, ((0, 0, 0), (0, 0, 0)))

        def near(contact=contact):
            poll()
            view = scene.port.view
            view.status = replace(view.status, contact=contact)
            view.state = replace(view.state, status=view.status)

        scene.port.poll = near
        scene.run(0.2)
        felt.append(scene.pulses[-1])
    assert 0.1 < felt[0] < felt[1] <= 0.6
    assert scene.arbiter.status()["arms"][0]["contact"] == "gripper_link is 2 mm from table"


def test_the_grasp_ramp_cannot_be_crossed_and_defaults_come_back_from_either_side():
    scene = Scene()
    for values in (
        (("grasp_full", 5), ("grasp_threshold", 3)),
        (("grasp_threshold", 0), ("grasp_full", 0.1)),
    ):
        for name, value in values:
            scene.profile.choose(name, value)
        with pytest.raises(CommandRefused, match="felt from less"):
            scene.profile.choose("grasp_threshold", 5)
        scene.send('{"type": "defaults"}')
        assert scene.profile.settings == scene.profile.defaults
        assert "settings: {}" in scene.profile.text()


def test_one_operator_at_a_time():
    scene, other = Scene(), object()
    scene.press(grip=1)
    choice = '{"type": "set", "name": "translation_gain", "value": 3}'
    for text in (scene.frame(), choice, '{"type": "call", "name": "enable"}'):
        assert scene.arbiter.receive(other, text, scene.now)["reason"] == TAKEN
    scene.arbiter.receive(other, '{"type": "pause"}', scene.now)
    assert scene.rises() == 20
    scene.arbiter.receive(other, '{"type": "call", "name": "stop"}', scene.now)
    assert scene.port.calls == ["stop"]
    scene.run(2.1, deliver=lose)  # the first page's socket is dead, but looks open
    scene.page = other
    assert scene.rises() == 0
    scene.press(grip=0)
    scene.press(grip=1)
    assert scene.rises() == 20


def test_bad_messages_are_dropped_and_counted():
    scene = Scene()
    scene.press(grip=1)
    good = scene.frame()
    poses = ("NaN, 1, 0, 0, 0, 0, 1", "1e999, 1, 0, 0, 0, 0, 1", "0, 1, 0, 0, 0, 0, 0", '"0"')
    bad = [good.replace("0, 1, 0, 0, 0, 0, 1", pose) for pose in poses]
    bad += ["", "[]", "[" * 4000, b"\xff\xfe\x00", good[:-1], good + " " * 4096]
    bad += ['{"type": "call", "name": "disable"}', f'{{"type": "ping", "t": 1{"0" * 400}}}']
    assert [scene.send(text) for text in bad] == [None] * len(bad)
    assert scene.arbiter.diagnostics()["dropped"] == str(len(bad))
    assert scene.rises() == 20


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=7) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=8,
)


@given(st.sampled_from(["t", "epoch", "head", "hands", "pose", "buttons", "axes"]), JSON)
def test_any_json_in_any_field_is_refused_or_finite(key, value):
    hand = {"pose": None, "estimated": False, "buttons": [0, 0], "axes": [], key: value}
    message = {"type": "frame", "t": 1, "epoch": 0, "hands": {"left": hand}, key: value}
    try:
        frame = parse(json.dumps(message))
    except MalformedInput:
        return
    assert "nan" not in repr(frame) and "inf" not in repr(frame)


def test_the_hand_is_mapped_by_the_base_pose_that_the_manager_has():
    """A calibration hangs the arm upside down, and teleoperation has only the robot file."""
    nominal = load_robot("so101")
    hanging = replace(nominal, base_pose=Pose(rotation=rotation_from_rpy((math.pi, 0, 0))))
    scene = Scene(hanging, known_as=nominal)
    scene.press(grip=1)
    assert scene.rises() == pytest.approx(-20, abs=2)  # in the base link's frame
