"""An operator's settings and wrist pivots, kept from run to run."""

from pathlib import Path

import yaml

from ulna_core import RobotConfig
from ulna_core.fields import Fields
from ulna_core.files import read_yaml
from ulna_core.paths import user_dir
from ulna_teleop.pivot import MAX_OFFSET
from ulna_teleop.protocol import SIDES
from ulna_teleop.settings import CONTROLS, Settings
from ulna_teleop.vectors import ZERO, Vec, vec

VERSION = 1


def robot_section(robot: RobotConfig) -> Fields:
    return robot.settings.section("teleop").only(("gripper_closed", "gripper_open", *CONTROLS))


class Profile:
    """The saved file over the robot file's `teleop` section over the defaults.

    Only what the operator has changed is saved, so the rest follows the robot file.
    """

    def __init__(self, robot: RobotConfig) -> None:
        self.path: Path = user_dir() / "teleop" / f"{robot.name.replace('/', '_')}.yaml"
        file = Fields(read_yaml(self.path) if self.path.exists() else None, str(self.path))
        file.version(VERSION)
        file.only(("version", "settings", "pivots"))
        saved, pivots = file.section("settings").only(CONTROLS), file.section("pivots").only(SIDES)
        self.settings = Settings().overlaid(robot_section(robot)).overlaid(saved)
        self.pivots = {side: vec(pivots.vector(side, 3, ZERO)) for side in SIDES}
        for side, pivot in self.pivots.items():
            if max(map(abs, pivot)) > MAX_OFFSET:
                pivots.fail(side, f"must be in metres, and within {MAX_OFFSET:g}")
        self.unsaved = False
        self._chosen = {name: getattr(self.settings, name) for name in CONTROLS if name in saved}

    def choose(self, name: str, value: object) -> None:
        self.settings = self.settings.changed(name, value)
        self._chosen[name] = getattr(self.settings, name)
        self.unsaved = True

    def set_pivot(self, side: str, offset: Vec) -> None:
        self.pivots[side] = offset
        self.unsaved = True

    def text(self) -> str:
        pivots = {side: [round(x, 5) for x in pivot] for side, pivot in self.pivots.items()}
        file = {"version": VERSION, "settings": self._chosen, "pivots": pivots}
        return yaml.safe_dump(file, sort_keys=False)
