"""`ulna/Arm-v0`: a scene as a Gymnasium environment, on a simulated arm or a real one."""

import math
from collections.abc import Sequence
from os import PathLike
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from PIL import Image

from ulna_client import Box, Overridden, Robot
from ulna_client.records import environment_state, scene_success
from ulna_core import ConfigError, load_robot
from ulna_core.errors import unknown
from ulna_core.scene_file import load_scene
from ulna_data.lerobot.units import Units
from ulna_learn.actions import ACTIONS
from ulna_learn.conventions import robot_units
from ulna_learn.rewards import shaped_reward
from ulna_learn.robots import go_home, simulate

_CHOICES = {
    "action": tuple(ACTIONS),
    "units": ("si", "lerobot"),
    "reward": ("sparse", "shaped"),
    "render_mode": (None, "rgb_array"),
}
_REACH = 100.0
"""m. A bound on `environment_state`, which an object that falls off the table is held to."""


class ArmEnv(gymnasium.Env[dict[str, Any], NDArray[Any]]):
    """Each action passes the same limiter as any other target. docs/learning.md has the details.

    Args:
        scene: A built-in scene or a scene file.
        robot: A robot's name or file, to simulate; or an open `Robot`, which stays the caller's.
        cameras: Those whose images go in `pixels`.
        fps: Steps a second.
        action: `joint` positions, `joint_delta` or `tcp`.
        units: `si`, or `lerobot` for degrees and a gripper from 0 to 100.
        reward: `sparse` or `shaped`.
        image_size: (width, height) in place of the cameras' own.
        action_kind: `reference` or `servo_goal`, as for a `Policy`.
        **launch: Further arguments of `ulna.simulate`. `plant` is `servo` if the robot has servos.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 30}  # type: ignore[misc]

    def __init__(
        self,
        scene: str | PathLike[str] = "cube",
        robot: str | PathLike[str] | Robot = "so101",
        cameras: Sequence[str] = (),
        fps: float = 30,
        action: str = "joint",
        units: str = "si",
        reward: str = "sparse",
        image_size: tuple[int, int] | None = None,
        action_kind: str = "reference",
        render_mode: str | None = None,
        **launch: Any,
    ) -> None:
        for key, value in zip(_CHOICES, (action, units, reward, render_mode), strict=True):
            if value not in _CHOICES[key]:
                raise ConfigError(unknown(key, value, map(str, _CHOICES[key])))
        if not 1 <= fps <= 120:
            raise ConfigError(f"fps must be from 1 to 120, not {fps}")
        self._owned = not isinstance(robot, Robot)
        config = load_robot("so101" if isinstance(robot, Robot) else str(robot))
        self.scene = load_scene(scene, config)
        if self.scene.settings.robots:
            raise ConfigError(f"the scene {self.scene.name} is for several arms, and this is one")
        if reward == "shaped" and self.scene.success_function:
            raise ConfigError("a shaped reward needs a success of inside, above or near")
        if not isinstance(robot, Robot):
            robot = simulate(robot, scene=scene, image_size=image_size, **launch)
        elif launch:
            raise ConfigError(f"{min(launch)} belongs to the call that opened the robot")
        self.robot, self.fps, self.render_mode = robot, fps, render_mode
        self.metadata = {**self.metadata, "render_fps": fps}  # type: ignore[misc]
        self.task = self.task_description = self.scene.settings.task
        self._max_episode_steps = round(self.scene.settings.time_limit * fps)
        self._cameras = (cameras,) if isinstance(cameras, str) else tuple(cameras)
        self._size, self._shaped, self._steps, self._began = image_size, reward == "shaped", 0, 0.0
        try:
            self._describe(action, units, action_kind)
        except BaseException:
            self.close()
            raise

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Draw a simulated scene's start, as `ulna eval` does for `seed`. A real arm goes home."""
        super().reset(seed=seed)
        robot = self.robot
        if robot.description().simulated:
            robot.reset(seed=int(self.np_random.integers(2**52)) if seed is None else seed)
        else:
            go_home(robot)
        if robot.status().mode != self._actions.mode:
            robot.set_mode(self._actions.mode)
        self._steps, self._began = 0, robot.clock.now()
        boxes = robot.scene()
        return self._observe(boxes), {"is_success": bool(scene_success(boxes))}

    def step(
        self, action: NDArray[Any]
    ) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        """Send an action, clipped to its space, and let 1 / fps seconds pass."""
        values, space = np.asarray(action, dtype=float), self._actions.space
        if values.shape != space.shape or not np.isfinite(values).all():
            raise ValueError(f"an action must be {space.shape[0]} finite numbers, not {action!r}")
        robot, overridden = self.robot, False
        try:
            self._actions.send(robot, np.minimum(np.maximum(values, space.low), space.high))
        except Overridden:
            overridden = True
        self._steps += 1
        # Whole milliseconds, so that an episode does not depend on when the one before it ended.
        due = self._began + round(self._steps / self.fps, 3)
        self._began += max(robot.clock.now() - due, 0.0)  # a slow caller's time is not made up
        robot.sleep(max(due - robot.clock.now(), 0.0))
        observation = self._observe(boxes := robot.scene())
        success = bool(scene_success(boxes))
        reward = float(success)
        if self._shaped and not success:
            reward = shaped_reward(self.scene, boxes, robot.state().tcp)
        late = self._steps >= self._max_episode_steps and not success
        return observation, reward, success, late, {"is_success": success, "overridden": overridden}

    def render(self) -> Any:
        """Return the robot's last camera's view as (height, width, 3) RGB, in `rgb_array` mode."""
        if self.render_mode is None:
            return None
        if not (cameras := self.robot.description().cameras):
            raise ConfigError("rendering needs a camera, in the robot file or the scene")
        return self._image("overhead" if "overhead" in cameras else cameras[-1])

    def close(self) -> None:
        """End the simulation, unless the robot is the caller's."""
        if self._owned:
            self.robot.close()

    def _describe(self, action: str, units: str, kind: str) -> None:
        robot, described = self.robot, self.robot.description()
        self._units = robot_units(described, robot.status())
        if units == "si":
            self._units = Units(self._units.names, np.ones(described.dof), np.zeros(described.dof))
        self._actions = ACTIONS[action](described, self._units, self.fps, kind)
        self.action_space = self._actions.space
        limits = np.clip(described.joint_limits, -math.tau, math.tau).T + np.array([[-0.5], [0.5]])
        low, high = np.sort(self._units.to_lerobot(limits), axis=0).astype(np.float32)
        parts: dict[str, spaces.Space[Any]] = {"agent_pos": spaces.Box(low, high)}
        if size := len(environment_state(robot.scene())):
            parts["environment_state"] = spaces.Box(-_REACH, _REACH, (size,))
        if self._cameras:
            shapes = {name: self._image(name).shape for name in self._cameras}
            pixels = {name: spaces.Box(0, 255, shape, np.uint8) for name, shape in shapes.items()}
            parts["pixels"] = spaces.Dict(dict(pixels))
        self.observation_space = self._parts = spaces.Dict(parts)

    def _observe(self, boxes: Sequence[Box]) -> dict[str, Any]:
        position = self._units.to_lerobot(np.array(self.robot.state().q))
        observation: dict[str, Any] = {"agent_pos": position.astype(np.float32)}
        if "environment_state" in self._parts.spaces:
            values = np.array(list(environment_state(boxes).values()), np.float32)
            observation["environment_state"] = np.minimum(np.maximum(values, -_REACH), _REACH)
        if self._cameras:
            observation["pixels"] = {name: self._image(name) for name in self._cameras}
        return observation

    def _image(self, camera: str) -> NDArray[np.uint8]:
        pixels = self.robot.camera(camera).array()
        return np.array(Image.fromarray(pixels).resize(self._size)) if self._size else pixels
