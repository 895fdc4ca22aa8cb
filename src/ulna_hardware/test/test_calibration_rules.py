"""The rules by which a calibration is judged and found, each at its edges."""

import math
from dataclasses import replace
from pathlib import Path

import pytest

from ulna_core import ConfigError, load_robot
from ulna_hardware.arm.transport import Zeroing
from ulna_hardware.calibration import search
from ulna_hardware.calibration.file import write_calibration
from ulna_hardware.calibration.judge import doubts, flaws
from ulna_hardware.sts import RAD_PER_TICK

ROBOT, IDS = load_robot("so101"), range(1, 7)
USUAL = dict(zip(ROBOT.names, (220, 206, 195, 204, 338, 126), strict=True))


def swept(offset=0, **degrees):
    """The calibration of an arm whose joints were swept through so many degrees."""
    halves = (round(math.radians(span) / RAD_PER_TICK / 2) for span in (USUAL | degrees).values())
    held = [Zeroing(offset + index, 2047 - half, 2047 + half) for index, half in enumerate(halves)]
    return search.in_servos(ROBOT, IDS, dict(zip(IDS, held, strict=True)))


@pytest.mark.parametrize(
    ("joint", "degrees", "words"),
    [
        ("elbow_flex", 190, None),
        ("elbow_flex", 199, None),
        ("elbow_flex", 188, "its zero may be 3° off, which is 16 mm"),
        ("elbow_flex", 203, "spans 203° where about 194° is usual, so its zero may be 4° off"),
        ("gripper", 106.5, "no harm if it was fully closed; if not, its zero may be 20° off"),
    ],
)
def test_a_sweep_is_doubted_from_four_degrees_outside_the_usual(joint, degrees, words):
    found = doubts(swept(**{joint: degrees}), ROBOT)
    assert list(found) == [joint] * bool(words)
    assert not words or words in found[joint]


@pytest.mark.parametrize(
    ("joint", "refused", "taken"),
    [("elbow_flex", 129, 131), ("elbow_flex", 264, 262), ("gripper", 50, 52)],
)
def test_a_sweep_is_refused_beyond_its_share_of_the_usual(joint, refused, taken):
    assert list(flaws(swept(**{joint: refused}), ROBOT)) == [joint]
    assert flaws(swept(**{joint: taken}), ROBOT) == {}


def test_an_arm_has_the_role_of_the_lerobot_file_that_is_its_own():
    for role, offset in (("follower", 0), ("leader", 100)):
        folder = search.lerobot_folder() / search.LEROBOT_FOLDERS[role][0]
        write_calibration(folder / "arm.json", swept(offset))
    roles = [search.role_of(swept(offset), ROBOT) for offset in (0, 100, 200)]
    assert roles == ["follower", "leader", None]
    write_calibration(search.own_folder() / "arm.yaml", replace(swept(), role="leader"))
    assert search.role_of(swept(), ROBOT) == "leader"


def test_lerobots_folder_follows_its_variables_in_order(monkeypatch):
    folders = {
        "HF_LEROBOT_CALIBRATION": "/given",
        "HF_LEROBOT_HOME": "/given/calibration",
        "HF_HOME": "/given/lerobot/calibration",
        "XDG_CACHE_HOME": "/given/huggingface/lerobot/calibration",
    }
    for name in folders:
        monkeypatch.setenv(name, "/given")
    for name, folder in folders.items():
        assert search.lerobot_folder() == Path(folder)
        monkeypatch.delenv(name)
    assert search.lerobot_folder() == Path.home() / ".cache/huggingface/lerobot/calibration"


def test_a_third_arm_is_not_taken_for_a_half_written_one():
    first, second, third = swept(0), swept(100), swept(200)
    for name, record in (("first", first), ("second", second)):
        write_calibration(search.own_folder() / f"{name}.yaml", record)
    found = search.find(ROBOT, IDS, third.zeroings)
    assert found.calibration == third and len(found.passed_over) == 2
    with pytest.raises(ConfigError, match="part of"):
        search.find(ROBOT, IDS, first.zeroings | {6: second.zeroings[6]})
