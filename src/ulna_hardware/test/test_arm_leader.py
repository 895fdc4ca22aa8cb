import numpy as np
import pytest

from ulna_core import load_robot
from ulna_hardware.backends import find_backend
from ulna_hardware.leader import EASE_SPEED, EaseIn, Leader
from ulna_hardware.tools.device import Device

ROBOT = load_robot("so101")


def test_the_follower_eases_in_from_where_it_is():
    ease, leader = EaseIn(), ROBOT.home
    goals = np.array([ease.goal(leader, ROBOT.rest, step * 0.01) for step in range(300)])
    assert goals[0] == pytest.approx(ROBOT.rest)
    assert goals[-1] == pytest.approx(leader)
    assert np.abs(np.diff(goals, axis=0)).max() / 0.01 == pytest.approx(EASE_SPEED, rel=0.01)


@pytest.mark.parametrize(("later", "moved"), [(0.5, 0.3), (0.01, 3.0)])
def test_a_silence_or_a_leap_starts_the_easing_again(later, moved):
    ease = EaseIn()
    ease.goal(ROBOT.home, ROBOT.home, 0.0)
    assert ease.goal(ROBOT.home + moved, ROBOT.home, later) == pytest.approx(ROBOT.home)


def test_a_leader_is_only_read_and_comes_back_after_being_unplugged():
    device, reports = Device(find_backend("feetech"), ROBOT).emulated(), []
    leader, emulator = Leader(device.hardware(), ROBOT, reports.append), device.emulator
    emulator.inject(f"move gripper {emulator.arm.stops[5][1]}")
    assert leader.pose()[5] == pytest.approx(ROBOT.upper[5], abs=0.002)
    assert leader.pose()[2] == ROBOT.upper[2]
    emulator.inject("unplug")
    device.clock.sleep(0.3)
    assert leader.pose() is None
    assert "unplugged" in reports[0]
    emulator.inject("plug")
    assert leader.pose() is not None
    assert reports[1:] == ["the leader is back"]
    assert not any(emulator.truth().powered.values())
