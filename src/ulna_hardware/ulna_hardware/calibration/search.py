"""Finding an arm's calibration. The right file is the one that agrees with its servos."""

import itertools
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ulna_core import ConfigError, HardwareError, RobotConfig
from ulna_core.files import read_yaml
from ulna_core.paths import user_dir
from ulna_core.schema import (
    Text,
    parse,
)
from ulna_hardware.arm.transport import Zeroing
from ulna_hardware.calibration.file import read_calibration
from ulna_hardware.calibration.judge import WHOLE_TURN, disagreements, flaws, in_words
from ulna_hardware.calibration.record import FOLLOWER, LEADER, Calibration, JointCalibration

LEROBOT_FOLDERS = {
    FOLLOWER: ("robots/so_follower", "robots/so101_follower", "robots/so100_follower"),
    LEADER: ("teleoperators/so_leader", "teleoperators/so101_leader", "teleoperators/so100_leader"),
}
"""By role, the current one first."""


class Found(NamedTuple):
    """The result of a search."""

    calibration: Calibration
    passed_over: list[str]
    """Why each file that might have been meant was not used."""


def own_folder() -> Path:
    """Return where Ulna keeps its records."""
    return user_dir() / "calibrations"


def lerobot_folder() -> Path:
    """Return where LeRobot keeps its calibrations."""
    variable = os.environ.get
    cache = variable("XDG_CACHE_HOME") or Path.home() / ".cache"
    hugging_face = variable("HF_HOME") or Path(cache, "huggingface")
    home = variable("HF_LEROBOT_HOME") or Path(hugging_face, "lerobot")
    return Path(variable("HF_LEROBOT_CALIBRATION") or Path(home, "calibration")).expanduser()


def candidates() -> list[Path]:
    """Ulna's files before LeRobot's, since they may hold more."""
    return [*sorted(own_folder().glob("*.yaml")), *_lerobots(FOLLOWER), *_lerobots(LEADER)]


def role_of(calibration: Calibration, robot: RobotConfig) -> str | None:
    """Return what the owner has said that this arm is, to Ulna or else to LeRobot."""
    for record in (calibration, *own_records(robot, calibration.zeroings).values()):
        if record.role:
            return record.role
    for role in LEROBOT_FOLDERS:
        for path in _lerobots(role):
            with suppress(ConfigError):
                if read_calibration(path, robot).zeroings == calibration.zeroings:
                    return role
    return None


def own_records(robot: RobotConfig, servos: Mapping[int, Zeroing]) -> dict[Path, Calibration]:
    """Those of Ulna's files that agree with these servos."""
    return {path: record for path, record in all_own(robot).items() if record.zeroings == servos}


def in_servos(robot: RobotConfig, ids: Sequence[int], servos: Mapping[int, Zeroing]) -> Calibration:
    """Return the calibration that the servos' own offsets and ranges imply."""
    joints = {
        name: JointCalibration.usual(robot, name, servo, servos[servo])
        for name, servo in zip(robot.names, ids, strict=True)
    }
    return Calibration(robot.name, joints)


def find(robot: RobotConfig, ids: Sequence[int], servos: Mapping[int, Zeroing]) -> Found:
    """The file that the servos agree with or, without one, what they hold themselves."""
    passed_over, unreadable = [], []
    for path in candidates():
        try:
            calibration = read_calibration(path, robot)
        except ConfigError as error:
            if path.suffix == ".json":
                unreadable.append(str(error))
            elif parse(dict[Text, Any], read_yaml(path) or {}, path).get("robot") == robot.name:
                raise  # going on without it would drop its signs, TCP and payload in silence
            continue
        if set(calibration.ids) != set(ids):
            passed_over.append(f"{path} is for other servo IDs")
        elif differences := disagreements(calibration, servos):
            held = sorted(joint.zeroing for joint in calibration.joints.values())
            if held == sorted(servos.values()):  # this very arm, so its joints are mixed up
                return Found(calibration, unreadable)
            passed_over.append(f"{path} disagrees with the servos at {', '.join(differences)}")
        elif rivals := [p for p, r in own_records(robot, servos).items() if r != calibration]:
            raise ConfigError(
                f"{path} and {rivals[0]} are both for this arm, but they differ: remove one, "
                "or name the right one with calibration:= or --calibration"
            )
        else:
            return Found(calibration, unreadable)
    _refuse_half_written(robot, servos)
    return Found(in_servos(robot, ids, servos), unreadable + passed_over)


def require_sound(
    calibration: Calibration, robot: RobotConfig, servos: Mapping[int, Zeroing]
) -> None:
    """Raise `HardwareError` unless the calibration is safe, and is these servos'."""
    if calibration.path is None and all(held[1:] == WHOLE_TURN for held in servos.values()):
        raise HardwareError(
            "this arm has never been calibrated: run `ulna setup`, or `ulna calibrate`"
        )
    if found := flaws(calibration, robot):
        raise HardwareError(
            f"{calibration.source} looks like a bad sweep ({in_words(found)}): run `ulna calibrate`"
        )
    if found := disagreements(calibration, servos):
        raise HardwareError(
            f"{calibration.source} disagrees with the servos ({in_words(found)}): is it another "
            "arm's? To write it to this one, run `ulna calibrate --from FILE`"
        )


def _lerobots(role: str) -> list[Path]:
    folders = (lerobot_folder() / name for name in LEROBOT_FOLDERS[role])
    return [path for folder in folders for path in sorted(folder.glob("*.json"))]


def all_own(robot: RobotConfig) -> dict[Path, Calibration]:
    """Return Ulna's readable records for this kind of robot."""
    records = {}
    for path in sorted(own_folder().glob("*.yaml")):
        with suppress(ConfigError):
            records[path] = read_calibration(path, robot)
    return records


def _refuse_half_written(robot: RobotConfig, servos: Mapping[int, Zeroing]) -> None:
    """Taken as they are, the values of two calibrations would give wrong angles and signs."""
    own = {path: r.zeroings for path, r in all_own(robot).items() if set(r.ids) == set(servos)}
    for one, other in itertools.combinations(own, 2):
        rows = (zip(held, own[one][i], own[other][i], strict=True) for i, held in servos.items())
        if all(held in either for row in rows for held, *either in row):
            raise ConfigError(
                f"the servos hold part of {one} and part of {other}, as a calibration that was "
                "cut off leaves them: write either with `ulna calibrate --from FILE`"
            )
