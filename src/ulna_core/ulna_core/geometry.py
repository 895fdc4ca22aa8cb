"""Arrays, rotations and poses. Quaternions are (x, y, z, w), as in ROS."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Vector: TypeAlias = Sequence[float] | Array
Quaternion: TypeAlias = tuple[float, float, float, float]


def rotation_from_rpy(rpy: Vector) -> Array:
    """URDF's fixed-axis convention: R = Rz(yaw) Ry(pitch) Rx(roll)."""
    (cr, cp, cy), (sr, sp, sy) = np.cos(rpy), np.sin(rpy)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )


def rotation_from_quaternion(quaternion: Vector) -> Array:
    """The quaternion may have any length but zero."""
    x, y, z, w = np.asarray(quaternion) / math.hypot(*quaternion)
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
    )


def quaternion_from_rotation(rotation: Array) -> Quaternion:
    """The unit quaternion with w >= 0."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    # Row i is 4 q_i q. The row with the largest diagonal is the best conditioned.
    rows = (
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    )
    diagonal = rows[0][0], rows[1][1], rows[2][2], rows[3][3]
    x, y, z, w = rows[diagonal.index(max(diagonal))]
    norm = math.copysign(math.hypot(x, y, z, w), w)
    return x / norm, y / norm, z / norm, w / norm


@dataclass(frozen=True, slots=True, eq=False)
class Pose:
    """A rigid transform: position (3,) in metres and rotation (3, 3)."""

    position: Array = field(default_factory=lambda: np.zeros(3))
    rotation: Array = field(default_factory=lambda: np.eye(3))

    @property
    def quaternion(self) -> Quaternion:
        """The rotation as (x, y, z, w)."""
        return quaternion_from_rotation(self.rotation)

    def inverse(self) -> "Pose":
        """Return the pose that undoes this one."""
        return Pose(-self.rotation.T @ self.position, self.rotation.T)

    def __matmul__(self, other: "Pose") -> "Pose":
        return Pose(self.position + self.rotation @ other.position, self.rotation @ other.rotation)
