"""Each servo's centre pulse and direction. A stock calibration.json is version 1 of this file."""

import itertools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from ulna_core import ConfigError, RobotConfig
from ulna_core.files import read_json, write_atomically
from ulna_core.geometry import Array
from ulna_core.paths import user_dir
from ulna_core.schema import (
    Numbers,
    Section,
    Version,
    fail,
    of_length,
    parse,
)
from ulna_hardware.ouro.packets import SERVOS
from ulna_hardware.ouro.settings import LinkSettings
from ulna_hardware.ouro.world import CENTRE_US, US_PER_RAD

VERSION = 1
MIN_PULSE_US, MAX_PULSE_US = 500, 2500
MIN_ANGLE, MAX_ANGLE = -1.20, 1.50
"""rad. The printed parts stop at 90°, and the electronics touch at 92°."""


@dataclass(frozen=True)
class PulseCalibration:
    """What ties Ouro's servo pulses to its joints."""

    centre_us: tuple[int, ...] = (CENTRE_US,) * SERVOS
    sign: tuple[int, ...] = (1,) * SERVOS
    path: Path | None = None

    def pulses(self, angles: Array) -> list[int]:
        """Truncated, not rounded, so that the bytes are those of the stock host."""
        turns = np.multiply(self.sign, np.clip(angles, MIN_ANGLE, MAX_ANGLE))
        pulses = np.clip(self.centre_us + turns * US_PER_RAD, MIN_PULSE_US, MAX_PULSE_US)
        return pulses.astype(int).tolist()

    def angles(self, pulses: list[int]) -> Array:
        """Return the joint angles, in rad, that these pulses ask for."""
        return np.subtract(pulses, self.centre_us) * self.sign / US_PER_RAD

    def write(self, path: Path) -> Path | None:
        """Returns where the file that this replaces is kept, if there was a different one."""
        record = {"version": VERSION, "centre_us": self.centre_us, "sign": self.sign}
        text, kept = json.dumps(record) + "\n", None
        try:
            old = path.read_bytes() if path.is_file() else None  # it may not even be text
        except OSError as error:
            raise ConfigError(f"cannot keep a copy of {path}: {error.strerror}") from None
        if old is not None and old != text.encode():
            numbered = (path.with_name(f"{path.name}.{n}") for n in itertools.count(1))
            kept = next(each for each in numbered if not each.exists())
            write_atomically(kept, old)
        write_atomically(path, text)
        return kept


class _PulseFile(Section):
    version: Version = VERSION
    centre_us: Annotated[Numbers, of_length(SERVOS)] = (CENTRE_US,) * SERVOS
    sign: Annotated[Numbers, of_length(SERVOS)] = (1,) * SERVOS


def read_calibration(path: Path) -> PulseCalibration:
    """Read Ouro's calibration. Raises `ConfigError`."""
    file = parse(_PulseFile, read_json(path), path)
    centres, signs = file.centre_us, file.sign
    for joint, (centre, sign) in enumerate(zip(centres, signs, strict=True), 1):
        if not MIN_PULSE_US <= centre <= MAX_PULSE_US:
            wanted = f"from {MIN_PULSE_US} to {MAX_PULSE_US}"
            fail(path, "centre_us", f"joint {joint} has {centre:g}, and must be {wanted}")
        if sign not in (1, -1):
            fail(path, "sign", f"joint {joint} has {sign:g}, and must be 1 or -1")
    return PulseCalibration(tuple(map(round, centres)), tuple(map(int, signs)), path)


def usual_path(robot: RobotConfig) -> Path:
    """These servos have no identity to read, so the file goes by the robot's ID on the air."""
    return user_dir() / "ouro" / f"calibration-{LinkSettings.of(robot).robot_id}.json"


def find_calibration(robot: RobotConfig, given: str = "") -> PulseCalibration:
    """The given file, else the one that `ulna calibrate` wrote, else ideal servos."""
    path = Path(given).expanduser() if given else usual_path(robot)
    return read_calibration(path) if given or path.exists() else PulseCalibration()


def require_ouro(robot: RobotConfig) -> None:
    """Raise `ConfigError` unless the robot is one that this link can drive."""
    if robot.dof != SERVOS:
        raise ConfigError(
            f"the hardware type `ouro` drives {SERVOS} hobby servos, and {robot.name} has "
            f"{robot.dof} joints: choose the robot `ouro`, or for an arm the type `ouro_arm`"
        )
