"""`--env.type=ulna`."""

from dataclasses import dataclass, field
from typing import Any

from lerobot.configs.types import FeatureType, PolicyFeature
from lerobot.envs.configs import EnvConfig
from lerobot.utils.constants import ACTION, OBS_ENV_STATE, OBS_IMAGES, OBS_STATE

from lerobot_robot_ulna import command_line
from ulna_core import load_robot
from ulna_core.cameras import load_camera, resized
from ulna_core.scene_file import load_scene, scene_argument


@EnvConfig.register_subclass("ulna")
@dataclass
class UlnaEnvConfig(EnvConfig):
    """`ulna/Arm-v0` in LeRobot's units. `launch` holds further arguments of `ulna sim`."""

    task: str | None = None
    fps: int = 0
    scene: str = "cube"
    robot: str = "so101"
    cameras: list[str] = field(default_factory=list)
    action_kind: str | None = None
    launch: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        scene = load_scene(self.scene, robot := load_robot(self.robot))
        self.task, self.fps = self.task or scene.name, self.fps or command_line.fps()
        moving = sum(each.drawn or not each.fixed for each in scene.settings.objects.values())
        self._add(ACTION, ACTION, FeatureType.ACTION, robot.dof)
        self._add("agent_pos", OBS_STATE, FeatureType.STATE, robot.dof)
        if moving:
            self._add("environment_state", OBS_ENV_STATE, FeatureType.ENV, 7 * moving)
        size = self.launch.get("image_size", "")
        for name in self.cameras:
            camera = resized(load_camera(scene.with_cameras(robot), name), size)
            shape = camera.height, camera.width, 3
            self._add(f"pixels/{name}", f"{OBS_IMAGES}.{name}", FeatureType.VISUAL, *shape)

    @property
    def package_name(self) -> str:
        """The module that registers the environment."""
        return "ulna"

    @property
    def gym_id(self) -> str:
        """The one environment, whatever the task."""
        return "ulna/Arm-v0"

    @property
    def gym_kwargs(self) -> dict[str, Any]:
        """The arguments of `ArmEnv`."""
        return {
            "scene": scene_argument(self.scene),
            "robot": self.robot,
            "cameras": self.cameras,
            "fps": self.fps,
            "units": "lerobot",
            "action_kind": self.action_kind or command_line.action_kind(),
            "render_mode": "rgb_array",
            **self.launch,
        }

    def _add(self, key: str, seen_as: str, kind: FeatureType, *shape: int) -> None:
        self.features[key], self.features_map[key] = PolicyFeature(kind, shape), seen_as
