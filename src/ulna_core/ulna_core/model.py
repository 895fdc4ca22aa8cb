"""Kinematics and dynamics of a robot, on Pinocchio. Poses are in the base link's frame."""

import xml.etree.ElementTree as ET
from collections.abc import Collection, Mapping

import numpy as np
import pinocchio as pin

from ulna_core.errors import ConfigError, unknown
from ulna_core.geometry import Array, Pose
from ulna_core.robot import RobotConfig
from ulna_core.urdf import Urdf


class Model:
    """M(q) a + C(q, v) v + g(q) = torque, with each joint's armature in M.

    q, v, a and torques are (dof,), in the robot's joint order. `link` defaults to the TCP.
    `pinocchio` and `data` are there for what this class does not cover.
    """

    def __init__(self, robot: RobotConfig) -> None:
        try:
            self.pinocchio = pin.buildModelFromXML(_one_coordinate_a_joint(robot.urdf, robot.names))
        except ValueError as error:
            raise ConfigError(f"{robot.urdf.path}: Pinocchio cannot read it: {error}") from None
        if list(self.pinocchio.names)[1:] != robot.names:
            raise ConfigError(f"{robot.urdf.path}: Pinocchio orders the joints in another way")
        self.pinocchio.armature[:] = robot.per_joint("armature")
        gravity = self.pinocchio.gravity
        gravity.linear = robot.base_pose.rotation.T @ gravity.linear
        self.data = self.pinocchio.createData()
        self._tcp = robot.tcp
        self._frames = {
            link: self.pinocchio.getFrameId(link, pin.FrameType.BODY) for link in robot.urdf.links
        }

    def frame_id(self, link: str | None = None) -> int:
        name = link or self._tcp
        if name not in self._frames:
            raise ConfigError(unknown("link", name, self._frames))
        return int(self._frames[name])

    def pose(self, q: Array, link: str | None = None) -> Pose:
        pin.forwardKinematics(self.pinocchio, self.data, q)
        placement = pin.updateFramePlacement(self.pinocchio, self.data, self.frame_id(link))
        return Pose(placement.translation.copy(), placement.rotation.copy())

    def jacobian(self, q: Array, link: str | None = None) -> Array:
        """(6, dof): the linear velocity of the link's origin, then its angular velocity."""
        jacobian: Array = pin.computeFrameJacobian(
            self.pinocchio, self.data, q, self.frame_id(link), pin.LOCAL_WORLD_ALIGNED
        )
        return jacobian.reshape(6, -1)

    def mass_matrix(self, q: Array) -> Array:
        return np.array(pin.crba(self.pinocchio, self.data, q), ndmin=2)

    def gravity(self, q: Array) -> Array:
        torque: Array = pin.computeGeneralizedGravity(self.pinocchio, self.data, q)
        return torque

    def bias(self, q: Array, v: Array) -> Array:
        """C v + g."""
        torque: Array = pin.nonLinearEffects(self.pinocchio, self.data, q, v)
        return torque

    def inverse_dynamics(self, q: Array, v: Array, a: Array) -> Array:
        """M a + C v + g, by the recursive Newton-Euler algorithm."""
        torque: Array = pin.rnea(self.pinocchio, self.data, q, v, a)
        return torque

    def forward_dynamics(self, q: Array, v: Array, torque: Array) -> Array:
        acceleration: Array = pin.aba(self.pinocchio, self.data, q, v, torque)
        return acceleration


class LinkPoses:
    """Forward kinematics of a bare URDF, for drawing it. Mimic joints follow their leaders."""

    def __init__(self, urdf: Urdf) -> None:
        moving = [joint.name for joint in urdf.joints if joint.type != "fixed"]
        self._model = model = pin.buildModelFromXML(_one_coordinate_a_joint(urdf, moving))
        self._data = model.createData()
        self._frames = {link: model.getFrameId(link, pin.FrameType.BODY) for link in urdf.links}
        mimics = {j.attrib["name"]: j.findall("mimic") for j in urdf.xml().findall("joint")}
        self._sources = []
        for name in list(model.names)[1:]:
            mimic = mimics[name][0].attrib if mimics[name] else {}
            ratio, offset = float(mimic.get("multiplier", 1)), float(mimic.get("offset", 0))
            self._sources.append((mimic.get("joint", name), ratio, offset))

    def __call__(self, positions: Mapping[str, float]) -> dict[str, Pose]:
        """Return each link in the base link's frame, given the driven joints by name."""
        q = np.array([ratio * positions[name] + offset for name, ratio, offset in self._sources])
        pin.framesForwardKinematics(self._model, self._data, q)
        placed = {link: self._data.oMf[frame] for link, frame in self._frames.items()}
        return {link: Pose(m.translation.copy(), m.rotation.copy()) for link, m in placed.items()}


def _one_coordinate_a_joint(urdf: Urdf, moving: Collection[str]) -> str:
    """Pinocchio gives a continuous joint two coordinates, and a mimic joint one of its own.

    The first becomes revolute and the second fixed. Limits come from the robot, not from here.
    """
    xml = urdf.xml()
    for joint in xml.findall("joint"):
        if joint.get("name") not in moving:
            joint.set("type", "fixed")
        elif joint.get("type") == "continuous":
            joint.set("type", "revolute")
        joint[:] = [child for child in joint if child.tag in ("parent", "child", "origin", "axis")]
        ET.SubElement(joint, "limit", lower="-1", upper="1", effort="1", velocity="1")
    return ET.tostring(xml, encoding="unicode")
