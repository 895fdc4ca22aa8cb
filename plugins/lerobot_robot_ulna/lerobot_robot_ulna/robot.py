"""`--robot.type=ulna`."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from lerobot.robots import Robot, RobotConfig
from PIL import Image

import ulna
from lerobot_robot_ulna.action_kind import action_kind
from ulna_client.policy.runner import mode_for
from ulna_client.policy.stream import Ease
from ulna_core import load_robot
from ulna_core.cameras import load_camera
from ulna_core.scene_file import load_scene
from ulna_learn.conventions import robot_units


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
    fps: int = 30
    action_kind: str | None = None
    launch: dict[str, str] = field(default_factory=dict)


class UlnaRobot(Robot):
    """Joints in degrees and the gripper from 0 to 100, behind Ulna's limiter and guard."""

    config_class = UlnaRobotConfig
    name = "ulna"

    def __init__(self, config: UlnaRobotConfig) -> None:
        super().__init__(config)
        self.config, robot = config, load_robot(config.robot)
        robot = load_scene(config.scene, robot).with_cameras(robot)
        self.cameras = {name: load_camera(robot, name) for name in config.camera_names}
        self._names = robot.names
        self._robot: ulna.Robot | None = None

    @property
    def action_features(self) -> dict[str, type]:
        """A position for each joint."""
        return {f"{name}.pos": float for name in self._names}

    @property
    def observation_features(self) -> dict[str, Any]:
        """The same, and each camera's (height, width, 3)."""
        shapes = {name: (each.height, each.width, 3) for name, each in self.cameras.items()}
        return {**self.action_features, **shapes}

    @property
    def is_connected(self) -> bool:
        """Whether `connect` has been called, and `disconnect` not since."""
        return self._robot is not None

    @property
    def is_calibrated(self) -> bool:
        """Always: Ulna does not start an arm that lacks a calibration."""
        return True

    def calibrate(self) -> None:
        """Do nothing: that is `ulna calibrate`'s work."""

    def configure(self) -> None:
        """Do nothing: the back end sets its servos up."""

    def connect(self, calibrate: bool = True) -> None:
        """Open the robot, in the mode that the actions to come call for."""
        with ExitStack() as stack:
            robot = stack.enter_context(self._open())
            described = robot.description()
            if list(described.joint_names) != self._names:
                raise ulna.ConfigError(f"the robot is a {described.name}: set --robot.robot")
            robot.set_mode(mode_for(action_kind(self.config.action_kind), described))
            self._units = robot_units(described, robot.status())
            self._ease: Ease | None = None
            stack.pop_all()
        self._robot = robot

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
        state, values = (
            robot.state(),
            np.array([float(action[key]) for key in self.action_features]),
        )
        wanted = dict(zip(self._names, self._units.to_si(values).tolist(), strict=True))
        standing = dict(zip(self._names, state.reference or state.q, strict=True))
        if self._ease is None:
            self._ease, self._eased_at = Ease(standing, wanted), state.time
        try:
            robot.move_to(sent := self._ease(wanted, state.time - self._eased_at))
        except ulna.Overridden:  # the headset has the arm
            self._ease, sent = None, standing
        if not robot.clock.real_time:
            robot.sleep(1 / self.config.fps)
        return self._as_features(list(sent.values()))

    def disconnect(self) -> None:
        """Close the robot, which parks a real arm that this process runs."""
        self._connected().close()
        self._robot = None

    def _open(self) -> ulna.Robot:
        config = self.config
        if config.url:
            return ulna.connect(config.url, local=True)
        if config.hardware_type:
            given = {"robot": config.robot, "scene": config.scene, "enable": True}
            given["cameras"] = config.camera_names or None
            return ulna.open_hardware(config.hardware_type, **given | config.launch)
        return ulna.simulate(
            config.robot, **{"scene": config.scene, "plant": "servo"} | config.launch
        )

    def _connected(self) -> ulna.Robot:
        if self._robot is None:
            raise ulna.Disconnected("the robot is not connected")
        return self._robot

    def _as_features(self, positions: Any) -> dict[str, float]:
        values = self._units.to_lerobot(np.array(positions)).tolist()
        return dict(zip(self.action_features, values, strict=True))
