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
    Mimic joints follow their leaders. `pinocchio` and `data` are there for what this class does
    not cover; in them a mimic joint is fixed at zero.
    """

    def __init__(self, robot: RobotConfig) -> None:
        self.pinocchio = _build(robot, robot.names)
        if list(self.pinocchio.names)[1:] != robot.names:
            raise ConfigError(f"{robot.urdf.path}: Pinocchio orders the joints in another way")
        self.data = self.pinocchio.createData()
        self._model, self._data, self._coupling = self.pinocchio, self.data, None
        if any(joint.mimics for joint in robot.urdf.joints):
            self._coupling = Coupling(robot.urdf)
            self._model = _build(robot, self._coupling.moving)
            self._data = self._model.createData()
        self._tcp = robot.tcp
        self._frames = _frame_ids(self.pinocchio, robot.urdf)
        self._own_frames = _frame_ids(self._model, robot.urdf)

    def frame_id(self, link: str | None = None) -> int:
        """Return the index of a link's frame in `pinocchio`."""
        return self._frames[self._link(link)]

    def pose(self, q: Array, link: str | None = None) -> Pose:
        """Return a link's pose at the joint positions `q`."""
        pin.forwardKinematics(self._model, self._data, *self._spread(q))
        frame = self._own_frames[self._link(link)]
        placement = pin.updateFramePlacement(self._model, self._data, frame)
        return Pose(placement.translation.copy(), placement.rotation.copy())

    def jacobian(self, q: Array, link: str | None = None) -> Array:
        """Return (6, dof): the linear velocity of the link's origin, then its angular velocity."""
        frame = self._own_frames[self._link(link)]
        jacobian = pin.computeFrameJacobian(
            self._model, self._data, *self._spread(q), frame, pin.LOCAL_WORLD_ALIGNED
        )
        return self._gather(jacobian.reshape(6, -1))

    def pose_and_jacobian(self, q: Array, link: str | None = None) -> tuple[Pose, Array]:
        """Return what `pose` and `jacobian` do, for little more than the cost of one."""
        jacobian = self.jacobian(q, link)
        placement = self._data.oMf[self._own_frames[self._link(link)]].homogeneous
        return Pose(placement[:3, 3], placement[:3, :3]), jacobian

    def mass_matrix(self, q: Array) -> Array:
        """Return M, (dof, dof), in kg m²."""
        matrix = np.array(pin.crba(self._model, self._data, *self._spread(q)), ndmin=2)
        return self._gather(self._gather(matrix).T).T if self._coupling else matrix

    def gravity(self, q: Array) -> Array:
        """Return g, the torques in N m that hold the robot still."""
        return self._gather(
            pin.computeGeneralizedGravity(self._model, self._data, *self._spread(q))
        )

    def bias(self, q: Array, v: Array) -> Array:
        """Return C v + g, in N m."""
        return self._gather(pin.nonLinearEffects(self._model, self._data, *self._spread(q, v)))

    def inverse_dynamics(self, q: Array, v: Array, a: Array) -> Array:
        """Return M a + C v + g in N m, by the recursive Newton-Euler algorithm."""
        if self._coupling:
            return self._gather(pin.rnea(self._model, self._data, *self._spread(q, v, a)))
        torque: Array = pin.rnea(self._model, self._data, q, v, a)
        return torque

    def forward_dynamics(self, q: Array, v: Array, torque: Array) -> Array:
        """Return the acceleration in rad/s² that `torque` gives."""
        if self._coupling:
            return np.linalg.solve(self.mass_matrix(q), torque - self.bias(q, v)).astype(float)
        acceleration: Array = pin.aba(self._model, self._data, q, v, torque)
        return acceleration

    def _link(self, link: str | None) -> str:
        name = link or self._tcp
        if name is None or name not in self._frames:
            raise ConfigError(unknown("link", name, self._frames))
        return name

    def _spread(self, q: Array, *rates: Array) -> tuple[Array, ...]:
        """Positions and their rates, from the driven joints to all that move."""
        if (coupling := self._coupling) is None:
            return q, *rates
        return coupling.positions(q), *(coupling.matrix @ rate for rate in rates)

    def _gather(self, values: Array) -> Array:
        """Torques or columns, from all joints that move to the driven ones, by virtual work."""
        return values if self._coupling is None else values @ self._coupling.matrix


class Coupling:
    """The positions of the `moving` joints are `matrix @ q + offset`, for q of the `driven`."""

    def __init__(self, urdf: Urdf) -> None:
        joints = [joint for joint in urdf.joints if joint.type != "fixed"]
        self.moving = [joint.name for joint in joints]
        self.driven = [joint.name for joint in joints if joint.driven]
        self.offset = np.array([joint.offset for joint in joints])
        self.matrix = np.zeros((len(self.moving), len(self.driven)))
        for row, joint in enumerate(joints):
            self.matrix[row, self.driven.index(joint.mimics or joint.name)] = joint.multiplier

    def positions(self, q: Array) -> Array:
        """Return the position of each moving joint."""
        return self.matrix @ q + self.offset


class LinkPoses:
    """Forward kinematics of a bare URDF, for drawing it. Mimic joints follow their leaders."""

    def __init__(self, urdf: Urdf) -> None:
        self._coupling = Coupling(urdf)
        self._model = pin.buildModelFromXML(one_coordinate_a_joint(urdf, self._coupling.moving))
        self._data = self._model.createData()
        self._frames = _frame_ids(self._model, urdf)

    def __call__(self, positions: Mapping[str, float]) -> dict[str, Pose]:
        """Return each link in the base link's frame, given the driven joints by name."""
        q = np.array([positions[name] for name in self._coupling.driven])
        pin.framesForwardKinematics(self._model, self._data, self._coupling.positions(q))
        placed = {link: self._data.oMf[frame] for link, frame in self._frames.items()}
        return {link: Pose(m.translation.copy(), m.rotation.copy()) for link, m in placed.items()}


def _build(robot: RobotConfig, moving: Collection[str]) -> pin.Model:
    try:
        model = pin.buildModelFromXML(one_coordinate_a_joint(robot.urdf, moving))
    except ValueError as error:
        raise ConfigError(f"{robot.urdf.path}: Pinocchio cannot read it: {error}") from None
    armature = {joint.name: joint.armature for joint in robot.joints}
    model.armature[:] = [armature.get(name, 0.0) for name in list(model.names)[1:]]
    model.gravity.linear = robot.base_pose.rotation.T @ model.gravity.linear
    return model


def _frame_ids(model: pin.Model, urdf: Urdf) -> dict[str, int]:
    return {link: int(model.getFrameId(link, pin.FrameType.BODY)) for link in urdf.links}


def one_coordinate_a_joint(urdf: Urdf, moving: Collection[str]) -> str:
    """Pinocchio gives a continuous joint two coordinates, and a mimic joint one of its own.

    The first becomes revolute, and a joint that is not `moving` fixed. Limits come from the robot.
    """
    xml = urdf.xml()
    xml[:] = [element for element in xml if element.tag in ("link", "joint")]
    for link in xml.findall("link"):
        link[:] = link.findall("inertial")
    for joint in xml.findall("joint"):
        if joint.get("name") not in moving:
            joint.set("type", "fixed")
        elif joint.get("type") == "continuous":
            joint.set("type", "revolute")
        joint[:] = [child for child in joint if child.tag in ("parent", "child", "origin", "axis")]
        ET.SubElement(joint, "limit", lower="-1", upper="1", effort="1", velocity="1")
    return ET.tostring(xml, encoding="unicode")
