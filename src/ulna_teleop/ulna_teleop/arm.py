"""One arm's clutch.

    FREE ── squeeze ──► FOLLOWING ── let go ──► FREE        the arm is handed back
                            └── any doubt ──► HOLDING       it is not: only a new squeeze leads on

HOMING is entered by the home button from any of these, and goes back to where it came from.
"""

from enum import StrEnum

from ulna_client import Phase, State
from ulna_client.port import RobotPort
from ulna_core import RobotConfig
from ulna_teleop.gripper import Gripper
from ulna_teleop.haptics import Haptics, contact_intensity
from ulna_teleop.homing import Homing
from ulna_teleop.ik_damped import ik_for
from ulna_teleop.mapping import Mapping
from ulna_teleop.protocol import Button, Hand
from ulna_teleop.settings import Settings
from ulna_teleop.vectors import Vec

OWNER = "teleop"
STALE_STATE = 0.5
"""s. DDS may pause for a third of a second when a peer comes or goes."""
TRUSTED_ERROR = 0.1
"""rad. A reference further than this from the measured arm is not where the arm is."""
MOVING = 0.2
"""rad/s. One step of a servo's speed reading is 0.08."""
SLACK = 0.4
"""rad by which a command may lead the measured joint: 0.1 s at full speed."""


class Clutch(StrEnum):
    """Whether an arm follows a hand."""

    FREE = "free"
    FOLLOWING = "following"
    HOMING = "homing"
    HOLDING = "holding"


