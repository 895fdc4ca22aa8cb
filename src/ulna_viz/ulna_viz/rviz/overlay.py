"""What is drawn over the robot in RViz, as plain shapes in the base link's frame."""

import math
import textwrap
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ulna_client import Status
from ulna_client.status import Phase
from ulna_core import RobotConfig
from ulna_core.geometry import Array
from ulna_core.model import Model
from ulna_viz.trail import Trail

FULL_ARROW = 0.15
"""The length of a torque arrow at the joint's `max_torque`, m. It goes with the load's root."""
TARGET, TRAIL, ERROR = (0.2, 0.85, 0.45), (0.3, 0.65, 1.0), (1.0, 0.3, 0.25)
CAUTION = (1.0, 0.7, 0.1)
ON_TARGET, NEAR_TARGET = 0.002, 0.01
"""m of error up to which it is drawn green, and amber."""
_ABOVE = np.array([[0, 0, 0.4]])


@dataclass(frozen=True, eq=False)
class OverlayShape:
    """`group` is what RViz lets the user switch off. `points` is (n, 3), and `width` in metres."""

    group: str
    kind: Literal["ball", "line", "arrow", "text"]
    points: Array
    width: float
    rgb: tuple[float, float, float]
    text: str = ""


class Overlay:
    """Makes the shapes of one robot."""

    def __init__(self, robot: RobotConfig) -> None:
        self._robot, self._model, self._trail = robot, Model(robot), Trail()
        self._links = [joint.child for joint in robot.urdf.joints if joint.driven]

    def shapes(
        self,
        position: Array,
        effort: Array | None,
        tcp: Array | None,
        target: Array | None,
        now: float,
    ) -> list[OverlayShape]:
        """`tcp` is the manager's, since a calibration may have moved it from the robot file's."""
        shapes = [] if effort is None else self._torques(position, effort)
        if tcp is None:
            return shapes
        self._trail.add(tcp, now)
        if len(trail := self._trail.points) > 1:
            shapes.append(OverlayShape("trail", "line", trail, 0.0015, TRAIL))
        if target is not None:
            label, above = f"{math.dist(tcp, target) * 1e3:.1f}mm", np.array([[0, 0, 0.03]])
            error = math.dist(tcp, target)
            rgb = TARGET if error <= ON_TARGET else CAUTION if error <= NEAR_TARGET else ERROR
            shapes += [
                OverlayShape("target", "ball", target[None], 0.012, TARGET),
                OverlayShape("error", "line", np.array([tcp, target]), 0.002, rgb),
                OverlayShape("error", "text", target + above, 0.014, rgb, label),
            ]
        return shapes

    def status_shapes(self, status: Status) -> list[OverlayShape]:
        """Return a notice over the base if the robot is not free to move, and any near contact."""
        shapes = []
        if contact := status.contact:
            points, rgb = np.array(contact.points), ERROR if contact.distance <= 0 else CAUTION
            label = "\n".join((*contact.bodies, f"{contact.distance * 1e3:.1f}mm"))
            shapes += [OverlayShape("contact", "ball", point[None], 0.014, rgb) for point in points]
            shapes.append(
                OverlayShape("contact", "text", points[:1] + _ABOVE / 8, 0.012, rgb, label)
            )
        if status.phase is not Phase.ACTIVE or status.blocked:
            word = "blocked" if status.phase is Phase.ACTIVE else status.phase.value
            # RViz draws a space many letters wide.
            cause = [s.replace(" ", "_") for s in textwrap.wrap(status.fault or status.blocked, 32)]
            rgb = ERROR if status.phase is Phase.FAULT else CAUTION
            shapes.append(
                OverlayShape(
                    "status", "text", _ABOVE, 0.025, rgb, "\n".join((word.upper(), *cause))
                )
            )
        return shapes

    def _torques(self, position: Array, effort: Array) -> list[OverlayShape]:
        """Along each joint's axis, by the right-hand rule: green at rest, red at the limit."""
        shapes = []
        for index, (joint, link) in enumerate(zip(self._robot.joints, self._links, strict=True)):
            limit = joint.max_torque if math.isfinite(joint.max_torque) else 1.0
            load = min(max(effort[index] / limit, -1.0), 1.0)
            if abs(load) < 0.01:
                continue
            column = self._model.jacobian(position, link)[:, index]
            axis = column[:3] if joint.sliding else column[3:]
            origin = self._model.pose(position, link).position
            # A link is a few centimetres thick, and would hide an arrow that began inside it.
            start = origin + math.copysign(0.05, load) * axis
            points = np.array(
                [start, start + FULL_ARROW * math.copysign(abs(load) ** 0.5, load) * axis]
            )
            rgb = (min(2 * abs(load), 1.0), min(2 - 2 * abs(load), 1.0) * 0.8, 0.1)
            shapes.append(OverlayShape("torque", "arrow", points, 0.008, rgb))
        return shapes
