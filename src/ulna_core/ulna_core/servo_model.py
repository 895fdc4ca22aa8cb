"""Servo models, and the launch arguments `servo` and `imperfect` that choose among them.

A package adds a model with an entry point in the group `ulna.servos`.
"""

import math
import pkgutil
from dataclasses import dataclass, replace

from ulna_core import plugins
from ulna_core.errors import ConfigError, unknown
from ulna_core.robot import RobotConfig

AUTO = "auto"
USUAL_P_GAIN = 16
"""What `ulna setup` and LeRobot leave in a follower's servos."""
BACKLASH = math.radians(0.5)
"""The STS3215's datasheet allows this much."""
NOISE = math.radians(0.04)
"""About half a step of its encoder. Assumed."""


@dataclass(frozen=True)
class ServoModel:
    """One kind of servo: how it is recognised, and its motor at the output shaft, in SI units.

    duty = duty_per_rad P error        torque = (kt / resistance) (volts duty - kt speed)
    """

    name: str
    number: int
    """What it answers when asked for its model."""
    volts: float
    """Its rated supply."""
    max_volts: float
    """The limit that it leaves the factory with, which tells models of one number apart."""
    duty_per_rad: float
    kt: float
    resistance: float
    armature: float
    friction: float
    viscous: float
    stall_torque: float
    slew: float

    @property
    def torque_per_volt(self) -> float:
        """N m/V, at full duty and standstill."""
        return self.kt / self.resistance

    @property
    def back_emf(self) -> float:
        """The damping of a driven motor, N m s/rad."""
        return self.kt * self.torque_per_volt

    def stiffness(self, volts: float, p_gain: float) -> float:
        """Return N m/rad on this supply and with this P gain."""
        return self.torque_per_volt * volts * self.duty_per_rad * p_gain


def servo_models() -> dict[str, ServoModel]:
    """Return the installed models, by name."""
    specs = plugins.registered(plugins.SERVOS)
    return {name: pkgutil.resolve_name(specs[name]) for name in sorted(specs)}


def find_servo(name: str) -> ServoModel:
    """Return the model of that name. Raises `ConfigError`."""
    models = servo_models()
    if name not in models:
        raise ConfigError(unknown("servo", name, models))
    return models[name]


def with_servo(robot: RobotConfig, servo: str = AUTO, imperfect: bool = False) -> RobotConfig:
    """Return a copy with that model in every joint, and with backlash and noise if `imperfect`."""
    if servo == AUTO and not imperfect:
        return robot
    if robot.servo is None:
        raise ConfigError(f"`servo` and `imperfect` need a `servo` section in {robot.path}")
    changes: dict[str, object] = {}
    joints = robot.joints
    if imperfect:
        changes = {
            "backlash": robot.servo.backlash or BACKLASH,
            "noise": robot.servo.noise or NOISE,
        }
    if servo != AUTO:
        model = find_servo(servo)
        changes |= {"model": servo, "measured": None, "slew": model.slew}
        changes |= {"stiffness": model.stiffness(model.volts, USUAL_P_GAIN)}
        changes |= {"back_emf": model.back_emf, "stall_torque": model.stall_torque}
        damping = model.back_emf + model.viscous
        joints = tuple(
            replace(joint, armature=model.armature, friction=model.friction, damping=damping)
            for joint in joints
        )
    return replace(robot, joints=joints, servo=robot.servo.model_copy(update=changes))
