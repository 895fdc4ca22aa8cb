"""An operator's settings and wrist pivots, kept from run to run."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from ulna_core import CommandRefused, RobotConfig
from ulna_core.files import read_yaml
from ulna_core.paths import user_dir
from ulna_core.schema import (
    Section,
    Text,
    Version,
    Xyz,
    fail,
    parse,
    require_known,
)
from ulna_teleop.pivot import MAX_OFFSET
from ulna_teleop.protocol import SIDES
from ulna_teleop.settings import CONTROLS, Settings
from ulna_teleop.vectors import ZERO, Vec, vec

VERSION = 1


class _Pivots(Section):
    left: Xyz = ZERO
    right: Xyz = ZERO


class _ProfileFile(Section):
    version: Version = VERSION
    settings: dict[Text, Any] = Field(default_factory=dict)
    pivots: _Pivots = _Pivots()


class Profile:
    """The saved file over the robot file's `teleop` section over the defaults.

    Only what the operator has changed is saved, so the rest follows the robot file.
    """

    def __init__(self, robot: RobotConfig) -> None:
        self.path: Path = user_dir() / "teleop" / f"{robot.name.replace('/', '_')}.yaml"
        file = parse(_ProfileFile, read_yaml(self.path) if self.path.exists() else None, self.path)
        own, saved = robot.settings.teleop, file.settings
        require_known(
            robot.path, "teleop", own, ("gripper_closed", "gripper_open", *CONTROLS), "key"
        )
        require_known(self.path, "settings", saved, CONTROLS, "key")
        self.defaults = Settings().overlaid(own, robot.path, "teleop")
        self.settings = self.defaults.overlaid(saved, self.path, "settings")
        self.pivots = {side: vec(getattr(file.pivots, side)) for side in SIDES}
        for side, pivot in self.pivots.items():
            if max(map(abs, pivot)) > MAX_OFFSET:
                fail(self.path, ("pivots", side), f"must be in metres, and within {MAX_OFFSET:g}")
        self.unsaved = False
        chosen = (name for name in CONTROLS if saved.get(name) is not None)
        self._chosen = {name: getattr(self.settings, name) for name in chosen}

    def choose(self, name: str, value: object) -> None:
        """Change a setting, and mark it to be saved. Raises `CommandRefused`."""
        old, new = self.settings, self.settings.changed(name, value)
        if old.grasp_threshold < old.grasp_full and new.grasp_threshold >= new.grasp_full:
            raise CommandRefused("a grasp must be felt from less than it is felt fully at")
        self.settings, self._chosen[name] = new, getattr(new, name)
        if self._chosen[name] == getattr(self.defaults, name):
            del self._chosen[name]
        self.unsaved = True

    def set_pivot(self, side: str, offset: Vec) -> None:
        """Keep a wrist's place, in metres along its controller's axes."""
        self.pivots[side] = offset
        self.unsaved = True

    def text(self) -> str:
        """Return the file's YAML."""
        pivots = {side: [round(x, 5) for x in pivot] for side, pivot in self.pivots.items()}
        file = {"version": VERSION, "settings": self._chosen, "pivots": pivots}
        return yaml.safe_dump(file, sort_keys=False)
