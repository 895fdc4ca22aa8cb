"""From a box of servos to a true arm: `scan`, `setup`, `trim`, roles and rest poses."""

import copy
import json
import logging
import math
import re
import subprocess
import sys
import threading
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from arm_scenarios import DEGREE, EmulatedRig, emulated
from test_arm_calibration import ROBOT, arm_holding, lerobot_file
from ulna_control.rig import ManagedRig
from ulna_core import ConfigError, HardwareError, UlnaError
from ulna_core.model import Model
from ulna_hardware import cli, port, setup_cli, sts
from ulna_hardware.backends import Backend, find_backend
from ulna_hardware.calibration import search, sheet
from ulna_hardware.calibration.file import read_calibration, write_calibration
from ulna_hardware.emulation.pty_server import PtyServer
from ulna_hardware.emulation.stepped_port import SteppedPort
from ulna_hardware.feetech.scan import scan
from ulna_hardware.tools import ports
from ulna_hardware.tools.arm_tools import ArmTools
from ulna_hardware.tools.base import collect
from ulna_hardware.tools.check import Check
from ulna_hardware.tools.device import Device
from ulna_hardware.tools.doctor import examine
from ulna_hardware.tools.prompter import Prompter
from ulna_hardware.tools.setup import ArmSetup

LEROBOT_CONNECTS = """
import sys
from pathlib import Path
from lerobot.robots.so_follower import SO101Follower, SO101FollowerConfig

config = SO101FollowerConfig(port=sys.argv[1], id="follower", calibration_dir=Path(sys.argv[2]))
arm = SO101Follower(config)
arm.calibrate = lambda: sys.exit("LeRobot wanted to calibrate")
port = arm.bus.port_handler
port.setPacketTimeout = lambda _: port.setPacketTimeoutMillis(60_000)  # for a busy machine
arm.connect()
print(arm.is_calibrated)
arm.disconnect()
"""


class Owner(Prompter):
    """Does to the emulated arm whatever is asked, and notes what was said."""

    def __init__(self, device, role="follower"):
        super().__init__(agreed=True)
        self.device, self.role, self.heard = device, role, []
        self.inject = device.emulator.inject

    def say(self, text):
        self.heard.append(text)

    def ask(self, question, meanwhile=None):
        self.say(question)
        if only := re.search(r"only the servo of (\w+)", question):
            self.inject(f"connect {only[1]}")
        elif "all the servos" in question:
            self.inject("connect")
        elif "stops" in question:
            arm = self.device.emulator.arm
            start, (lower, upper) = arm.world.angle, np.array(arm.stops).T
            for pose in (start, lower / 2, lower, start * 0, upper, upper / 2, start):
                self.hold(pose)
                meanwhile()
                meanwhile()
            self.inject("free")
        return self.role if "leader" in question else ""

    def hold(self, pose):
        for index, angle in enumerate(pose):
            self.device.emulator.arm.world.confine(index, angle, angle)

    def set_up(self, **options):
        arm = self.device.hardware()
        try:
            return ArmSetup(arm, self).run(**options)
        finally:
            arm.cleanup()

    def asked(self, words):
        return sum(words in text for text in self.heard)


def reads_true(device, within=0.2):
    device.emulator.inject("power_cycle")
    with device.configured() as arm:
        truth = list(device.emulator.truth().position.values())
        return np.abs(arm.read().position - truth).max() < within * DEGREE


def test_a_new_kit_is_set_up_checked_picks_a_cube_and_is_known_to_lerobot(in_lerobot, tmp_path):
    device = Device(find_backend("feetech"), ROBOT)
    emulator = device.make_emulator(["factory", "poke 1 6 4"], scene="cube")
    device = replace(device, port=SteppedPort(emulator))
    assert Owner(device).set_up().role == "follower"
    assert reads_true(device)
    kept = (sts.P_GAIN, sts.RETURN_DELAY, sts.MAX_ACCELERATION, sts.MAX_TORQUE)
    assert [emulator.arm.servos[5][register] for register in kept] == [16, 0, 254, 500]
    stages = list(Check(ArmTools(device, Prompter(agreed=True)), ManagedRig).stages())
    assert [stage.passed for stage in stages] == [True] * 5, stages[-1]

    def cube():
        return next(box for box in emulator.scene() if box.name == "cube").pose.position

    arm, start = EmulatedRig(device), cube()
    arm.enable()
    arm.move(ROBOT.home, 1.5)
    here, there = start - (0.015, 0, 0.002), start - (0.015, -0.06, 0)
    above = (0, 0, 0.05)
    for tip, jaw in (
        (here + above, 0.7),
        (here, 0.7),
        (here, -0.1),
        (here + above, -0.1),
        (there + above, -0.1),
        (there, -0.1),
        (there, 0.7),
    ):
        pose = reaching(arm.manager.model, tip, 0.0, roll=0.049)
        arm.move(np.append(pose[:5], jaw), 1.2)
    assert np.linalg.norm(cube() - start - (0, 0.06, 0)) < 0.015
    arm.move(ROBOT.home, 1.5)
    assert arm.leave()
    arm.hardware.cleanup()

    done = threading.Event()
    with PtyServer(emulator, tmp_path / "arm") as server:
        thread = threading.Thread(target=server.serve, args=(lambda: not done.is_set(),))
        thread.start()
        try:
            folder = search.lerobot_folder() / "robots/so_follower"
            assert in_lerobot(LEROBOT_CONNECTS, server.link, folder) == "True"
        finally:
            done.set()
            thread.join()


