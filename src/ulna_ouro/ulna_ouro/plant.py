"""One build in MuJoCo, with its hobby servos, latch and sensors."""

import math
from collections import deque

import mujoco
import numpy as np

from ulna_core.geometry import Array
from ulna_core.sensors import ImuReading
from ulna_ouro import dimensions
from ulna_ouro.builds import Build
from ulna_ouro.dimensions import JOINTS, MID, PERIOD, RING_ANGLE, SEGMENTS, TAIL
from ulna_ouro.latch import Latch
from ulna_ouro.mjcf import TIMESTEP, mjcf
from ulna_ouro.observation import Readings

STEPS_PER_PERIOD = round(PERIOD / TIMESTEP)
IDLE_CURRENT, STALL_CURRENT = 0.08, 0.75
"""Amperes: of the whole rail, and what one stalled servo adds."""
BATTERY_VOLTAGE = 7.4
"""The pack is not modelled: it neither sags nor drains."""
ACCELEROMETER_NOISE, GYRO_NOISE, CURRENT_NOISE = 0.4, 0.05, 0.05
"""Standard deviations, in m/s², rad/s and A."""
RING_PITCH = math.radians(160)
"""The tail's pitch at which a ring stands on one of its sides."""
_SETTLING_STEPS = 100
_FALLEN = 0.7


class Plant:
    """The robot, settled on the floor: flat, in `pose`, or as a closed ring turned by `ring`.

    A goal waits for the build's delay. The servo's inner target then follows it at the slew
    rate, off by the trim. Within the dead band of that target the servo makes no torque.
    """

    def __init__(self, build: Build, pose: Array | None = None, ring: float | None = None) -> None:
        self.build = build
        self.model = mujoco.MjModel.from_xml_string(mjcf(build))
        self.data = mujoco.MjData(self.model)
        self.latch = Latch(self.data, build)
        self.mean_current = IDLE_CURRENT
        self.peak_pull = 0.0
        """This and `mean_current` are over the last call of `advance`."""
        self.angle: Array = self.data.qpos[8::2]
        """Of the servos' shafts. Each follows its backlash hinge, after the tail's seven."""
        self.speed: Array = self.data.qvel[7::2]
        self.torque: Array = self.data.actuator_force
        self._control: Array = self.data.ctrl
        self._amperes_per_torque = STALL_CURRENT / build.stall_torque
        self._steps = 0
        self._pending: deque[tuple[int, Array | None]] = deque()
        if pose is not None:
            self.angle[:] = pose
        if ring is not None:
            self._curl(ring)
        self._inner = self.angle.copy()
        self._goal: Array | None = self.angle.copy()
        for _ in range(_SETTLING_STEPS):
            self._drive()
            mujoco.mj_step(self.model, self.data)

    def command(self, goal: Array | None) -> None:
        """Send joint angles, or None to let the servos go limp."""
        due = self._steps + round(self.build.delay / TIMESTEP)
        self._pending.append((due, None if goal is None else np.array(goal, dtype=float)))

    def advance(self, steps: int = STEPS_PER_PERIOD) -> None:
        """Run physics steps of 2 ms: by default, one control period."""
        torques = np.empty((steps, len(JOINTS)))
        self.peak_pull = 0.0
        for step in range(steps):
            while self._pending and self._pending[0][0] <= self._steps:
                self._goal = self._pending.popleft()[1]
            self._drive()
            mujoco.mj_step(self.model, self.data)
            self._steps += 1
            torques[step] = self.torque
            held = self.latch.closed
            self.latch.update()
            if held and self.latch.pull > self.peak_pull:
                self.peak_pull = self.latch.pull
        self.mean_current = self._current(np.abs(torques).sum(axis=0) / steps)

    def sense(self, noise: np.random.Generator | None = None) -> Readings:
        """Read the IMUs, the current and the latch, with noise if given a generator."""
        acceleration, rate = self.data.sensordata.reshape(2, 2, 3)
        acceleration = acceleration + self.build.accelerometer_bias
        rate = rate + self.build.gyro_bias
        current = self._current(np.abs(self.torque))
        if noise is not None:
            acceleration += noise.normal(0, ACCELEROMETER_NOISE, (2, 3))
            rate += noise.normal(0, GYRO_NOISE, (2, 3))
            current += noise.normal(0, CURRENT_NOISE)
        head = ImuReading(dimensions.HEAD_IMU.name, acceleration[0], rate[0])
        mid = ImuReading(dimensions.MID_IMU.name, acceleration[1], rate[1])
        return Readings(head, mid, current, self.latch.closed)

    @property
    def time(self) -> float:
        """Seconds since the robot settled."""
        return self._steps * TIMESTEP

    @property
    def bend(self) -> Array:
        """The angles between the segments: those of the shafts, and the backlash."""
        return self.angle + self.data.qpos[7::2]

    @property
    def centre(self) -> Array:
        """The centre of mass, in the world."""
        return self.data.subtree_com[1 + TAIL].copy()

    @property
    def fallen(self) -> bool:
        """Whether the robot lies on its side."""
        return bool(abs(self.data.xmat[1 + MID, 7]) > _FALLEN)

    def _current(self, torque: Array) -> float:
        return IDLE_CURRENT + float(torque @ self._amperes_per_torque)

    def _drive(self) -> None:
        if self._goal is None:
            self._inner[:] = self.angle - self.build.trim
            self._control[:] = self.angle
            return
        reach = self.build.slew * TIMESTEP
        self._inner += np.minimum(np.maximum(self._goal - self._inner, -reach), reach)
        target = self._inner + self.build.trim
        idle = np.abs(target - self.angle) < self.build.dead_band
        self._control[:] = np.where(idle, self.angle, target)

    def _curl(self, pitch: float) -> None:
        self.angle[:] = RING_ANGLE
        self.data.qpos[3:7] = math.cos(pitch / 2), 0, math.sin(pitch / 2), 0
        mujoco.mj_kinematics(self.model, self.data)
        lowest = min(self.data.body(name).xpos[2] for name in SEGMENTS)
        self.data.qpos[2] += dimensions.AXLE_HEIGHT - lowest
        self.latch.close()
