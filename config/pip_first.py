"""`make colcon` has its environment import this at start, so that its libraries win over ROS's.

A sourced ROS leads both PYTHONPATH and LD_LIBRARY_PATH. Its Pinocchio, such as
ros-jazzy-pinocchio, is built for NumPy 1 and crashes with the environment's NumPy.
"""

import ctypes
import sys
from pathlib import Path

_HERE = Path(__file__).parent
_UNVERSIONED = ("eigenpy", "coal", "pinocchio_default", "pinocchio_collision", "pinocchio_parsers")
"""Shared libraries that have one name in both, each after those that it needs."""


class _Preloader:
    """Finds no module, but loads the wheels' libraries before anything asks for them by name."""

    def find_spec(self, name: str, *_: object) -> None:
        if name in ("pinocchio", "coal", "eigenpy"):
            for library in _UNVERSIONED:
                ctypes.CDLL(str(_HERE / f"cmeel.prefix/lib/lib{library}.so"))


# A ROS's folder is known by its rclpy. It goes last, and the rest keep their order.
sys.path.sort(key=lambda entry: entry != str(_HERE) and Path(entry, "rclpy").is_dir())
sys.meta_path.insert(0, _Preloader())