def reaching(model, tip, lean, roll=0.0, reach=0.0):
    """The pose whose fingers lean so far out from straight down, and end at `tip`."""
    q = np.array([0, 0, 0.3, 1.2 - lean, roll, 0.0])
    for _ in range(30):
        pose, jacobian = model.pose(q), model.jacobian(q)
        gap = [
            *(tip - pose.position - reach * pose.rotation[:, 2]),
            math.pi / 2 - lean - q[1:4].sum(),
        ]
        q[:4] += 0.7 * np.linalg.solve(np.vstack((jacobian[:3, :4], (0, 1, 1, 1))), gap)
    assert (q >= ROBOT.lower).all() and (q <= ROBOT.upper).all(), (tip, lean, q)
    return q


def test_a_first_setup_leaves_one_record_and_replaces_nothing():
    owner = Owner(emulated("feetech", "factory"))
    path = owner.set_up().path
    assert list(search.own_folder().iterdir()) == [path]
    assert read_calibration(path, ROBOT).role == "follower"
    assert not owner.asked("replaces")


def test_setup_that_is_cut_off_again_and_again_resumes():
    """The cable is pulled at one write after another, so every run gets a little further."""
    device = emulated("feetech", "factory")
    owner, emulator, receive = Owner(device), device.emulator, device.emulator.receive
    seen, cuts = set(), 0

    def receive_until_something_is_new(data):
        receive(data)
        address, servo = data[5], data[7] if len(data) > 7 else 0
        lasting = address in (5, 6, 7, 9, 21, 31) and servo in (1, 6)
        if data[4] == 0x83 and lasting and data not in seen:
            seen.add(data)
            raise KeyboardInterrupt

    emulator.receive = receive_until_something_is_new
    while True:
        try:
            owner.set_up()
            break
        except KeyboardInterrupt:
            cuts += 1
            device.clock.sleep(0.01)
            emulator.inject("power_cycle")
    assert cuts >= 15
    assert owner.asked("both of its stops") == 1
    assert owner.asked("only the servo of elbow_flex") == 2
    assert reads_true(device)


def test_a_second_kit_does_not_inherit_an_unfinished_setup():
    class Impatient(Owner):
        def hold(self, pose):
            raise KeyboardInterrupt

    class WithAnotherArm(Owner):
        def yes(self, question):
            return "another arm" in question

    with pytest.raises(KeyboardInterrupt):
        Impatient(emulated("feetech", "factory")).set_up()
    owner = WithAnotherArm(emulated("feetech", "factory"))
    owner.set_up()
    assert not owner.asked("No clear answer")
    assert reads_true(owner.device)


def test_a_gap_in_the_replies_does_not_end_the_sweep():
    device = emulated("feetech", "factory")
    receive, deaf_until = device.emulator.receive, [0.0]
    device.emulator.receive = lambda data: device.clock.now() < deaf_until[0] or receive(data)

    class Tugging(Owner):
        def hold(self, pose):
            super().hold(pose)
            deaf_until[0] = deaf_until[0] or device.clock.now() + 0.5

    Tugging(device).set_up()
    assert reads_true(device)


def test_servos_that_are_not_alone_get_no_id():
    device = emulated("feetech", "factory", "connect gripper wrist_roll")

    class Careless(Owner):
        def ask(self, question, meanwhile=None):
            if self.asked("More than one servo"):
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Careless(device).set_up()
    assert [servo.id for servo in device.emulator.arm.servos] == [1] * 6


