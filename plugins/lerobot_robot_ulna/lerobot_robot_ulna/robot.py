"""`--robot.type=ulna`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from lerobot.robots import Robot, RobotConfig
from PIL import Image

import ulna
from lerobot_robot_ulna import command_line
from lerobot_robot_ulna.device import UlnaDevice
from ulna_client.policy.runner import mode_for
from ulna_client.policy.stream import Ease
from ulna_core import load_robot
from ulna_core.cameras import load_camera, resized
from ulna_core.scene_file import load_scene
from ulna_learn.conventions import PLUGIN_ROBOT_TYPES
from ulna_learn.robots import simulate


@RobotConfig.register_subclass("ulna")
@dataclass(kw_only=True)
class UlnaRobotConfig(RobotConfig):
    """With `url`, a running launch; with `hardware_type`, a real arm; and else a simulated one.

    A simulation advances by 1 / `fps` with each action. `launch` holds further launch arguments.
    """

    url: str | None = None
    hardware_type: str | None = None
    robot: str = "so101"
    scene: str = "empty"
    camera_names: list[str] = field(default_factory=list)
    fps: int | None = None
    action_kind: str | None = None
    launch: dict[str, str] = field(default_factory=dict)


class UlnaRobot(UlnaDevice, Robot):
    """Joints in degrees and the gripper from 0 to 100, behind Ulna's limiter and guard."""

    config_class = UlnaRobotConfig
    name = "ulna"

    def __init__(self, config: UlnaRobotConfig) -> None:
        super().__init__(config)
        self.config, robot = config, load_robot(config.robot)
        robot = load_scene(config.scene, robot).with_cameras(robot)
        size = config.launch.get("image_size", "")
        self.cameras = {n: resized(load_camera(robot, n), size) for n in config.camera_names}
        self._names, self._fps = robot.names, config.fps or command_line.fps()
        self._kind = config.action_kind or command_line.action_kind()
        # It is all that a robot can write in a dataset, which must say what its actions mean.
        self.name = self.robot_type = PLUGIN_ROBOT_TYPES.get(self._kind, self.name)

    @property
    def observation_features(self) -> dict[str, Any]:
        """The joints, and each camera's (height, width, 3)."""
        shapes = {name: (each.height, each.width, 3) for name, each in self.cameras.items()}
        return {**self.action_features, **shapes}

    def connect(self, calibrate: bool = True) -> None:
        """Open the robot, in the mode that the actions to come call for."""
        self._adopt(robot := self._open(), "--robot.robot")
        self._ease: Ease | None = None
        try:
            robot.set_mode(mode_for(self._kind, robot.description()))
        except BaseException:
            self.disconnect()
            raise

    def get_observation(self) -> dict[str, Any]:
        """Return the measured joints, and each camera's RGB image."""
        robot = self._connected()
        seen: dict[str, Any] = self._as_features(robot.state().q)
        for name, camera in self.cameras.items():
            image = Image.fromarray(robot.camera(name).array())
            seen[name] = np.array(image.resize((camera.width, camera.height)))
        return seen

    def send_action(self, action: dict[str, Any]) -> dict[str, float]:
        """Send an action, easing into the first. Returns what the arm is being told."""
        robot = self._connected()
        state = robot.state()
        values = np.array([float(action[key]) for key in self.action_features])
        wanted = dict(zip(self._names, self._units.to_si(values).tolist(), strict=True))
        standing = dict(zip(self._names, state.reference or state.q, strict=True))
        if self._ease is None:
            self._ease, self._eased_at = Ease(standing, wanted), state.time
        try:
            robot.move_to(sent := self._ease(wanted, state.time - self._eased_at))
        except ulna.Overridden:  # the headset has the arm
            self._ease, sent = None, standing
        if not robot.clock.real_time:
            robot.sleep(1 / self._fps)
        return self._as_features(list(sent.values()))

    def _open(self) -> ulna.Robot:
        config = self.config
        if config.url:
            return ulna.connect(config.url, local=True)
        given: dict[str, Any] = {"scene": config.scene}
        if config.hardware_type:
            given |= {"robot": config.robot, "enable": True, "cameras": config.camera_names or None}
            return ulna.open_hardware(config.hardware_type, **given | config.launch)
        return simulate(config.robot, **given | config.launch)
