"""`Robot`: a simulated or real robot, from any machine, without ROS."""

import base64
import math
import operator
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from typing import Any, SupportsIndex, TypeAlias

from ulna_client.errors import Refused, Unanswered
from ulna_client.observer import Observer, Which
from ulna_client.poses import PoseBook
from ulna_client.protocol import Command, checked
from ulna_client.records import Answer, Image, State, from_wire, scene_success

Joints: TypeAlias = Mapping[str, float] | Iterable[float]
"""Positions by name, or for every joint in the order of `joint_names`."""
LONGEST_ANSWER = 30.0
"""s. The gateway answers `unknown` well before this."""


class Robot(Observer):
    """The robots behind a gateway or in this process. It may be shared between threads.

    A command returns once the robot has taken it, not once the robot has arrived. It raises
    `Refused`, `Disconnected` if it could not be sent, or `Unanswered`.
    """

    def set_mode(self, name: str, robot: Which = 0) -> Answer:
        """Switch to one of `description().modes`. The arm holds where it is."""
        answer = self._call("mode", robot, name=name)
        self._transport.wait_for(lambda: (s := self._view(robot).status) and s.mode == name, 0.5)
        return answer

    def set_gains(
        self,
        natural_frequency: float | None = None,
        damping_ratio: float | None = None,
        robot: Which = 0,
    ) -> Answer:
        """Set the torque law's natural frequency (rad/s) or damping ratio, or both."""
        given = {"natural_frequency": natural_frequency, "damping_ratio": damping_ratio}
        gains = {key: _floats(key, [gain])[0] for key, gain in given.items() if gain is not None}
        return self._call("gains", robot, **gains)

    def set_parameter(self, name: str, value: float, robot: Which = 0) -> Answer:
        """Set a `Parameter` of your own controller. `status().parameters` lists them."""
        return self._call("parameter", robot, name=name, value=_floats(name, [value])[0])

    def move_to(self, target: Joints, robot: Which = 0) -> Answer:
        """Send the joints to positions in rad: all of them in order, or some by name.

        It needs a joint mode, unless the gripper alone is named.
        """
        return self._call("joints", robot, joints=self._by_name(target, robot))

    def move_tcp(
        self,
        position: Iterable[float],
        orientation: Iterable[float] | None = None,
        robot: Which = 0,
    ) -> Answer:
        """Send the TCP to (x, y, z) in metres in the base link's frame. It needs a task mode.

        The joints that are left over turn it towards `orientation`, a quaternion (x, y, z, w).
        """
        turn = {} if orientation is None else {"orientation": _floats("orientation", orientation)}
        return self._call("tcp", robot, position=_floats("position", position), **turn)

    def move_line(
        self,
        position: Iterable[float],
        orientation: Iterable[float] | None = None,
        speed: float | None = None,
        robot: Which = 0,
    ) -> Answer:
        """Move the TCP in a straight line, at `speed` m/s (0.1 by default), in any mode.

        Raises `Refused` if any of the line is out of reach, or would make the arm hit something.
        """
        turn = {} if orientation is None else {"orientation": _floats("orientation", orientation)}
        end = _floats("position", position)
        return self._call("line", robot, position=end, **turn, **_speed(speed))

    def move_arc(
        self,
        via: Iterable[float],
        position: Iterable[float],
        speed: float | None = None,
        robot: Which = 0,
    ) -> Answer:
        """As `move_line`, but along the circle through where the TCP is, `via` and `position`."""
        points = {"via": _floats("via", via), "position": _floats("position", position)}
        return self._call("arc", robot, **points, **_speed(speed))

    def poses(self, robot: Which = 0) -> PoseBook:
        """Return the poses that were saved for a robot on this machine."""
        description = self.description(robot)
        return PoseBook(description.name, description.namespace)

    def save_pose(self, name: str, robot: Which = 0) -> dict[str, float]:
        """Keep the present pose under a name, and return it, in rad by joint.

        A robot that is being driven gives its reference, so that a grasp and a load come back as
        they were. One that is moved by hand gives its measured joints.
        """
        state = self.state(robot)
        driven = state.reference is not None and state.status.mode != "gravity_comp"
        pose = self._by_name(state.reference if driven and state.reference else state.q, robot)
        self.poses(robot).save(name, pose)
        return pose

    def move_to_pose(self, name: str, speed: float | None = None, robot: Which = 0) -> Answer:
        """Ease to a saved pose in any mode, with no joint over `speed` rad/s (1.5 by default)."""
        return self.play_poses([name], speed, robot)

    def play_poses(
        self, names: Iterable[str], speed: float | None = None, robot: Which = 0
    ) -> Answer:
        """As `move_to_pose`, for each of up to 50 poses in turn. It comes to rest at each."""
        poses = self.poses(robot).find([names] if isinstance(names, str) else list(names))
        if not poses or any(pose.keys() != poses[0].keys() for pose in poses):
            raise Refused("name at least one pose; and each must have the same joints")
        points = [[pose[joint] for joint in poses[0]] for pose in poses]
        return self._call("poses", robot, names=list(poses[0]), points=points, **_speed(speed))

    def follow(self, trajectory: Iterable[tuple[float, Joints]], robot: Which = 0) -> Answer:
        """Pass smoothly through (seconds from now, joints) points. Needs a joint mode."""
        timed = [(when, self._by_name(joints, robot)) for when, joints in trajectory]
        names = list(timed[0][1]) if timed else []
        if not timed or any(joints.keys() != set(names) for _, joints in timed):
            raise Refused("a trajectory needs points, and each must name the same joints")
        times = _floats("times", (when for when, _ in timed))
        points = [[round(joints[name], 7) for name in names] for _, joints in timed]
        return self._call("trajectory", robot, names=names, times=times, points=points)

    def wait_until_reached(
        self, target: Joints, tol: float = 0.02, timeout: float = 10.0, robot: Which = 0
    ) -> bool:
        """Wait for the joints to be within `tol` rad of `target`; False after `timeout` s."""
        names, wanted = self.description(robot).joint_names, self._by_name(target, robot)
        if strangers := wanted.keys() - names:
            raise Refused(f"unknown joint {min(strangers)!r} (known: {', '.join(names)})")

        def there(state: State) -> bool:
            return all(abs(state.q[names.index(name)] - q) <= tol for name, q in wanted.items())

        return self.wait_until(there, timeout, robot)

    def wait_for_tcp(
        self, position: Iterable[float], tol: float = 0.005, timeout: float = 10.0, robot: Which = 0
    ) -> bool:
        """Wait for the TCP to be within `tol` metres of `position`; False after `timeout` s."""
        point = _floats("position", position)
        if self.description(robot).tcp is None or len(point) != 3:
            raise Refused("this needs a robot with a TCP, and a position of three numbers")
        return self.wait_until(lambda s: s.tcp and math.dist(s.tcp, point) <= tol, timeout, robot)

    def home(self, robot: Which = 0) -> Answer:
        """Move to the robot file's home pose."""
        return self._call("home", robot)

    def hold(self, robot: Which = 0) -> Answer:
        """Stay here until the next target."""
        return self._call("hold", robot)

    def stop(self, robot: Which = 0) -> Answer:
        """Stay here, and refuse targets until `enable`."""
        return self._call("stop", robot)

    def enable(self, robot: Which = 0) -> Answer:
        """Clear a fault and power the motors, holding the arm where it is."""
        return self._call("enable", robot)

    def disable(self, robot: Which = 0) -> Answer:
        """Begin to park the arm in its rest pose, where its motors are then switched off."""
        return self._call("disable", robot)

    def reset(self, robot: Which = 0, *, seed: int | None = None) -> Answer:
        """Reset the simulation. The next `state()` is from after the reset.

        A `seed` draws the scene's start, and later resets without one draw on from there.
        """
        whole = operator.index(seed) if isinstance(seed, SupportsIndex) else seed
        drawn = {} if seed is None else {"seed": whole}
        return self._then_a_state(self._call("reset", robot, **drawn), robot)

    def pause(self, paused: bool = True, robot: Which = 0) -> Answer:
        """Pause the simulation, or with `paused=False` let it run on."""
        return self._then_a_state(self._call("pause", robot, paused=paused), robot)

    def step(self, robot: Which = 0) -> Answer:
        """Advance a paused simulation by one physics step."""
        return self._then_a_state(self._call("step", robot), robot)

    def push(
        self,
        link: str,
        force: Iterable[float],
        torque: Iterable[float] = (0, 0, 0),
        robot: Which = 0,
    ) -> Answer:
        """Push a simulated link for 0.2 s, in N and N m along the base link's axes."""
        wrench = {"force": _floats("force", force), "torque": _floats("torque", torque)}
        return self._call("push", robot, link=link, **wrench)

    def start_episode(self, task: str | None = None, robot: Which = 0) -> Answer:
        """Start an episode in the recording. Without a `task`, it has the last one's text."""
        return self._call("start_episode", robot, **({} if task is None else {"task": task}))

    def keep_episode(self, robot: Which = 0) -> Answer:
        """End the episode that is being recorded, and keep it."""
        return self._call("keep_episode", robot)

    def discard_episode(self, robot: Which = 0) -> Answer:
        """End the episode that is being recorded, and mark it as discarded."""
        return self._call("discard_episode", robot)

    def undo_episode(self, robot: Which = 0) -> Answer:
        """Discard the last kept episode, while none is running."""
        return self._call("undo_episode", robot)

    def success(self, robot: Which = 0) -> bool:
        """Return whether the simulated scene's success test holds. Raises `Refused` without one."""
        if self.clock.real_time:
            self.clock.sleep(
                0.1
            )  # the scene comes at 30 Hz, and must be from after the last command
        verdict = scene_success(self.scene(robot))
        if verdict is None:
            raise Refused("there is no scene with a success test; start with scene:=cube")
        return verdict

    def release_leader(self, robot: Which = 0) -> Answer:
        """Have a leader arm hand the robot back, until `engage_leader`."""
        return self._call("release_leader", robot)

    def engage_leader(self, robot: Which = 0) -> Answer:
        """Let the leader arm drive the robot again."""
        return self._call("engage_leader", robot)

    def camera(self, name: str, robot: Which = 0, *, max_age: float = 1.0) -> Image:
        """Return a camera's newest picture. Raises `Refused` if it is over `max_age` s old."""
        data = self._call("camera", robot, name=name, max_age=float(max_age)).data or {}
        sampled_at = self._transport.local_time(data["clock"]) - data["age"]
        return from_wire(Image, data, jpeg=base64.b64decode(data["jpeg"]), sampled_at=sampled_at)

    def ping(self) -> float:
        """Return the seconds that a message takes to the gateway and back."""
        start = time.perf_counter()
        self._call("ping", 0)
        return time.perf_counter() - start

    def send(self, command: Command) -> Future[Answer]:
        """Send without waiting for the answer, as a loop over a slow network must."""
        return self._transport.send(command)

    def _call(self, op: str, robot: Which, **fields: Any) -> Answer:
        command = checked({"op": op, "robot": self._index(robot), **fields})
        answer = self._transport.send_checked(command)
        try:
            return answer.result(LONGEST_ANSWER)
        except TimeoutError:
            raise Unanswered(f"the gateway did not answer {op}") from None

    def _then_a_state(self, answer: Answer, robot: Which) -> Answer:
        answered_at = time.monotonic()
        self.wait_until(lambda state: state.sampled_at > answered_at, self.timeout, robot)
        return answer

    def _by_name(self, joints: Joints, robot: Which) -> dict[str, float]:
        if isinstance(joints, Mapping):
            return dict(zip(joints, _floats("positions", joints.values()), strict=True))
        names, values = self.description(robot).joint_names, _floats("positions", joints)
        if len(values) != len(names):
            raise Refused(f"{len(values)} values for {len(names)} joints ({', '.join(names)})")
        return dict(zip(names, values, strict=True))


def _speed(speed: float | None) -> dict[str, float]:
    return {} if speed is None else {"speed": _floats("speed", [speed])[0]}


def _floats(what: str, values: Iterable[float]) -> list[float]:
    """Takes NumPy's and Torch's numbers too."""
    try:
        return [float(value) for value in values]
    except (TypeError, ValueError):
        raise Refused(f"{what} must be numbers, not {values!r}") from None