def test_one_servo_is_replaced_and_the_rest_of_the_record_stays():
    device = emulated("feetech")
    record = Owner(device).set_up()
    write_calibration(record.path, replace(record, rest={"wrist_flex": -1.5}))
    device.emulator.inject("renew elbow_flex")
    owner = Owner(device)
    new = owner.set_up(replacing="elbow_flex")
    assert (owner.asked("only the servo"), owner.asked("leader")) == (1, 0)
    assert [n for n in ROBOT.names if new.joints[n] != record.joints[n]] == ["elbow_flex"]
    assert new.rest == {"wrist_flex": -1.5} and reads_true(device)
    (theirs,) = search.lerobot_folder().glob("robots/*/*.json")
    assert read_calibration(theirs, ROBOT).zeroings == new.zeroings


@pytest.mark.parametrize("echo", [[], ["echo"]])
def test_scan_finds_every_rate_and_twins_and_writes_nothing(echo):
    device = emulated("feetech", *echo, "poke 2 6 4", "poke 5 5 200", "poke 4 5 3")
    before = [copy.copy(servo.memory[:56]) for servo in device.emulator.arm.servos]
    device.port.open()
    found = [(s.id, s.baud // 1000, s.crowded) for s in scan(device.port)]
    assert found == [
        (1, 1000, False),
        (3, 1000, True),
        (6, 1000, False),
        (200, 1000, False),
        (2, 115, False),
    ]
    assert [servo.memory[:56] for servo in device.emulator.arm.servos] == before


def test_the_port_is_found_by_its_vendor_or_by_unplugging(monkeypatch):
    modem, left, right = (
        port.UsbPort(*each) for each in (("m", 1, 1), ("l", 0x1A86, 1), ("r", 0x1A86, 1))
    )
    plugged, later = [modem, left], iter(([modem, left], [modem, left, right]))
    monkeypatch.setattr(port, "usb_ports", lambda: list(plugged))
    assert port.only_port() == ports.find_port(Prompter()) == "l"
    plugged.append(right)
    assert port.only_port(taken=["l"]) == "r"
    with pytest.raises(HardwareError, match="this host has m, l, r"):
        port.only_port()
    prompter = Prompter()
    prompter.ask = lambda _: plugged.__setitem__(slice(None), next(later))
    assert ports.find_port(prompter) == "r"


@pytest.mark.parametrize(
    ("faults", "words"),
    [(("factory", "connect"), "this is a new kit"), (("factory",), "jumpers must be on B")],
)
def test_the_doctor_knows_a_new_kit(faults, words):
    findings = examine(ArmTools(emulated("feetech", *faults), Prompter()))
    assert words in next(finding.text for finding in findings if not finding.ok)


def test_a_leader_is_asked_about_once_and_then_never_powered(monkeypatch, caplog):
    device = emulated("feetech", *(f"poke {i} 21 32" for i in range(1, 7)), "poke 6 16 232 3")
    owner = Owner(device, role="leader")
    ArmTools(device, owner).confirm_role()
    with caplog.at_level(logging.WARNING), device.configured() as arm:
        arm.activate()
        arm.deactivate()
    assert not owner.heard and "looks like a leader" in caplog.text
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    for _ in range(2):
        ArmTools(device, owner).confirm_role()
    assert owner.asked("Which is it?") == 1
    with device.configured() as arm, pytest.raises(HardwareError, match="is a leader"):
        arm.activate()
    assert not any(device.emulator.truth().powered.values())


def test_an_arm_that_lerobot_knows_as_a_leader_is_refused():
    path = lerobot_file(search.lerobot_folder() / "teleoperators/so_leader/mine.json")
    with arm_holding(path).configured() as arm, pytest.raises(HardwareError, match="is a leader"):
        arm.activate()


@pytest.mark.parametrize(
    ("joint", "low", "high", "words"),
    [
        ("wrist_flex", 1053, 3067, r"may be 13° off, which is 3[78] mm"),
        ("shoulder_pan", 1140, 2960, r"may be 30° off"),
        ("gripper", 2000, 2808, "no harm if it was fully closed"),
        ("wrist_roll", 0, 4095, "zero is arbitrary"),
    ],
)
def test_a_doubtful_sweep_is_usable_with_a_warning(joint, low, high, words, tmp_path, capsys):
    path = lerobot_file(tmp_path / "arm.json", **{joint: (5, low, high)})
    assert cli.calibration(["show", str(path), "--json"]) == 0
    warned = {
        f["subject"]: f["text"]
        for f in json.loads(capsys.readouterr().out)["findings"]
        if f["warning"]
    }
    assert warned.keys() == {joint, "wrist_roll"} and re.search(words, warned[joint])


def test_lerobots_old_format_is_named(tmp_path):
    path = tmp_path / "main_follower.json"
    path.write_text(json.dumps({"homing_offset": [0] * 6, "motor_names": ROBOT.names}))
    with pytest.raises(ConfigError, match="LeRobot's old format"):
        read_calibration(path, ROBOT)


class Toucher(Owner):
    """Misses each mark by `slip` m in each direction, as a standard deviation."""

    def __init__(self, device, random, slip):
        super().__init__(device)
        self.random, self.slip, self.model = random, slip, Model(ROBOT)

    def ask(self, question, meanwhile=None):
        if touch := re.search(r"tip on (\w), with the fingers (.*)\. Press", question):
            lean = {sheet.STEEP: 0.0, sheet.LEANING_OUT: 0.9, sheet.LEANING_IN: -0.3}[touch[2]]
            tip = sheet.mark_position(touch[1]) + self.random.normal(0, self.slip, 3)
            self.hold(reaching(self.model, tip, lean, reach=sheet.FINGERTIP))
        return super().ask(question, meanwhile)


@pytest.mark.parametrize("seed", range(4))
def test_zeros_that_are_five_degrees_wrong_come_back(seed, figure):
    device, random = emulated("feetech"), np.random.default_rng(seed)
    with device.configured() as arm:
        true = arm.calibration
    wrong = {
        name: replace(joint, zero=joint.zero + (name != "gripper") * random.choice((-57, 57)))
        for name, joint in true.joints.items()
    }
    path = search.own_folder() / "mine.yaml"
    write_calibration(path, replace(true, joints=wrong))
    with pytest.raises(UlnaError, match="nothing was saved"):
        ArmTools(device, Toucher(device, random, 0.008)).trim(touches=True)
    found = ArmTools(device, Toucher(device, random, 0.0007)).trim(touches=True)
    trimmed = read_calibration(path, ROBOT).joints
    left = [abs(trimmed[name].radians(true.joints[name].zero)) for name in ROBOT.names]
    assert figure("degrees left", max(left) / DEGREE) < 1
    assert found.miss_after < 2 < 10 < found.miss_before


def test_the_sheet_has_its_marks_at_true_size(tmp_path):
    assert setup_cli.trim(["--sheet", str(tmp_path / "sheet.svg")]) == 0
    svg = ElementTree.parse(tmp_path / "sheet.svg").getroot()
    assert svg.get("width") == f"{svg.get('viewBox').split()[2]}mm"
    box, circles = svg.findall("{*}rect")[1], svg.findall("{*}circle")
    origin = float(box.get("y")) + sheet.FOOTPRINT[1]
    drawn = [(origin - float(c.get("cy")), -float(c.get("cx"))) for c in circles]
    assert np.allclose(drawn, list(sheet.MARKS.values()))


@pytest.mark.parametrize("degrees", [72, 78, 0, -90, -102])
def test_check_accepts_the_ways_that_owners_lay_the_wrist_down(degrees):
    device = emulated("feetech")
    device.emulator.arm.world.confine(3, *[math.radians(degrees)] * 2)
    check = Check(ArmTools(device, Prompter(agreed=True)), ManagedRig)
    findings = collect("state", check.state_only())
    device.emulator.inject("free")
    findings += collect("moves", check.small_moves())
    assert [finding for finding in findings if not finding.ok] == []


def test_an_owners_rest_pose_is_saved_and_parked_in():
    device = emulated("feetech", "move wrist_flex -1.57")
    ArmTools(device, Owner(device)).save_rest()
    device.emulator.inject("free")
    arm = EmulatedRig(device).lifted_to()
    assert arm.leave()
    assert arm.true_position[3] == pytest.approx(-1.57, abs=0.1)


def test_a_back_end_without_tools_or_an_emulator_says_so(monkeypatch):
    bare = Backend("my.driver:Arm")
    monkeypatch.setattr("ulna_hardware.tools.arguments.find_backend", lambda _: bare)
    with pytest.raises(ConfigError, match="has no bring-up tools"):
        cli.doctor(["--type", "mine"])
    with pytest.raises(ConfigError, match="has no emulator"):
        Device(bare, ROBOT).emulated()


def test_an_emulator_in_the_drivers_process_needs_no_posix_module():
    script = (
        "import sys, numpy, mujoco; sys.modules.update(fcntl=None, termios=None, tty=None)\n"
        "import ulna_hardware.emulation.parameters, ulna_hardware.feetech.emulator\n"
        "import ulna_hardware.feetech.arm, ulna_hardware.ouro.arm"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
