"""Emulated servos, mounted in the joints of a simulated arm."""

import math
import random
from collections.abc import Iterator
from typing import Any

import numpy as np

from ulna_core import RobotConfig, plugins
from ulna_core.loading import load_class
from ulna_core.servo_model import USUAL_P_GAIN, ServoModel, find_servo
from ulna_hardware import sts
from ulna_hardware.arm.settings import ArmSettings
from ulna_hardware.arm.transport import Zeroing
from ulna_hardware.calibration.record import Calibration, JointCalibration
from ulna_hardware.feetech.emulated_servo import EmulatedServo
from ulna_hardware.servo_models import STS3215_7V4, STS3215_12V

BROWNOUT = 3.0
"""Volts under which a servo is off. Assumed."""
SPIKES = 0.005
"""The share of an imperfect servo's voltage and temperature readings that are wild. Assumed."""
SPARE_TRAVEL = math.radians(3)
"""How far beyond each URDF limit the hard stop of the made-up arm lies."""
SETTLE_TIME = 0.5
HOUSEKEEPING = 0.02
"""Seconds between runs of the protections, if no read has caused one."""
HAND_SPEED = 3.0
_AS_LEROBOT_LEAVES_IT = {sts.P_GAIN: USUAL_P_GAIN}


def _model_and_supply(robot: RobotConfig) -> tuple[ServoModel, float]:
    """The robot file's servo on its usual voltage, unless the file asks for another."""
    settings, servo = ArmSettings.of(robot), robot.servo
    low, high = settings.min_voltage, settings.max_voltage
    model = find_servo(servo.model) if servo and servo.model else STS3215_7V4
    volts = servo.measured.volts if servo and servo.measured else model.volts
    if not low <= volts <= high:
        volts = min((low + high) / 2, STS3215_12V.max_volts)
    return model if volts <= model.max_volts else STS3215_12V, volts


def made_up_calibration(robot: RobotConfig) -> Calibration:
    """An arm whose horns went on at odd angles, so that some ranges cross the encoder's seam."""
    joints, limits = {}, {joint.name: joint for joint in robot.urdf.joints}
    for index, (name, servo) in enumerate(
        zip(robot.names, ArmSettings.of(robot).servo_ids, strict=True)
    ):
        reach = min((limits[name].upper - limits[name].lower) / 2 + SPARE_TRAVEL, 0.97 * math.pi)
        if usual := ArmSettings.of(robot).travel_degrees.get(name):
            reach = max(reach, math.radians(sum(usual) / 4))
        half, middle = round(reach / sts.RAD_PER_TICK), 2010 + 11 * index
        zeroing = Zeroing((1400 + 1531 * index) % 4000 - 2000, middle - half, middle + half)
        joints[name] = JointCalibration.usual(robot, name, servo, zeroing)
    return Calibration(robot.name, joints)


class EmulatedArm:
    """It starts limp in its rest pose, built so that `calibration` is right for it."""

    def __init__(
        self,
        robot: RobotConfig,
        calibration: Calibration,
        scene: str = "empty",
        seed: int | None = None,
    ) -> None:
        joints = list(calibration.joints.values())
        model, self.volts = _model_and_supply(robot)
        self.robot, self.max_slew, self._random = robot, math.inf, random.Random(seed or 0)
        self.stops = [joint.travel for joint in joints]
        self.signs = [joint.sign for joint in joints]
        self.mounts = [round(joint.zero) + joint.zeroing.homing_offset for joint in joints]
        """What each encoder reads at the joint's zero."""
        lower, upper = np.array(self.stops).T
        start = np.clip(robot.home if robot.rest is None else robot.rest, lower, upper)
        loaded = calibration.applied_to(robot) if calibration.payload else robot
        self.world: Any = load_class(plugins.find(plugins.WORLDS, "servo_arm"))(
            loaded, lower, upper, start, scene, seed
        )
        assert robot.servo is not None, "the world has refused that"
        self.servos: list[EmulatedServo] = []
        for name, joint in calibration.joints.items():
            settings = _AS_LEROBOT_LEAVES_IT | (sts.GRIPPER_LIMITS if name == robot.gripper else {})
            servo = EmulatedServo(model, joint.id, joint.zeroing, settings)
            servo.delay = robot.servo.delay
            if measured := robot.servo.measured:
                usual = model.stiffness(measured.volts, measured.p_gain)
                servo.strength = robot.servo.stiffness_of(name) / usual
            self.servos.append(servo)
        self._noise = robot.servo.noise / sts.RAD_PER_TICK
        self.hand: Iterator[None] = iter(())
        """Advanced once a step."""
        for _ in range(round(SETTLE_TIME / self.world.timestep)):
            self.world.step()
        self._steps, self._measured_at = 0, 0.0
        self.measure()

    @property
    def time(self) -> float:
        """Simulated seconds."""
        return float(self._steps * self.world.timestep)

    def advance(self, until: float) -> None:
        """Step the physics up to this time, in seconds."""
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
        world, volts = self.world, self.volts
        dt, self._measured_at = self.time - self._measured_at, self.time
        self._read_encoders()
        motions = zip(world.velocity.tolist(), world.drive.tolist(), strict=True)
        for servo, sign, (speed, drive) in zip(self.servos, self.signs, motions, strict=True):
            model = servo.model
            duty = drive / (servo.strength * model.torque_per_volt * volts)
            amps = abs(duty * volts - model.kt * speed) / model.resistance * (duty != 0)
            servo.measure(sign * speed / sts.RAD_PER_TICK, sign * duty, amps, volts, dt)
            if self._noise:
                self._add_noise(servo)

    def steer(self) -> None:
        """From the servos' registers to the motors."""
        world, now = self.world, self.time
        goals = self._read_encoders()
        for index, servo in enumerate(self.servos):
            full = servo.strength * servo.model.torque_per_volt * self.volts
            goals[index] += self.signs[index] * servo.error(now)
            world.powered[index] = servo.driving
            world.stiffness[index] = full * servo.model.duty_per_rad * servo[sts.P_GAIN]
            world.max_drive[index] = full * servo.max_duty
            world.slew[index] = min(servo.slew, self.max_slew)
            world.acceleration[index] = servo.ramp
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
        """Give every joint its own stops back."""
        for index, stops in enumerate(self.stops):
            self.world.confine(index, *stops)

    def _add_noise(self, servo: EmulatedServo) -> None:
        chance = self._random
        servo[sts.POSITION] = max(servo.position + round(chance.gauss(0, self._noise)), 0)
        if chance.random() < SPIKES:
            servo[sts.VOLTAGE] = chance.randint(46, 178)
        if chance.random() < SPIKES:
            servo[sts.TEMPERATURE] = 67

    def _read_encoders(self) -> list[int]:
        """Returns the joints' angles, in ticks."""
        steps = [round(angle / sts.RAD_PER_TICK) for angle in self.world.shaft.tolist()]
        for index, servo in enumerate(self.servos):
            servo.encoder = self.mounts[index] + self.signs[index] * steps[index]
        return steps
