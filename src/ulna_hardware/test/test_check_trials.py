"""The trials of `ulna check` fail when what they try is broken."""

import math

import pytest

from ulna_control import commands
from ulna_control.rig import ManagedRig
from ulna_core import load_robot
from ulna_hardware.backends import find_backend
from ulna_hardware.tools import trials
from ulna_hardware.tools.device import Device


@pytest.mark.parametrize(
    ("life", "passes"),
    [(commands.OVERRIDE_LIFE, True), (0, False), (0.5, False), (math.inf, False)],
)
def test_a_stale_command_must_start_the_joint_and_then_let_it_go(life, passes, monkeypatch):
    monkeypatch.setattr(commands, "OVERRIDE_LIFE", life)
    robot = load_robot("so101")
    device = Device(find_backend("feetech"), robot).with_max_speed([1] * 6).emulated()
    for name, angle in zip(robot.names, robot.home, strict=True):
        device.emulator.inject(f"move {name} {angle}")
    device.clock.sleep(0.3)
    with device.configured() as hardware:
        rig = ManagedRig(hardware, device.clock)
        rig.enable()
        device.emulator.inject("free")
        rig.run(0.2)
        finding = trials.stale_command(rig, device.emulator, robot.gripper_index)
    assert finding.ok == passes, finding
