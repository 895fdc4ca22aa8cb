"""`--robot.type=ulna`, `--teleop.type=ulna` and `--env.type=ulna`. See docs/lerobot.md."""

from lerobot_robot_ulna.env import UlnaEnvConfig
from lerobot_robot_ulna.robot import UlnaRobot, UlnaRobotConfig
from lerobot_robot_ulna.teleoperator import UlnaHeadset, UlnaHeadsetConfig

__all__ = ["UlnaEnvConfig", "UlnaHeadset", "UlnaHeadsetConfig", "UlnaRobot", "UlnaRobotConfig"]
