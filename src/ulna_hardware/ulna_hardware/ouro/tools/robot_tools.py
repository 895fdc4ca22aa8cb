"""The bring-up tools of the back end `ouro`."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ulna_core import ConfigError
from ulna_core.errors import one_line
from ulna_core.sensors import BatteryReading, ImuReading, Reading
from ulna_hardware.ouro.calibration import (
    PulseCalibration,
    find_calibration,
    read_calibration,
    require_ouro,
    usual_path,
)
from ulna_hardware.ouro.robot import OuroRobot
from ulna_hardware.ouro.tools import sysid
from ulna_hardware.ouro.tools.centring import MAX_TRIM_US, Centring
from ulna_hardware.ouro.world import CENTRE_US
from ulna_hardware.tools.base import Finding, Identified, MakeRig, Tools, driven

LINK_TEST_TIME = 2.0
MAX_LOSS = 0.3
MIN_VOLTAGE = 6.8
"""The firmware gives up at 6.6 V, and a pack sags under load."""
_JUMPS = "The servos will jump to straight at once: lay the robot flat on its belly."


class OuroTools(Tools):
    """The bring-up tools of the back end `ouro`."""

    def review(self) -> Iterator[Finding]:
        """Check the robot file and the calibration."""
        robot = self.device.robot
        require_ouro(robot)
        calibration = find_calibration(robot, self.device.calibration)
        ideal = "there is none, so servos are taken as ideal; `ulna calibrate` makes one"
        yield Finding("calibration", True, str(calibration.path or ideal))
        for name, centre, sign in zip(
            robot.names, calibration.centre_us, calibration.sign, strict=True
        ):
            near = abs(centre - CENTRE_US) <= MAX_TRIM_US
            cure = "" if near else "; that is far out, so refit the horn with firmware/servo_center"
            yield Finding(name, near, f"centre {centre} µs, sign {sign:+d}{cure}")

    def diagnose(self) -> Iterator[Finding]:
        """Check the link, the battery and the sensors."""
        with self.device.configured() as hardware:
            assert isinstance(hardware, OuroRobot)
            link = hardware.link
            link.stream(LINK_TEST_TIME)
            state, loss = hardware.read(), max(link.command_loss.share, link.state_loss.share)
            yield Finding("robot", not state.fault, state.fault or f"ID {link.robot_id} answers")
            if math.isnan(link.round_trip):
                yield Finding("link", False, "the robot echoes no command: is it out of range?")
            else:
                cure = "" if loss <= MAX_LOSS else ": come closer, or flash another channel"
                text = f"round trip {link.mean_round_trip * 1000:.1f} ms, {loss:.0%} lost{cure}"
                yield Finding("link", not cure, text)
            yield from _power(state.sensors["battery"])
            for name in ("mid", "head"):
                yield _imu(f"{name} IMU", state.sensors.get(f"imu/{name}"))
            yield Finding("latch", True, "closed" if state.sensors["latch"] else "open")

    def calibrate(self, output: Path | None, source: Path | None) -> Path:
        """Centre the servos or adopt a file, and save the result."""
        path = output or usual_path(self.device.robot)
        if source is not None:
            calibration = read_calibration(source)
        else:
            hardware = OuroRobot(self.device.robot, self.device.port, self._first_guess())
            self.prompter.consent(_JUMPS)
            try:
                hardware.configure()
                calibration = Centring(hardware, self.prompter).run()
            finally:
                hardware.cleanup()
        if kept := calibration.write(path):
            self.prompter.say(f"The calibration that this replaces is kept in {kept}")
        return path

    def identify(self, make_rig: MakeRig) -> Identified:
        """Measure the servos' delay and slew."""
        self.prompter.consent(f"{_JUMPS} The head will then nod at full speed.")
        with driven(self.device, make_rig, self.prompter) as rig:
            assert isinstance(rig.hardware, OuroRobot)
            return sysid.identify(rig, rig.hardware)

    def _first_guess(self) -> PulseCalibration:
        """A saved file that is unusable must not block the calibration that would replace it."""
        robot, given = self.device.robot, self.device.calibration
        try:
            return find_calibration(robot, given)
        except ConfigError as error:
            if given and not Path(given).expanduser().is_file():
                raise
            self.prompter.say(f"Starting from ideal servos, because of this: {one_line(error)}")
            return PulseCalibration()


def _power(battery: Reading) -> Iterator[Finding]:
    assert isinstance(battery, BatteryReading)
    if math.isnan(battery.voltage):
        yield Finding("battery", False, "no pack is seen: plug it in, and check GPIO 34's divider")
    else:
        cure = "" if battery.voltage >= MIN_VOLTAGE else ": charge it"
        yield Finding("battery", not cure, f"{battery.voltage:.1f} V{cure}")
    if math.isnan(battery.current):
        yield _silent("current sensor")
    else:
        yield Finding("current sensor", True, f"{battery.current:.2f} A")


def _imu(subject: str, reading: Reading | None) -> Finding:
    if not isinstance(reading, ImuReading):
        return _silent(subject)
    gravity = float(np.linalg.norm(reading.acceleration)) / 9.81
    cure = "" if abs(gravity - 1) < 0.2 else ", not 1 g: keep the robot still, or replace the chip"
    return Finding(subject, not cure, f"{gravity:.2f} g{cure}")


def _silent(subject: str) -> Finding:
    return Finding(subject, False, "does not answer: check its wires with firmware/i2c_scan")