class Arm:
    """One robot under teleoperation: its IK, its gripper and its clutch."""

    def __init__(self, robot: RobotConfig, port: RobotPort) -> None:
        self.robot, self.port, self.ik = robot, port, ik_for(robot)
        self.name, index = port.namespace or robot.name, robot.gripper_index
        self.gripper = None if index is None else Gripper(robot, index)
        self.clutch, self.reason = Clutch.FREE, ""
        self.side = ""
        """The hand that last took the arm."""
        self.tracked = True
        """Whether that hand is a real one, and not keys, a pointer or a gamepad."""
        self.pulse = 0.0
        self._names = [robot.names[i] for i in (*robot.arm, index) if i is not None]
        self._mapping: Mapping | None = None
        self._homing: Homing | None = None
        self._after_homing = Clutch.FREE
        self._haptics, self._resets = Haptics(), 0

    @property
    def moving(self) -> bool:
        """Whether commands are being sent."""
        return self.clutch in (Clutch.FOLLOWING, Clutch.HOMING)

    @property
    def standing(self) -> Clutch:
        """`clutch`, but free once the manager has ended a hold, as `enable` does."""
        status = self.port.view.status
        ended = self.clutch is Clutch.HOLDING and not self.obstacle
        return Clutch.FREE if ended and status and status.owner != OWNER else self.clutch

    def squeeze(self, side: str, *, tracked: bool = True) -> None:
        """Follow a hand from the next frame on, if the robot can be taken."""
        if self._take(side):
            self.clutch, self.tracked = Clutch.FOLLOWING, tracked

    def go_home(self, side: str, settings: Settings) -> None:
        """Begin to ease home, if the robot can be taken."""
        before = self.standing
        if before is not Clutch.HOMING and self._take(side):
            self._homing = Homing(self.robot, self.ik.q, settings)
            self.clutch, self._after_homing = Clutch.HOMING, before

    def let_go(self) -> None:
        """Hand the arm back; on its way home, once it is there."""
        if self.clutch is Clutch.FOLLOWING:
            self._hand_back()
        elif self.clutch is Clutch.HOMING and self._after_homing is Clutch.FOLLOWING:
            self._after_homing = Clutch.FREE

    def hold(self, reason: str) -> None:
        """Fall silent. The manager then holds the arm, and keeps it from other commands."""
        if self.moving:
            self.clutch, self.reason, self.pulse = Clutch.HOLDING, reason, 0.0

    @property
    def obstacle(self) -> str:
        """Why the manager would not follow an override, if it would not."""
        view = self.port.view
        if view.status and view.status.phase is Phase.FAULT:
            return view.status.reason
        if not (view.status and view.description and view.state) or view.state.age > STALE_STATE:
            return "no state is coming from the robot"
        if list(view.description.joint_names) != self.robot.names:
            return f"the robot's joints are not those of {self.robot.path.name}"
        return "" if view.status.can_override(OWNER) else view.status.reason

    def watch(self) -> State | None:
        """Return the robot's state. If it cannot follow, hold and return None."""
        self.port.poll()
        state = self.port.view.state
        if obstacle := self.obstacle:
            self.hold(obstacle)
            return None
        if state and state.status.resets != self._resets:
            self.hold("the simulation was reset")
        return state

    def move(
        self,
        hand: Hand,
        facing: float,
        pivot: Vec,
        settings: Settings,
        dt: float,
        picture: tuple[Vec, Vec] | None = None,
    ) -> None:
        """Send the command for one frame. `facing` and `picture` count in a squeeze's first."""
        state, robot = self.watch(), self.port.view.description
        if not (state and robot and self.moving and hand.pose):
            return
        if self.clutch is Clutch.HOMING:
            self._home(dt)
            return
        ik, gripper = self.ik, self.gripper
        if self._mapping is None:
            x, y, z, w = robot.base_quaternion  # a calibration may have changed it
            base = (x, y, z, w)
            self._mapping = Mapping(self.robot, ik, hand.pose, facing, pivot, settings, base)
            if not self.tracked:
                self._mapping.turn_with_arm()
            if picture:
                self._mapping.move_as_in_picture(*picture)
        ik.tether([state.q[index] for index in self.robot.arm], SLACK)
        self._mapping.follow(hand.pose, settings, hand.value(Button.LOWER) > 0.5, dt)
        if gripper and hand.jaw is not None:
            gripper.jog(hand.jaw, dt)
        elif gripper:
            gripper.follow(hand.value(Button.TRIGGER), dt)
        self._send()
        torque = speed = 0.0
        if gripper and state.effort:
            torque = state.effort[gripper.index]
            measured = state.v[gripper.index] if state.v else 0.0
            speed = max(abs(measured), abs(gripper.speed))
        contact = contact_intensity(state.status)
        self.pulse = self._haptics.update(torque, speed, ik.trouble(), settings, dt, contact)

    def _take(self, side: str) -> bool:
        if (state := self.watch()) is None:
            return False
        if not self.moving:
            self._start_from(state)
        self.side, self.pulse, self._mapping, self._haptics = side, 0.0, None, Haptics()
        return True

    def _start_from(self, state: State) -> None:
        """From the reference where it can be: a sagging arm would sink with each squeeze."""
        arm, measured = self.robot.arm, state.q
        reference = state.reference or measured
        near = all(abs(reference[index] - measured[index]) < TRUSTED_ERROR for index in arm)
        start = reference if near else measured
        self.ik.reset([start[i] + way for i, way in zip(arm, self._braking(state), strict=True)])
        if self.gripper:
            self.gripper.reset(reference[self.gripper.index])  # its error is the grasp
        self._resets = state.status.resets

    def _braking(self, state: State) -> list[float]:
        """The rad that each joint needs to stop in. Taken short of that, it would swing back."""
        arm, limits = self.robot.arm, self.robot.max_acceleration
        speeds = [state.v[i] if state.v and abs(state.v[i]) > MOVING else 0.0 for i in arm]
        seconds = max(abs(speed) / limits[i] for i, speed in zip(arm, speeds, strict=True))
        return [speed * (seconds / 2 + state.age) for speed in speeds]

    def _home(self, dt: float) -> None:
        assert self._homing is not None
        self.ik.reset(self._homing.advance(dt))
        self._send()
        if not self._homing.done:
            return
        self.clutch = self._after_homing
        if self.clutch is Clutch.FREE:
            self._hand_back()

    def _send(self) -> None:
        jaw = [self.gripper.position] if self.gripper else []
        self.port.override(OWNER, self._names, self.ik.q + jaw)

    def _hand_back(self) -> None:
        self.clutch, self.pulse = Clutch.FREE, 0.0
        self.port.override(OWNER, [], [])
