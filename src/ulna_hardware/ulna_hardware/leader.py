"""Following a leader arm, from wherever the follower is."""

import math
import time
from collections.abc import Callable

import numpy as np

from ulna_client import Command
from ulna_client.easing import ease_duration, smoothstep
from ulna_core import HardwareError, RobotConfig, load_robot
from ulna_core.component import Component, Host
from ulna_core.geometry import Array
from ulna_core.paths import user_dir
from ulna_hardware.arm.servo_arm import ServoArm
from ulna_hardware.feetech.arm import FeetechArm

OWNER = "leader"
EASE_SPEED = 0.8
"""rad/s at which the gap between the arms closes, at the peak."""
MAX_GAP = 0.15
"""Seconds without a sample. After more, the follower may be holding, and must be eased in anew."""
MAX_LEAP = 0.5
"""rad between two samples. More is no hand's doing, but a joint crossing its encoder's seam."""
RETRY_PERIOD = 1.0


class EaseIn:
    """goal = leader + gap (1 - smoothstep). The leader's own motion passes from the start."""

    def __init__(self) -> None:
        self._last: tuple[float, Array] | None = None

    def restart(self) -> None:
        """Have the next goal ease in afresh."""
        self._last = None

    def goal(self, leader: Array, follower: Array, now: float) -> Array:
        """Return the follower's goal, in rad."""
        last = self._last
        if last is None or now - last[0] > MAX_GAP or np.abs(leader - last[1]).max() > MAX_LEAP:
            self._gap, self._began = follower - leader, now
        self._last = (now, leader)
        seconds = max(ease_duration(np.abs(self._gap).max(), EASE_SPEED), 1e-3)
        goal: Array = leader + self._gap * (1 - smoothstep((now - self._began) / seconds))
        return goal


class Leader:
    """A limp arm that is only ever read. `report` is told when it is lost and when it is back."""

    def __init__(self, arm: ServoArm, follower: RobotConfig, report: Callable[[str], None]) -> None:
        self._arm, self._follower, self._report = arm, follower, report
        self._retry_at = -math.inf
        self._lost = False
        arm.configure()

    def pose(self) -> Array | None:
        """Where the follower should be, or None without a fresh sample."""
        if self._lost and not self._reconnect():
            return None
        state, follower = self._arm.read(), self._follower
        if state.age > self._arm.stale_after:
            self._lost = True
            self._report(f"the leader is lost, so the follower holds: {state.fault}")
        if self._lost or state.age > MAX_GAP:
            return None
        pose = state.position.copy()
        if (index := follower.gripper_index) is not None:  # a trigger's travel is not a jaw's
            travel = self._arm.calibration.joints[follower.names[index]].travel
            jaw = (follower.lower[index], follower.upper[index])
            pose[index] = np.interp(pose[index], travel, jaw)
        return np.clip(pose, follower.lower, follower.upper)

    def close(self) -> None:
        """Close the leader's port."""
        self._arm.cleanup()

    def _reconnect(self) -> bool:
        """Configured afresh, because what is plugged in now may be another arm."""
        clock = self._arm.transport.clock
        if clock.now() < self._retry_at:
            return False
        self._retry_at = clock.now() + RETRY_PERIOD
        self._arm.cleanup()
        try:
            self._arm.configure()
        except HardwareError:
            return False
        self._lost = False
        self._report("the leader is back")
        return True


class LeaderComponent(Component):
    """A leader arm on a USB bus adapter, which takes over the follower whenever that is free."""

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._robot = robot = load_robot(host.setting("robot", "so101", "a name or YAML file"))
        device = host.setting("port", "", "the leader's serial device")
        calibration = host.setting("calibration", "", "its file; by default it is looked for")
        self._leader = Leader(FeetechArm(robot, device, calibration), robot, host.say)
        self._follower = host.port(host.namespace, ["override"], ["joints"])
        self._ease, self._resets = EaseIn(), 0
        name = f"{host.launch_id}/{host.namespace}".replace("/", "-")
        self._released = user_dir() / "released-leaders" / name
        """An empty file, so that a leader that is restarted does not take the follower unasked."""
        self._engaged = not self._released.exists()
        host.serve("engage_leader", self._engage)
        host.serve("release_leader", self._release)

    def start(self) -> str:
        """Return the ready note."""
        if not self._engaged:
            self.host.say("the leader stays released, until `ulna leader engage`")
        return "the leader arm drives the follower while that is enabled"

    def update(self) -> None:
        """Read the leader, and send the follower its goal."""
        pose = self._leader.pose()
        self._follower.poll()
        state = self._follower.view.state
        if state and state.status.resets != self._resets:  # it has been put somewhere else
            self._resets = state.status.resets
            self._ease.restart()
        elif not (state and self._engaged and self._may_lead and state.status.can_override(OWNER)):
            self._ease.restart()
        elif pose is not None:
            # Starting from the reference keeps a grasp. A torque mode has none.
            goal = self._ease.goal(pose, np.array(state.reference or state.q), time.monotonic())
            self._follower.override(OWNER, self._robot.names, goal.tolist(), logged=False)

    def close(self) -> None:
        """Hand the follower back, and close the leader's port."""
        self._let_go()
        self._leader.close()
        if not self.host.running:
            self._note_release(False)

    @property
    def _may_lead(self) -> bool:
        status = self._follower.view.status
        return status is not None and status.can_override(OWNER)

    def _engage(self, _: Command) -> str:
        self._engaged = True
        self._note_release(False)
        return "easing in, once the follower is enabled and free"

    def _release(self, _: Command) -> str:
        self._let_go()
        self._note_release(True)
        return "released; `ulna leader engage` takes over again"

    def _let_go(self) -> None:
        self._engaged = False
        if self._may_lead:
            self._follower.override(OWNER, [], [], logged=False)

    def _note_release(self, released: bool) -> None:
        try:
            if released:
                self._released.parent.mkdir(parents=True, exist_ok=True)
                self._released.touch()
            else:
                self._released.unlink(missing_ok=True)
        except OSError as error:
            self.host.say(f"a restart will forget this: {self._released}: {error.strerror}")
