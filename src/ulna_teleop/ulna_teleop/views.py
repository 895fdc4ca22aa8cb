"""Which way each camera faces, so that a drag up its picture moves the arm up its picture."""

import math
from collections.abc import Sequence

import numpy as np

from ulna_core.cameras import camera_names, load_camera
from ulna_core.geometry import rotation_from_quaternion
from ulna_core.model import Model
from ulna_teleop.arm import Arm
from ulna_teleop.vectors import Vec, vec


def camera_label(namespace: str, name: str, arms: int) -> str:
    """Return the name under which the page knows a camera."""
    return f"{namespace} {name}" if arms > 1 else name


class CameraViews:
    """The cameras whose orientation the robot file gives."""

    def __init__(self, arms: Sequence[Arm]) -> None:
        self._model = Model(arms[0].robot)
        self._cameras = {
            camera_label(arm.port.namespace, name, len(arms)): (arm, camera)
            for arm in arms
            for name in camera_names(arm.robot)
            if not np.allclose((camera := load_camera(arm.robot, name)).pose.rotation, np.eye(3))
        }
        self.names = list(self._cameras)

    def axes(self, label: str) -> tuple[Vec, Vec] | None:
        """Return the unit vectors in `world` that go right and up in a picture, if it is known.

        They are level for a fixed camera, and in the picture's plane for one that the arm carries.
        """
        if label not in self._cameras:
            return None
        arm, camera = self._cameras[label]
        state, description = arm.port.view.state, arm.port.view.description
        if arm.obstacle or not (state and description):
            return None
        link = self._model.pose(np.array(state.q), camera.link)
        base = rotation_from_quaternion(description.base_quaternion)
        right, down, along = (base @ link.rotation @ camera.pose.rotation).T
        if any(joint.type != "fixed" for joint in arm.robot.urdf.chain(camera.link)):
            return vec(right), vec(-down)
        # Each term alone leads away, but vanishes for some way of holding the camera.
        x, y, _ = np.cross((0, 0, 1), right) + along - down
        heading = math.atan2(y, x)
        cos, sin = math.cos(heading), math.sin(heading)
        return (sin, -cos, 0.0), (cos, sin, 0.0)
