import json
import math
import os
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ulna_core import ConfigError, HardwareError, UlnaError, load_robot
from ulna_core.model import Model
from ulna_core.process import handling
from ulna_hardware import cli
from ulna_hardware.arm.transport import Zeroing
from ulna_hardware.backends import find_backend
from ulna_hardware.calibration import search
from ulna_hardware.calibration.file import read_calibration, write_calibration
from ulna_hardware.calibration.judge import flaws
from ulna_hardware.calibration.sweep import Sweep
from ulna_hardware.calibration.units import TickUnits, lerobot_units
from ulna_hardware.feetech.transport import BusTransport
from ulna_hardware.tools.arm_tools import ArmTools
from ulna_hardware.tools.device import Device
from ulna_hardware.tools.doctor import examine
from ulna_hardware.tools.prompter import Prompter

ROBOT = load_robot("so101")
SOUND = {
    "shoulder_pan": (-1700, 760, 3100),
    "shoulder_lift": (900, 800, 3160),
    "elbow_flex": (2047, 866, 3066),
    "wrist_flex": (-3, 850, 3140),
    "wrist_roll": (411, 0, 4095),
    "gripper": (-1200, 2000, 3480),
}
EXTRAS = """
base_pose: {xyz: [1, 0, 0.5]}
tcp: {xyz: [0, 0, 0.05]}
payload: {mass: 0.1}
cameras:
  wrist: {link: gripper_link, mount: {xyz: [0, 0.04, 0]}, size: [640, 480],
          intrinsics: [500, 501, 320, 240]}
"""


def lerobot_file(path, **changes):
    keys = ("homing_offset", "range_min", "range_max")
    joints = {
        name: {"id": servo, "drive_mode": 0, **dict(zip(keys, values, strict=True))}
        for servo, (name, values) in enumerate((SOUND | changes).items(), 1)
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(joints, indent=4))
    return path


def arm_holding(path, *faults, given=""):
    """An emulated arm whose servos hold a file's values, and a host that is not told of it."""
    device = Device(find_backend("feetech"), ROBOT, calibration=str(path)).emulated(faults)
    return replace(device, calibration=str(given))


@pytest.fixture
def sound(tmp_path):
    return lerobot_file(tmp_path / "sound.json")


def test_ticks_radians_and_lerobots_units_agree(sound):
    calibration = read_calibration(sound, ROBOT)
    units, scales = TickUnits(calibration), lerobot_units(calibration, ROBOT)
    assert calibration.joints["elbow_flex"].ticks(0.0) == 1966
    assert calibration.joints["gripper"].radians(2000) == pytest.approx(-0.174533, abs=1e-4)
    for share in np.linspace(0, 1, 101):
        ticks = np.array([round(low + share * (high - low)) for _, low, high in SOUND.values()])
        radians = units.radians(ticks)
        assert units.ticks(radians) == ticks.tolist()
        values = [a * q + b for (a, b), q in zip(scales.values(), radians, strict=True)]
        assert values[2] == pytest.approx((ticks[2] - 1966) * 360 / 4095)
        assert abs(values[2] - math.degrees(radians[2])) < 360 / 4096
        assert values[5] == pytest.approx(100 * (ticks[5] - 2000) / 1480)


def test_a_record_makes_the_round_trip_and_changes_the_robot(sound, tmp_path):
    path, copy = tmp_path / "arm.yaml", tmp_path / "copy.yaml"
    assert cli.calibration(["convert", str(sound), str(path)]) == 0
    path.write_text(path.read_text().replace("sign: 1", "sign: -1", 1) + EXTRAS)
    calibration = read_calibration(path, ROBOT)
    write_calibration(copy, calibration)
    assert read_calibration(copy, ROBOT) == calibration
    assert calibration.joints["shoulder_pan"].ticks(0.5) < 1930
    assert calibration.cameras["wrist"].camera_info().k[:6] == (500, 0, 320, 0, 501, 240)
    robot = calibration.applied_to(ROBOT)
    ours, plain, home = Model(robot), Model(ROBOT), ROBOT.home
    assert np.linalg.norm(ours.pose(home).position - plain.pose(home).position) == pytest.approx(
        0.05
    )
    assert abs(ours.gravity(home)[1]) > abs(plain.gravity(home)[1]) + 0.2
    assert robot.base_pose.position.tolist() == [1, 0, 0.5]
    assert "wrist_camera_optical_frame" in robot.urdf.links
    assert robot.upper[0] == pytest.approx(1170 * math.tau / 4096)


