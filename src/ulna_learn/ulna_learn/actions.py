"""The action spaces of `ulna/Arm-v0`."""

import math

import numpy as np
from gymnasium import spaces

from ulna_client import Description, Robot
from ulna_client.policy.runner import mode_for
from ulna_core import ConfigError
from ulna_core.geometry import Array
from ulna_data.lerobot.units import Units

JOINT_SPEED, TCP_SPEED = 1.5, 0.25
"""What an action of 1 asks for, in rad/s and m/s."""
TCP_LEAD = 0.03
"""m. The target stays this near the TCP, so that it cannot wind up against an obstacle."""


class JointActions:
    """Each joint's position, in `units`."""

    def __init__(self, robot: Description, units: Units, fps: float, kind: str) -> None:
        self._robot, self._units, self._fps = robot, units, fps
        self.mode, self.space = self._mode(kind), self._space()

    def send(self, robot: Robot, action: Array) -> None:
        """Command an action that lies in `space`."""
        robot.move_to(self._units.to_si(action))

    def _mode(self, kind: str) -> str:
        return mode_for(kind, self._robot)

    def _space(self) -> spaces.Box:
        limits = np.clip(self._robot.joint_limits, -math.tau, math.tau).T
        low, high = np.sort(self._units.to_lerobot(limits), axis=0).astype(np.float32)
        return spaces.Box(low, high)


class JointDeltaActions(JointActions):
    """From -1 to 1 for each joint: a step of its reference, as a share of `JOINT_SPEED`."""

    def send(self, robot: Robot, action: Array) -> None:
        """Command a step from the present reference."""
        state = robot.state()
        speed = np.minimum(self._robot.max_speed, JOINT_SPEED)
        robot.move_to(np.add(state.reference or state.q, action * speed / self._fps))

    def _space(self) -> spaces.Box:
        return spaces.Box(-1.0, 1.0, (self._robot.dof,))


class TcpActions(JointActions):
    """From -1 to 1: a step of the TCP's target along x, y and z, then the gripper's position."""

    def send(self, robot: Robot, action: Array) -> None:
        """Command a step from the present target."""
        state, described = robot.state(), self._robot
        assert state.tcp is not None
        step = action[:3] * TCP_SPEED / self._fps
        lead = np.subtract(state.target or state.tcp, state.tcp) + step
        robot.move_tcp(state.tcp + np.clip(lead, -TCP_LEAD, TCP_LEAD))
        if described.gripper:
            limits = described.joint_limits[described.joint_names.index(described.gripper)]
            robot.move_to({described.gripper: float(np.interp(action[3], (-1, 1), limits))})

    def _mode(self, kind: str) -> str:
        if "task_pd_compensated" not in self._robot.modes:
            raise ConfigError(f"tcp actions need a task mode, which {self._robot.name} lacks")
        return "task_pd_compensated"

    def _space(self) -> spaces.Box:
        return spaces.Box(-1.0, 1.0, (4 if self._robot.gripper else 3,))


ACTIONS = {"joint": JointActions, "joint_delta": JointDeltaActions, "tcp": TcpActions}
