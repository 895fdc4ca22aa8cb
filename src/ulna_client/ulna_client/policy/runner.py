"""The loop that runs a policy, gives way to an operator, and holds when it cannot see."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from ulna_client.errors import Disconnected, Overridden, Refused, Unanswered
from ulna_client.observer import Which
from ulna_client.policy.base import ACTION_MODES, Observation, Policy, PolicyError
from ulna_client.policy.loading import blamed
from ulna_client.policy.stream import Ease, GoalStream
from ulna_client.records import Description
from ulna_client.robot import Joints, Robot
from ulna_client.status import Lifecycle

DEFAULT_RATE = 30.0


@dataclass
class Rollout:
    """`finished` tells whether the policy ended the run itself."""

    actions: int = 0
    takeovers: int = 0
    stale_holds: int = 0
    finished: bool = False


class Runner:
    """goal = start + gain (action - start), where `start` is the pose at the first action.

    The first action, and the first after each interruption, is eased into.
    """

    def __init__(
        self,
        client: Robot,
        policy: Policy,
        robot: Which = 0,
        *,
        rate: float | None = None,
        gain: float = 1.0,
        max_age: float = 0.5,
        say: Callable[[str], object] = lambda _: None,
    ) -> None:
        self._client, self._policy, self._say = client, policy, say
        self.rate: float = rate or getattr(policy, "rate", None) or DEFAULT_RATE
        """Actions a second."""
        self._period, self._gain, self._max_age = 1 / self.rate, gain, max_age
        self.stream = GoalStream(client, robot)
        self._robot = self.stream.robot
        cameras = getattr(policy, "cameras", ())
        self._cameras = (cameras,) if isinstance(cameras, str) else tuple(cameras)
        self.rollout = Rollout()
        self._start: dict[str, float] = {}
        self._ease: Ease | None = None
        self._began_at = self._eased_at = 0.0
        self._resets: int | None = None
        """The simulation's count of resets when the policy was reset; None if it is to be."""
        self._enabled_at: float | None = None
        self._interruption = ""
        self._obeyed = False
        """Whether the robot was following joint targets when it was last seen."""

    def set_mode(self, wanted: str | None = None) -> str:
        """Set and return `wanted`, or else the mode that the policy's `action_kind` calls for."""
        kind = getattr(self._policy, "action_kind", None)
        return self.stream.set_mode(wanted or (mode_for(kind, self._robot) if kind else None))

    def require_cameras(self) -> None:
        """Raise `Refused` for a camera that is not there, which is no cause to wait."""
        for camera in self._cameras:
            self._client.camera(camera, self._robot.index, max_age=self._client.timeout)

    def step(self) -> None:
        """Observe and act once, unless the policy has ended. `run` calls it at the rate."""
        try:
            if not self.rollout.finished:
                self._step()
        except Overridden:
            self._interrupt("taken over", "an operator has taken over")
        except Disconnected as error:
            self._interrupt("stale", f"holding: {error}")

    def run(self, seconds: float = math.inf) -> Rollout:
        """Until the policy ends or the time is up. The robot must be in a joint mode."""
        self.require_cameras()
        clock = self._client.clock
        deadline = clock.now()
        end = deadline + seconds
        with self.stream.held_on_failure():
            while not self.rollout.finished and clock.now() < end:
                self.step()
                deadline = max(deadline + self._period, clock.now())
                clock.sleep(deadline - clock.now())
        if not self.rollout.finished:
            self.stream.hold()
        return self.rollout

    def _step(self) -> None:
        observation = self._observe()
        state = observation.state
        if self._resets != (resets := state.status.resets):
            self._resets, self._began_at, self._ease = resets, state.time, None
            with blamed("the policy failed, so the arm holds"):
                getattr(self._policy, "reset", lambda _: None)(observation)
        with blamed("the policy failed, so the arm holds"):
            action = self._policy.act(replace(observation, time=state.time - self._began_at))
            wanted = None if action is None else self._named(action)
        if wanted is None:
            self.rollout.finished = True
            return
        if observation.age > self._max_age:
            raise Disconnected(
                f"the observation was {observation.age:.2f} s old once the policy had answered, "
                f"and max-age is {self._max_age:g} s"
            )
        now = self._observe(with_images=False)
        if self._resets == now.state.status.resets:  # else the arm was moved
            self._command(wanted, now)

    def _command(self, wanted: dict[str, float], now: Observation) -> None:
        standing = self.stream.standing(now.state)
        start = self._start = self._start or standing
        scaled = {name: start[name] + self._gain * (q - start[name]) for name, q in wanted.items()}
        if self._ease is None:
            self._ease, self._eased_at = Ease(standing, scaled), now.state.time
        self.stream.send(self._ease(scaled, now.state.time - self._eased_at))
        self.rollout.actions += 1
        if self._interruption:
            self._interruption = ""
            self._say("the policy has the arm again")

    def _observe(self, *, with_images: bool = True) -> Observation:
        client, index = self._client, self._robot.index
        try:
            cameras = self._cameras if with_images else ()
            images = {name: client.camera(name, index, max_age=self._max_age) for name in cameras}
        except (Refused, Unanswered) as error:
            raise Disconnected(str(error)) from None
        if _identity(found := client.description(index, timeout=0)) != _identity(self._robot):
            kind = "simulated" if found.simulated else "real"
            raise Refused(f"the policy ends: the gateway now serves another robot, a {kind} one")
        status = client.status(index, timeout=0)
        if not status.can_command and status.lifecycle is not Lifecycle.OVERRIDDEN:
            raise Refused(f"the policy ends: {status.reason}")
        before, self._enabled_at = self._enabled_at, status.enabled_at
        if before not in (None, self._enabled_at):
            raise Refused("the policy ends: the robot was stopped or restarted meanwhile")
        if not status.can_command:
            raise Overridden(status.owner)
        was_obeyed, self._obeyed = self._obeyed, status.source == "target_joints"
        if was_obeyed and not self._obeyed:  # a slow policy can miss a whole take-over
            self._resets = None
        state = client.state(index, max_age=self._max_age, timeout=0)
        return Observation(0.0, self._robot, state, images, client.scene(index))

    def _interrupt(self, kind: str, text: str) -> None:
        self._resets, self._obeyed = None, False
        if kind != self._interruption:
            self._interruption = kind
            self.stream.hold()
            self.rollout.takeovers += kind == "taken over"
            self.rollout.stale_holds += kind == "stale"
            self._say(text)

    def _named(self, action: Joints) -> dict[str, float]:
        names = self._robot.joint_names
        values = [float(q) for q in (action.values() if isinstance(action, Mapping) else action)]
        keys = list(action) if isinstance(action, Mapping) else list(names)
        if len(values) != len(keys) or not keys:
            problem = f"{len(values)} values for {len(names)} joints"
        elif strangers := set(keys) - set(names):
            problem = f"the unknown joint {min(map(str, strangers))!r} (known: {', '.join(names)})"
        elif not all(map(math.isfinite, values)):
            problem = f"a value that is not finite, in {values}"
        else:
            return dict(zip(keys, values, strict=True))
        raise PolicyError(f"the policy returned {problem}, so the arm holds")


def mode_for(kind: str, robot: Description) -> str:
    """Return the mode in which `robot` follows actions of a kind. Raises `PolicyError`."""
    if kind not in ACTION_MODES:
        raise PolicyError(f"the kind of action must be {' or '.join(ACTION_MODES)}, not {kind!r}")
    if kind == "servo_goal" and robot.command_interface != "position":
        raise PolicyError(
            "the actions are servo goals, which allow for a sag that a torque plant does not "
            "have: use plant:=servo, or name a mode"
        )
    # A robot without the compensated mode has servos that do not sag, or no model to go by.
    offered = [mode for mode in (*ACTION_MODES[kind], "position") if mode in robot.modes]
    if not offered:
        raise PolicyError(f"{robot.name} offers none of the modes {', '.join(ACTION_MODES[kind])}")
    return offered[0]


def _identity(robot: Description) -> object:
    """What must not change in an outage: a policy left on in simulation must not wake an arm."""
    return robot.name, robot.namespace, robot.joint_names, robot.simulated
