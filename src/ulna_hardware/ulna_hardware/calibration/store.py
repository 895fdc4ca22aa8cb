"""Saving calibration records. Whatever a new file replaces is kept beside it."""

import zlib
from collections.abc import Callable
from pathlib import Path

from ulna_core import ConfigError, RobotConfig
from ulna_core.files import write_atomically
from ulna_hardware.calibration import search
from ulna_hardware.calibration.file import write_calibration
from ulna_hardware.calibration.record import Calibration

Say = Callable[[str], None]


def update(calibration: Calibration, robot: RobotConfig, say: Say) -> Path:
    """Save a changed record where it came from or, if that is no record of Ulna's, as a new one."""
    if calibration.path is None or calibration.path.suffix == ".json":
        return keep(calibration, robot, say)
    overwrite(calibration.path, calibration, say)
    return calibration.path


def keep(calibration: Calibration, robot: RobotConfig, say: Say) -> Path:
    """Make it the one record that is found for these servo values. No other is destroyed."""
    values = [(joint.id, *joint.zeroing) for joint in calibration.joints.values()]
    records = search.own_records(robot, calibration.zeroings)
    same = [path for path, record in records.items() if record == calibration]
    usual = search.own_folder() / f"{calibration.robot}-{_digest(repr(values).encode())}.yaml"
    path = same[0] if same else usual
    for rival in (*records, path):
        if rival not in same and rival.exists():
            aside = rival.rename(_aside(rival, rival.read_bytes()))
            say(f"The record that this one replaces is kept in {aside}")
    if not same:
        write_calibration(path, calibration)
    return path


def overwrite(path: Path, calibration: Calibration, say: Say) -> None:
    """Write over a file, and keep the old one, which may hold what was measured by hand."""
    try:
        old = path.read_bytes() if path.is_file() else b""
    except OSError as error:
        raise ConfigError(f"cannot keep a copy of {path}: {error.strerror}") from None
    if old:
        aside = _aside(path, old)
        write_atomically(aside, old)
        say(f"The file that this one replaces is kept in {aside}")
    write_calibration(path, calibration)


def _aside(path: Path, content: bytes) -> Path:
    """Where a replaced file is kept. Named by its content, it overwrites no other."""
    return path.with_suffix(f".{_digest(content)}.replaced")


def _digest(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"
