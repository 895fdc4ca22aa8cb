"""Emulated servos, mounted in the joints of a simulated arm."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ulna_core import RobotConfig, plugins
from ulna_core.loading import load_class
from ulna_hardware import sts3215 as sts
from ulna_hardware.arm.settings import ArmSettings
from ulna_hardware.arm.transport import Zeroing
from ulna_hardware.calibration.record import Calibration, JointCalibration
from ulna_hardware.feetech.emulated_servo import FACTORY, EmulatedServo

VOLTS = 7.4
SPARE_TRAVEL = math.radians(3)
"""How far beyond each URDF limit the hard stop of the made-up arm lies."""
SETTLE_TIME = 0.5
HOUSEKEEPING = 0.02
"""Seconds between runs of the protections, if no read has caused one."""
HAND_SPEED = 3.0
_AS_LEROBOT_LEAVES_IT = {sts.P_GAIN: 16}
_AND_THE_GRIPPER = {sts.MAX_TORQUE: 500, sts.PROTECTION_CURRENT: 250, sts.OVERLOAD_TORQUE: 25}
_THE_12_VOLT_MODEL = {sts.MAX_VOLTAGE: 140}


def _supply(robot: RobotConfig) -> float:
    """The usual voltage, unless the robot file asks for another."""
    settings = ArmSettings.of(robot)
    low, high = settings.min_voltage, settings.max_voltage
    return VOLTS if low <= VOLTS <= high else min((low + high) / 2, 14.0)


def made_up_calibration(robot: RobotConfig) -> Calibration:
    """An arm whose horns went on at odd angles, so that some ranges cross the encoder's seam."""
    joints, limits = {}, {joint.name: joint for joint in robot.urdf.joints}
    for index, (name, servo) in enumerate(
        zip(robot.names, ArmSettings.of(robot).servo_ids, strict=True)
    ):
        reach = min((limits[name].upper - limits[name].lower) / 2 + SPARE_TRAVEL, 0.97 * math.pi)
        half, middle = round(reach / sts.RAD_PER_TICK), 2010 + 11 * index
        zeroing = Zeroing((1400 + 1531 * index) % 4000 - 2000, middle - half, middle + half)
        joints[name] = JointCalibration.usual(robot, name, servo, zeroing)
    return Calibration(robot.name, joints)


class EmulatedArm:
    """It starts limp in its rest pose, built so that `calibration` is right for it."""

    def __init__(self, robot: RobotConfig, calibration: Calibration, scene: str = "empty") -> None:
        joints = list(calibration.joints.values())
        self.robot, self.volts, self.max_slew = robot, _supply(robot), math.inf
        self.stops = [joint.travel for joint in joints]
        self.signs = [joint.sign for joint in joints]
        self.mounts = [round(joint.zero) + joint.zeroing.homing_offset for joint in joints]
        """What each encoder reads at the joint's zero."""
        lower, upper = np.array(self.stops).T
        start = np.clip(robot.home if robot.rest is None else robot.rest, lower, upper)
        loaded = calibration.applied_to(robot) if calibration.payload else robot
        self.world: Any = load_class(plugins.find(plugins.WORLDS, "servo_arm"))(
            loaded, lower, upper, start, scene
        )
        self.servos = []
        for name, joint in calibration.joints.items():
            settings = _AS_LEROBOT_LEAVES_IT | (_AND_THE_GRIPPER if name == robot.gripper else {})
            if self.volts > FACTORY[sts.MAX_VOLTAGE] / 10:
                settings |= _THE_12_VOLT_MODEL
            self.servos.append(EmulatedServo(joint.id, joint.zeroing, settings))
            self.servos[-1].delay = robot.servo.delay if robot.servo else 0.0
        self.hand: Iterator[None] = iter(())
        """Advanced once a step."""
        for _ in range(round(SETTLE_TIME / self.world.timestep)):
            self.world.step()
        self._steps, self._measured_at = 0, 0.0
        self.measure()

    @property
    def time(self) -> float:
        return float(self._steps * self.world.timestep)

    def advance(self, until: float) -> None:
        while self.time + self.world.timestep <= until:
            now = self.time
            next(self.hand, None)
            if now - self._measured_at >= HOUSEKEEPING:
                self.measure()
                self.steer()
            elif any(servo.goal_due <= now for servo in self.servos):
                self.steer()
            self.world.step()
            self._steps += 1

    def measure(self) -> None:
        """From the joints to the servos' registers."""
        world, volts, full = self.world, self.volts, sts.TORQUE_PER_VOLT * self.volts
        dt, self._measured_at = self.time - self._measured_at, self.time
        self._read_encoders()
        motions = zip(world.velocity.tolist(), world.drive.tolist(), strict=True)
        for servo, sign, (speed, drive) in zip(self.servos, self.signs, motions, strict=True):
            duty = drive / full
            amps = abs(duty * volts - sts.VOLTS_PER_SPEED * speed) / sts.RESISTANCE * (duty != 0)
            servo.measure(sign * speed / sts.RAD_PER_TICK, sign * duty, amps, volts, dt)

    def steer(self) -> None:
        """From the servos' registers to the motors."""
        world, full, now = self.world, sts.TORQUE_PER_VOLT * self.volts, self.time
        goals = self._read_encoders()
        for index, servo in enumerate(self.servos):
            goals[index] += self.signs[index] * servo.error(now)
            world.powered[index] = servo.driving
            world.stiffness[index] = full * sts.DUTY_PER_RAD * servo[sts.P_GAIN]
            world.max_drive[index] = full * servo.max_duty
            world.slew[index] = min(servo.slew * sts.RAD_PER_TICK, self.max_slew)
        world.command(np.array(goals) * sts.RAD_PER_TICK)

    def sweep(self) -> Iterator[None]:
        """A hand that takes every joint to both its stops and back."""
        start = self.world.angle
        lower, upper = np.array(self.stops).T
        for begin, end in ((start, lower), (lower, upper), (upper, start)):
            steps = math.ceil(np.abs(end - begin).max() / HAND_SPEED / self.world.timestep)
            for pose in [*np.linspace(begin, end, steps), *[end] * 200]:
                for index, angle in enumerate(pose):
                    self.world.confine(index, angle, angle)
                yield
        self.let_go()

    def let_go(self) -> None:
        for index, stops in enumerate(self.stops):
            self.world.confine(index, *stops)

    def _read_encoders(self) -> list[int]:
        """Returns the joints' angles, in ticks."""
        steps = [round(angle / sts.RAD_PER_TICK) for angle in self.world.angle.tolist()]
        for index, servo in enumerate(self.servos):
            servo.encoder = self.mounts[index] + self.signs[index] * steps[index]
        return steps
