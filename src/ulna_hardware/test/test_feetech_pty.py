"""`ulna emulate feetech`, as our driver and other people's clients meet it on its pty."""

import errno
import json
import math
import signal
from collections import deque

import numpy as np
import pytest
import serial

from arm_live_scenarios import patient_robot, truth
from processes import TIMEOUT, ULNA, Process, wait_for
from ulna_core import HardwareError, UlnaError, load_robot
from ulna_hardware import cli
from ulna_hardware.calibration.file import write_calibration
from ulna_hardware.emulation.fault_socket import inject
from ulna_hardware.feetech.arm import FeetechArm
from ulna_hardware.port import SerialPort

LEROBOT_CLIENT = """
import json, sys, time
from pathlib import Path
from lerobot.robots.so_follower import SO101Follower, SO101FollowerConfig

link, folder, action = sys.argv[1], Path(sys.argv[2]), json.loads(sys.argv[3])
config = SO101FollowerConfig(
    port=link, id="arm", calibration_dir=folder, use_degrees=True,
    disable_torque_on_disconnect=False,
)
arm = SO101Follower(config)
port = arm.bus.port_handler
port.setPacketTimeout = lambda _: port.setPacketTimeoutMillis(60_000)  # for a busy machine
arm.connect(calibrate=False)
assert arm.is_calibrated
arm.send_action(action)
seen = [None, arm.get_observation()]
while seen[-3:] != [seen[-1]] * 3 or max(abs(seen[-1][key] - action[key]) for key in action) > 6:
    time.sleep(0.3)
    seen.append(arm.get_observation())
arm.disconnect()
print(json.dumps(seen[-1]))
"""


@pytest.fixture
def link(tmp_path):
    path = tmp_path / "bus"
    emulator = Process((*ULNA, "emulate", "feetech", "--link", path))
    try:
        emulator.wait_for_output("ready")
        yield path
    finally:
        assert emulator.stop(signal.SIGTERM) == 0, emulator.output
    assert not path.is_symlink()


@pytest.fixture
def ours(link, tmp_path):
    arm = FeetechArm(load_robot(patient_robot(tmp_path)), str(link))
    yield arm
    arm.cleanup()


def test_feetechs_sdk_drives_the_emulator(link, ours):
    sdk = pytest.importorskip("scservo_sdk", reason="feetech-servo-sdk is not installed")
    port, bus = sdk.PortHandler(str(link)), sdk.PacketHandler(0)
    port.setPacketTimeout = lambda _: port.setPacketTimeoutMillis(1000 * TIMEOUT)
    assert port.openPort()
    assert bus.ping(port, 1) == (777, 0, 0)
    assert bus.write2ByteTxRx(port, 1, 42, 2300) == (0, 0)
    writer, reader = sdk.GroupSyncWrite(port, bus, 42, 2), sdk.GroupSyncRead(port, bus, 56, 2)
    writer.addParam(5, list((1800).to_bytes(2, "little")))
    assert writer.txPacket() == 0
    for servo in range(1, 7):
        reader.addParam(servo)

    errors = deque(maxlen=100)  # at least half a second of the emulator's time

    def settled():
        """A servo passes through its goal before it comes to rest there."""
        assert reader.txRxPacket() == 0
        errors.append([reader.getData(s, 56, 2) - goal for s, goal in ((1, 2300), (5, 1800))])
        return len(errors) == errors.maxlen and np.abs(errors).max() < 6

    wait_for(settled, "the servos to rest at the SDK's goals")
    port.closePort()
    ours.configure()
    assert abs(ours.calibration.joints["shoulder_pan"].ticks(ours.read().position[0]) - 2300) < 6


def test_lerobots_angles_agree_with_ours(in_lerobot, link, ours, tmp_path, figure):
    ours.configure()
    ours.cleanup()
    write_calibration(tmp_path / "arm.json", ours.calibration)
    goals = dict(zip(ours.robot.names, (40, -70, 60, 30, -120, 50), strict=True))
    action = json.dumps({f"{name}.pos": value for name, value in goals.items()})
    seen = json.loads(in_lerobot(LEROBOT_CLIENT, link, tmp_path, action))
    theirs = [seen[f"{name}.pos"] for name in goals]
    ours.configure()
    position = ours.read().position
    assert figure("degrees apart", np.abs(np.degrees(position) - theirs)[:5].max()) < 360 / 4096
    scale, offset = json.loads(ours.diagnostics()["lerobot_units"])["gripper"]
    assert scale * position[5] + offset == pytest.approx(theirs[5], abs=0.1)
    assert abs(truth(link)["position"]["shoulder_pan"] - math.radians(40)) < 0.01


def test_the_port_is_exclusive_and_the_link_is_not_stolen(link, ours, tmp_path):
    ours.configure()
    with pytest.raises(UlnaError, match="in use by another program"):
        cli.doctor(["--type", "feetech", "--port", str(link)])
    precious = tmp_path / "notes.txt"
    precious.write_text("mine")
    for path, words in ((link, "already running"), (precious, "exists")):
        second = Process((*ULNA, "emulate", "feetech", "--link", path))
        assert second.wait() == 1
        assert words in second.output
    assert precious.read_text() == "mine"

    inject(link, "unplug")
    assert "unplugged" in ours.read().fault
    inject(link, "plug")
    ours.clear_fault()
    assert ours.read().fault == ""


def test_a_port_that_cannot_be_opened_is_explained(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    for name, words in (("absent", "check the USB cable"), ("file", "not a serial port")):
        with pytest.raises(HardwareError, match=words):
            SerialPort(str(tmp_path / name), 1_000_000).open()
    with pytest.raises(UlnaError, match="no emulator is running"):
        inject(tmp_path / "absent", "help")

    def deny(*_, **__):  # root, as in a container, is denied nothing
        raise serial.SerialException(errno.EACCES, "could not open port")

    monkeypatch.setattr(serial, "Serial", deny)
    with pytest.raises(HardwareError, match="sudo usermod -aG"):
        SerialPort(str(tmp_path / "file"), 1_000_000).open()
