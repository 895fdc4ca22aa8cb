"""Probes: the pose, twist and acceleration of points on the robot, from its joint states."""

import re
from collections import deque
from dataclasses import dataclass, replace

import numpy as np
import pinocchio as pin

from ulna_core import RobotConfig
from ulna_core.geometry import Array, Pose
from ulna_core.model import Model
from ulna_core.schema import (
    ZERO,
    Section,
    Text,
    Xyz,
    fail,
    require_known,
)

MAX_GAP = 0.5
"""s. Nothing is differentiated across a longer silence."""
JUMP = 0.05
"""rad beyond twice a joint's top speed. Such a step is a reset, not a motion."""


@dataclass(frozen=True, eq=False)
class JointMotion:
    """The joints at one instant, each array (dof,): rad, rad/s and rad/s²."""

    stamp: int
    """ns."""
    position: Array
    velocity: Array
    acceleration: Array


@dataclass(frozen=True, eq=False)
class Reading:
    """In the base link's axes. Twist and acceleration are (6,): linear, then angular."""

    pose: Pose
    twist: Array
    acceleration: Array


class Differentiator:
    """Fits a parabola to the last `window` samples, and reads it at the middle one.

    So the result is late, but not out of phase: it carries the middle sample's stamp.
    """

    def __init__(self, robot: RobotConfig, window: int = 5) -> None:
        self._max_speed = robot.max_speed
        self._samples: deque[tuple[int, Array, Array | None]] = deque(maxlen=window)

    def add(self, stamp: int, position: Array, velocity: Array | None) -> JointMotion | None:
        """Take a sample, stamped in ns. Return the middle one's motion, once the window is full."""
        samples = self._samples
        if samples:
            last_stamp, last_position, last_velocity = samples[-1]
            if stamp == last_stamp:  # a paused simulation
                return None
            dt = (stamp - last_stamp) / 1e9
            jumped = (np.abs(position - last_position) > 2 * self._max_speed * dt + JUMP).any()
            if jumped or not 0 < dt < MAX_GAP or (velocity is None) != (last_velocity is None):
                samples.clear()
        samples.append((stamp, position, velocity))
        if len(samples) != samples.maxlen:
            return None
        stamps, positions, velocities = zip(*samples, strict=True)
        middle = len(samples) // 2
        times = (np.array(stamps) - stamps[middle]) / 1e9
        fit = np.linalg.pinv(np.vander(times, 3, increasing=True))
        if velocity is None:
            _, speed, half = fit @ np.array(positions)
            return JointMotion(stamps[middle], positions[middle], speed, 2 * half)
        slope = fit[1] @ np.array(velocities)
        return JointMotion(stamps[middle], positions[middle], velocities[middle], slope)


class _Probe(Section):
    link: Text
    offset: Xyz = ZERO
    rpy: Xyz = ZERO


class Probes:
    """The `probes` section of a robot file."""

    def __init__(self, robot: RobotConfig) -> None:
        section, urdf = robot.section("probes", dict[Text, _Probe]), robot.urdf
        for name, probe in section.items():
            if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
                problem = "a probe's name must be a letter, then letters, digits or _"
                fail(robot.path, ("probes", name), problem)
            require_known(robot.path, f"probes.{name}.link", [probe.link], robot.urdf.links)
            if any(joint.mimics and joint.type != "fixed" for joint in urdf.chain(probe.link)):
                problem = f"{probe.link} hangs on a mimic joint, which probes do not follow"
                fail(robot.path, ("probes", name, "link"), problem)
            urdf = urdf.attach(f"probes/{name}", probe.link, probe.offset, probe.rpy)
        self._model = Model(replace(robot, urdf=urdf))
        self._frames = {name: self._model.frame_id(f"probes/{name}") for name in section}

    @property
    def names(self) -> list[str]:
        """In the robot file's order."""
        return list(self._frames)

    def read(self, motion: JointMotion) -> dict[str, Reading]:
        """Return each probe's pose, twist and acceleration, by name."""
        model, data, axes = self._model.pinocchio, self._model.data, pin.LOCAL_WORLD_ALIGNED
        pin.forwardKinematics(model, data, motion.position, motion.velocity, motion.acceleration)
        readings = {}
        for name, frame in self._frames.items():
            placed = pin.updateFramePlacement(model, data, frame)
            readings[name] = Reading(
                Pose(placed.translation.copy(), placed.rotation.copy()),
                pin.getFrameVelocity(model, data, frame, axes).vector.copy(),
                pin.getFrameClassicalAcceleration(model, data, frame, axes).vector.copy(),
            )
        return readings
