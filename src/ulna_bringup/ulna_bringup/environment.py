"""The environment in which nodes run: which ROS they load, and how far DDS reaches."""

import importlib.util
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from ulna_core.paths import share_dir

_WHEELS_GUARD = "_ROS_WHEELS_BOOTSTRAP_COMPLETE"


def on_wheels() -> bool:
    """Whether this Python has ROS from pip."""
    return importlib.util.find_spec("ros_wheels_bootstrapper") is not None


def has_rclpy() -> bool:
    """Return whether a node of this Python can import rclpy."""
    if importlib.util.find_spec("rclpy") is None:
        return False
    # A sourced ROS puts its rclpy on every Python's path, whichever it was built for.
    trial = (sys.executable, "-P", "-c", "import rclpy.node")
    return on_wheels() or subprocess.run(trial, capture_output=True, check=False).returncode == 0


def discovery_variables(discovery: str) -> dict[str, str]:
    """Return the environment variables that set how far DDS looks for other nodes."""
    if discovery == "subnet":
        return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    profile = str(share_dir() / "config" / "dds" / "loopback.xml")
    variables = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    variables["FASTDDS_DEFAULT_PROFILES_FILE"] = profile
    if not _only_kilted_or_later():  # Jazzy reads only the old name, of which Kilted complains
        variables["FASTRTPS_DEFAULT_PROFILES_FILE"] = profile
    return variables


def for_our_nodes(environ: Mapping[str, str]) -> dict[str, str]:
    """Without any other ROS that the shell has sourced: its libraries break the wheels."""
    cleaned = dict(environ)
    if on_wheels():
        for name in (_WHEELS_GUARD, "RMW_IMPLEMENTATION"):
            cleaned.pop(name, None)
        cleaned["LD_LIBRARY_PATH"] = os.pathsep.join(
            str(entry) for entry in _entries(environ, "LD_LIBRARY_PATH") if not _holds_ros(entry)
        )
        cleaned["PYTHONPATH"] = os.pathsep.join(
            str(entry)
            for entry in _entries(environ, "PYTHONPATH")
            if not (entry / "rclpy").is_dir()
        )
    return cleaned


def for_other_nodes(environ: Mapping[str, str]) -> dict[str, str]:
    """Without the wheels' libraries, which would break the nodes of an installed ROS."""
    cleaned = dict(environ)
    if cleaned.pop(_WHEELS_GUARD, None):
        own = Path(sys.prefix).resolve()
        libraries = _entries(environ, "LD_LIBRARY_PATH")
        kept = (str(entry) for entry in libraries if not entry.resolve().is_relative_to(own))
        cleaned["LD_LIBRARY_PATH"] = os.pathsep.join(kept)
    return cleaned


def find_executable(package: str, executable: str) -> Path | None:
    """A node of the ROS that is sourced, if there is one."""
    paths = (p / "lib" / package / executable for p in _entries(os.environ, "AMENT_PREFIX_PATH"))
    return next((path for path in paths if path.is_file()), None)


def _only_kilted_or_later() -> bool:
    """Distributions are named in alphabetical order."""
    if not on_wheels():
        return os.environ.get("ROS_DISTRO", "") >= "kilted"
    wheels_are_new = any(Path(sys.prefix, "lib").glob("libfastdds.so*"))
    return wheels_are_new and os.environ.get("ROS_DISTRO", "kilted") >= "kilted"


def _entries(environ: Mapping[str, str], name: str) -> list[Path]:
    return [Path(entry) for entry in environ.get(name, "").split(os.pathsep) if entry]


def _holds_ros(folder: Path) -> bool:
    return any(
        any(folder.glob(pattern)) for pattern in ("librcl*", "librmw*", "*rosidl*", "libfast*")
    )