def test_a_bad_sweep_is_called_bad_by_joint(tmp_path, sound, capsys):
    changes = {"shoulder_lift": (5, 2040, 4095), "wrist_flex": (5, 0, 2100)}
    changes |= {"gripper": (5, 1300, 3500), "shoulder_pan": (5, 2047, 2047)}
    bad = lerobot_file(tmp_path / "bad.json", **changes)
    assert flaws(read_calibration(bad, ROBOT), ROBOT).keys() == changes.keys()
    with pytest.raises(UlnaError, match=r"shoulder_pan: it never moved.*wrist_flex, gripper"):
        cli.calibration(["show", str(bad)])
    with pytest.raises(HardwareError, match="looks like a bad sweep"):
        arm_holding(bad).hardware().configure()
    capsys.readouterr()
    assert cli.calibration(["show", str(sound), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["ok"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("2047", "2048", "elbow_flex.homing_offset: must be from -2047 to 2047"),
        ('"id": 2', '"id": 1', "shoulder_lift: has the id 1, as shoulder_pan does"),
        ('"gripper"', '"griper"', "did you mean 'gripper'"),
        ('"gripper"', '"wrist_roll"', "given twice"),
        ("3480", '"open"', "gripper.range_max: must be a finite number"),
        ("}\n}", "}", "not valid JSON"),
        ("{\n", '{"version": 2,', "upgrade Ulna"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(sound, old, new, words):
    sound.write_text(sound.read_text().replace(old, new, 1))
    with pytest.raises(ConfigError, match=words):
        read_calibration(sound, ROBOT)


@pytest.mark.parametrize("folder", ["robots/so_follower", "robots/so101_follower"])
def test_the_file_that_agrees_with_the_servos_is_found(sound, folder):
    folder = Path(os.environ["HF_LEROBOT_CALIBRATION"], folder)
    lerobot_file(folder / "another.json", gripper=(7, 2000, 3480))
    with arm_holding(sound).configured() as arm:
        assert arm.calibration == read_calibration(sound, ROBOT)
        assert arm.diagnostics()["calibration"] == ""
        assert "another.json disagrees with the servos at gripper" in arm.passed_over[0]
    mine = lerobot_file(folder / "mine.json")
    with arm_holding(sound).configured() as arm:
        assert arm.diagnostics()["calibration"] == str(mine)
    with pytest.raises(HardwareError, match="servo 1 holds wrist_roll's values, so IDs are swap"):
        arm_holding(sound, "swap 1 5").hardware().configure()


def test_a_slip_in_ones_own_record_is_not_passed_over(sound):
    path = search.own_folder() / "mine.yaml"
    write_calibration(path, read_calibration(sound, ROBOT))
    path.write_text(path.read_text() + "paylod: {mass: 0.1}\n")
    with pytest.raises(ConfigError, match="did you mean 'payload'"):
        arm_holding(sound).hardware().configure()


def test_a_given_file_must_agree_with_the_servos(sound, tmp_path):
    other = lerobot_file(tmp_path / "other.json", wrist_flex=(9, 850, 3140))
    with pytest.raises(HardwareError, match="wrist_flex: servo 4 has homing_offset -3, not 9"):
        arm_holding(sound, given=other).hardware().configure()


def test_a_sweep_across_the_seam():
    sweep = Sweep(3500)
    for encoder in (4095, 0, 1700):
        sweep.add(encoder)
    _, low, high = sweep.zeroing()
    assert high - low == 2296


@given(st.sampled_from((0, 4095, 2047, 2048)) | st.integers(0, 4095), st.integers(1, 2040))
def test_any_range_gets_an_offset_that_fits(centre, half):
    sweep = Sweep(centre)
    for turned in (-half // 2, -half, 0, half // 2, half):
        sweep.add((centre + turned) % 4096)
    offset, low, high = sweep.zeroing()
    assert abs(offset) <= 2047
    assert (low, high) == ((centre - half - offset) % 4096, (centre + half - offset) % 4096)
    assert abs((low + high) / 2 - 2047) <= 1


def test_a_joint_without_stops_is_centred_where_it_began():
    sweep = Sweep(100)
    for turned in range(0, 6000, 500):
        sweep.add((100 + turned) % 4096)
    assert sweep.zeroing() == Zeroing(100 - 2047, 0, 4095)


class Hand(Prompter):
    """Does `deed` to the emulated arm when asked to sweep it, and presses Enter a while later."""

    def __init__(self, device, deed, seconds):
        super().__init__(agreed=True)
        self.device, self.deed, self.seconds = device, deed, seconds

    def ask(self, question, meanwhile=None):
        if meanwhile:
            self.device.emulator.inject(self.deed)
            end = self.device.clock.now() + self.seconds
            while self.device.clock.now() < end:
                meanwhile()
        return ""


def test_calibrating_a_new_kit_gives_true_angles():
    device = arm_holding("", "uncalibrate", "poke 2 18 28")  # one servo counts whole turns
    path = ArmTools(device, Hand(device, "sweep", 5.5)).calibrate(None, None)
    device.emulator.inject("power_cycle")
    with device.configured() as arm:
        assert arm.calibration.path == path
        truth = list(device.emulator.truth().position.values())
        assert np.abs(arm.read().position - truth).max() < math.radians(0.2)
    assert list(search.own_folder().iterdir()) == [path]


def test_a_joint_that_never_moved_is_refused_and_nothing_is_written():
    device = arm_holding("")
    with pytest.raises(UlnaError, match=r"shoulder_pan: it never moved.*nothing was written"):
        ArmTools(device, Hand(device, "free", 0.1)).calibrate(None, None)
    assert not search.own_folder().exists()
    assert not any(servo.eeprom_writes for servo in device.emulator.arm.servos)


def test_adopting_a_file_keeps_the_old_values_and_writes_only_what_differs(sound, tmp_path):
    other = lerobot_file(tmp_path / "other.json", wrist_flex=(9, 850, 3140))
    device = arm_holding(sound, given=other)
    ArmTools(device, Prompter(agreed=True)).calibrate(None, other)
    device.hardware().configure()
    assert [servo.eeprom_writes for servo in device.emulator.arm.servos] == [0, 0, 0, 1, 0, 0]
    assert read_calibration(sound, ROBOT) in [
        read_calibration(p, ROBOT) for p in search.candidates()
    ]


def edited_record(source, path):
    write_calibration(path, read_calibration(source, ROBOT))
    path.write_text(path.read_text().replace("sign: 1", "sign: -1", 1) + EXTRAS)
    return path


@pytest.mark.parametrize("where_it_is_found", [True, False])
def test_going_back_to_a_record_brings_back_all_of_it(sound, tmp_path, where_it_is_found):
    folder = search.own_folder() if where_it_is_found else tmp_path
    mine = edited_record(sound, folder / "so101.yaml")
    other = lerobot_file(tmp_path / "other.json", wrist_flex=(9, 850, 3140))
    device = arm_holding(sound)
    for source in (other, mine):
        saved = ArmTools(device, Prompter(agreed=True)).calibrate(None, source)
    with device.configured() as arm:
        assert arm.calibration == read_calibration(mine, ROBOT)
        assert arm.calibration.path == saved
    assert (saved == mine) == where_it_is_found
    assert len(list(search.own_folder().glob("*.replaced"))) == (not where_it_is_found)


@pytest.fixture
def half_way(sound, tmp_path, monkeypatch):
    """Gives an arm, a new record for it, and a list of what befalls it between two servos."""
    edited_record(sound, search.own_folder() / "old.yaml")
    moved = lerobot_file(
        tmp_path / "new.json", shoulder_pan=(9, 760, 3100), gripper=(9, 2000, 3480)
    )
    mishaps, store = [], BusTransport.store

    def troubled(transport, servo, zeroing):
        if servo == 4 and mishaps:
            mishaps.pop()()
        store(transport, servo, zeroing)

    monkeypatch.setattr(BusTransport, "store", troubled)
    return arm_holding(sound), edited_record(moved, tmp_path / "new.yaml"), mishaps


def test_ctrl_c_does_not_cut_the_writing_of_eeprom_short(half_way):
    device, new, mishaps = half_way
    mishaps.append(lambda: signal.raise_signal(signal.SIGINT))
    with handling([signal.SIGINT], lambda *_: pytest.fail("it was interrupted")):
        ArmTools(device, Prompter(agreed=True)).calibrate(None, new)
    with device.configured() as arm:
        assert not mishaps and arm.calibration == read_calibration(new, ROBOT)


def test_an_arm_that_was_left_half_written_is_refused_until_it_is_finished(half_way):
    device, new, mishaps = half_way
    mishaps.append(lambda: device.emulator.inject("unplug"))
    with pytest.raises(HardwareError, match="finish with"):
        ArmTools(device, Prompter(agreed=True)).calibrate(None, new)
    device.emulator.inject("plug")
    with pytest.raises(ConfigError, match=r"part of .*old\.yaml and part of"):
        device.hardware().configure()
    ArmTools(device, Prompter(agreed=True)).calibrate(None, new)
    with device.configured() as arm:
        assert arm.calibration == read_calibration(new, ROBOT)


def test_two_records_of_one_arm_are_not_chosen_between(sound):
    write_calibration(search.own_folder() / "a.yaml", read_calibration(sound, ROBOT))
    edited_record(sound, search.own_folder() / "b.yaml")
    with pytest.raises(ConfigError, match=r"a\.yaml and .*b\.yaml are both for this arm"):
        arm_holding(sound).hardware().configure()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("silence 1 2 3 4 5 6", "switch on the arm's power supply"),
        ("silence 4 5 6", "check the cable that leads to wrist_flex"),
        ("voltage 4.1", "4.1 V, outside 4.3 to 13 V: check the power supply"),
        ("uncalibrate", "run `ulna setup`, or `ulna calibrate`"),
    ],
)
def test_the_doctor_names_the_cure(fault, words):
    findings = examine(ArmTools(arm_holding("", fault), Prompter()))
    assert words in next(finding.text for finding in findings if not finding.ok)


def test_the_doctor_passes_a_sound_arm_and_names_a_missing_library(monkeypatch):
    monkeypatch.setattr("ulna_hardware.tools.doctor._LIBRARIES", {"no_such_module": "for this"})
    bad = [f.text for f in examine(ArmTools(arm_holding(""), Prompter())) if not f.ok]
    assert bad == ["no_such_module is missing, and is needed for this"]


def test_the_prompter_keeps_the_robot_fed_until_it_has_an_answer(monkeypatch):
    reading, writing = os.pipe()
    keys = iter((b"", b"may", b"be\n", b"Y\nn\n"))
    with os.fdopen(reading) as terminal, os.fdopen(writing, "wb", buffering=0) as keyboard:
        monkeypatch.setattr("sys.stdin", terminal)
        assert Prompter().yes("Did it?", lambda: keyboard.write(next(keys)))
        with pytest.raises(UlnaError, match="at your request"):
            Prompter().consent("It will move.")
        keyboard.close()
        with pytest.raises(UlnaError, match="the input has ended"):
            Prompter().ask("Ready?")


def test_a_reversed_gripper_comes_back_from_yaml_as_it_was(sound, tmp_path, capsys):
    joints = json.loads(sound.read_text())
    joints["gripper"]["drive_mode"] = 1
    sound.write_text(json.dumps(joints))
    record, back = tmp_path / "record.yaml", tmp_path / "back.json"
    for source, output in ((sound, record), (record, back)):
        assert cli.calibration(["convert", str(source), str(output)]) == 0
    assert json.loads(back.read_text()) == joints
    assert "Warning" not in "".join(capsys.readouterr())


def test_a_conversion_names_what_lerobots_format_cannot_hold(sound, tmp_path, capsys):
    mine = edited_record(sound, tmp_path / "mine.yaml")
    mine.write_text(mine.read_text().replace("zero: 1966.0", "zero: 1970.0"))
    assert cli.calibration(["convert", str(mine), str(tmp_path / "out.json")]) == 0
    lost = "for shoulder_pan's sign, elbow_flex's zero, base_pose, tcp, payload, cameras."
    assert lost in "".join(capsys.readouterr())


def test_calibrating_to_lerobots_format_keeps_the_whole_record_too(sound, tmp_path):
    mine, output = edited_record(sound, tmp_path / "mine.yaml"), tmp_path / "out.json"
    device = arm_holding(sound)
    saved = ArmTools(device, Prompter(agreed=True)).calibrate(output, mine)
    assert read_calibration(output, ROBOT) == read_calibration(sound, ROBOT)
    with device.configured() as arm:
        assert (arm.calibration, arm.calibration.path) == (read_calibration(mine, ROBOT), saved)


def test_a_conversion_reports_its_file_and_a_bad_sweep(tmp_path, capsys):
    bad, output = lerobot_file(tmp_path / "bad.json", elbow_flex=(5, 9, 9)), tmp_path / "out.yaml"
    with pytest.raises(ConfigError, match=r"must end in \.json"):
        cli.calibration(["convert", str(bad), str(tmp_path / "out.txt")])
    assert cli.calibration(["convert", str(bad), str(output), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["file"] == str(output)
    assert "elbow_flex: it never moved" in report["warnings"][0]


def test_calibrating_over_a_file_keeps_what_it_held(sound, tmp_path):
    mine = edited_record(sound, tmp_path / "mine.yaml")
    before = mine.read_text()
    ArmTools(arm_holding(sound), Prompter(agreed=True)).calibrate(mine, sound)
    assert read_calibration(mine, ROBOT) == read_calibration(sound, ROBOT)
    assert [path.read_text() for path in tmp_path.glob("mine.*.replaced")] == [before]


def test_a_gripper_whose_sign_alone_was_changed_is_bad(sound, tmp_path):
    path = tmp_path / "mine.yaml"
    write_calibration(path, read_calibration(sound, ROBOT))
    text = path.read_text()
    path.write_text(text.replace("zero: 2113.8, sign: 1", "zero: 2113.8, sign: -1"))
    with pytest.raises(UlnaError, match=r"gripper: .*delete its zero"):
        cli.calibration(["show", str(path)])
    path.write_text(text.replace("zero: 2113.8, sign: 1", "sign: -1"))
    assert cli.calibration(["show", str(path)]) == 0


@pytest.mark.parametrize("header", ["", f"{cli.SYSID_HEADER}a good fit.\n"])
def test_sysid_leaves_a_robot_file_that_someone_wrote(tmp_path, header):
    path, text = tmp_path / "my_arm.yaml", f"{header}extends: so101\nfloor_height: 0.01\n"
    path.write_text(text)
    with pytest.raises(ConfigError, match="give another --output"):
        cli.sysid(["--type", "feetech", "--emulate", "-o", str(path)], make_rig=None)
    assert path.read_text() == text
