"""One step of damped least squares, for three joints and three errors."""

from ulna_teleop.kinematics import Columns
from ulna_teleop.vectors import Vec


def damped_step(columns: Columns, error: Vec, damping: Vec, pull: float = 0.0) -> Vec:
    """Solve (J'J + diag(damping)) dq = J'e + (0, 0, pull), by elimination. J has `columns`."""
    (ax, ay, az), (bx, by, bz), (cx, cy, cz) = columns
    ex, ey, ez = error
    aa = ax * ax + ay * ay + az * az + damping[0]
    ab = ax * bx + ay * by + az * bz
    ac = ax * cx + ay * cy + az * cz
    ae = ax * ex + ay * ey + az * ez
    bb = bx * bx + by * by + bz * bz + damping[1] - ab * ab / aa
    bc = bx * cx + by * cy + bz * cz - ab * ac / aa
    be = bx * ex + by * ey + bz * ez - ab * ae / aa
    cc = cx * cx + cy * cy + cz * cz + damping[2] - ac * ac / aa - bc * bc / bb
    ce = cx * ex + cy * ey + cz * ez + pull - ac * ae / aa - bc * be / bb
    third = ce / cc
    second = (be - bc * third) / bb
    return (ae - ab * second - ac * third) / aa, second, third
