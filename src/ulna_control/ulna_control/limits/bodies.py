"""A robot's collision shapes and the obstacles around it, and the distances between them."""

import xml.etree.ElementTree as ET
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import coal
import numpy as np
import pinocchio as pin

from ulna_core import RobotConfig, meshes
from ulna_core.geometry import Array, Pose, Vector, rotation_from_rpy
from ulna_core.model import one_coordinate_a_joint

COARSE_BEYOND = 0.025
"""m. Further apart than this, the boxes around two bodies stand for them."""
_CORNERS = np.array(list(product((0.0, 1.0), repeat=3)))


class Shape(NamedTuple):
    """A convex shape of coal's, placed in its body's joint frame."""

    geometry: Any
    placement: Any


class Witness(NamedTuple):
    """The distance of two shapes in metres, their nearest points, and the way from 1 to 2."""

    distance: float
    point_1: Array
    point_2: Array
    normal: Array


@dataclass(eq=False)
class Body:
    """Shapes that move as one with a joint of `Skeleton.model`. Joint 0 is the base."""

    name: str
    joint: int
    shapes: list[Shape]

    def __post_init__(self) -> None:
        self.hull, self.radius = self.shapes[0], 0.0
        """One shape around all of them, and how far they reach from the joint's origin."""
        if isinstance(self.hull.geometry, coal.Halfspace):
            return
        corners = np.vstack([_corners(shape) for shape in self.shapes])
        self.radius = float(np.linalg.norm(corners, axis=1).max())
        if len(self.shapes) > 1:
            self.hull = box(np.ptp(corners, axis=0), Pose((corners.min(0) + corners.max(0)) / 2))

    def holds(self, point: Array) -> bool:
        """Return whether a point of its joint's frame lies in one of its shapes."""
        dot = coal.Sphere(1e-3), coal.Transform3s(np.eye(3), point)
        return any(
            coal.collide(
                *dot,
                shape,
                coal.Transform3s(at.rotation, at.translation),
                coal.CollisionRequest(),
                coal.CollisionResult(),
            )
            for shape, at in self.shapes
        )


def box(size: Vector, pose: Pose) -> Shape:
    """Return a box of whole extents `size`, in metres, with its centre at `pose`."""
    return Shape(coal.Box(*map(float, size)), pin.SE3(pose.rotation, pose.position))


def half_space(height: float) -> Shape:
    """Return everything below `height`, in metres."""
    return Shape(coal.Halfspace(np.array([0.0, 0.0, 1.0]), height), pin.SE3.Identity())


class Skeleton:
    """The kinematics of a robot's bodies, in which mimic joints follow their leaders."""

    def __init__(self, robot: RobotConfig) -> None:
        moving = {joint.name: joint for joint in robot.urdf.joints if joint.type != "fixed"}
        self.model = pin.buildModelFromXML(one_coordinate_a_joint(robot.urdf, moving))
        self.data = self.model.createData()
        self._joints = [moving[name] for name in list(self.model.names)[1:]]
        self._coupling = np.zeros((len(moving), robot.dof))
        for row, joint in zip(self._coupling, self._joints, strict=True):
            row[robot.index(joint.mimics or joint.name)] = joint.multiplier if joint.mimics else 1
        self._offset = np.array([joint.offset if joint.mimics else 0.0 for joint in self._joints])
        self._chains = _chains(self.model)
        self.bodies = [
            self.attach(link.attrib["name"], link.attrib["name"], shapes)
            for link in robot.urdf.xml().findall("link")
            if (shapes := [s for c in link.findall("collision") if (s := _shape(c, robot))])
        ]

    def attach(self, name: str, link: str, shapes: list[Shape]) -> Body:
        """Return a body of shapes that are given in a link's frame."""
        frame = self.model.frames[self.model.getFrameId(link, pin.FrameType.BODY)]
        placed = [Shape(shape.geometry, frame.placement * shape.placement) for shape in shapes]
        return Body(name, frame.parentJoint, placed)

    def append(self, other: "Skeleton", bodies: list[Body], prefix: str, base: Pose) -> list[Body]:
        """Add another robot's joints after these, with its base at `base`. Returns its bodies."""
        shift, placed = self.model.njoints - 1, pin.SE3(base.rotation, base.position)
        for j in range(1, other.model.njoints):
            parent, placement = other.model.parents[j], other.model.jointPlacements[j]
            joint, name = other.model.joints[j], prefix + other.model.names[j]
            self.model.addJoint(
                parent and parent + shift, joint, placement if parent else placed * placement, name
            )
        self.data, self._chains = self.model.createData(), _chains(self.model)
        self._joints += other._joints
        self._offset = np.append(self._offset, other._offset)
        rows, columns = self._coupling.shape
        self._coupling = np.pad(self._coupling, [(0, size) for size in other._coupling.shape])
        self._coupling[rows:, columns:] = other._coupling
        return [
            Body(prefix + body.name, body.joint + shift, body.shapes)
            if body.joint
            else Body(prefix + body.name, 0, [Shape(s, placed * at) for s, at in body.shapes])
            for body in bodies
        ]

    def move(self, q: Array) -> None:
        """Put the joints at `q`, in rad."""
        self._jacobian = pin.computeJointJacobians(
            self.model, self.data, self._coupling.dot(q) + self._offset
        ).reshape(6, -1)

    def path(self, a: Body, b: Body) -> Array:
        """Return, for each joint of `model`, 1 if it moves only `a`, -1 if only `b`, else 0."""
        ours, theirs = self._chains[a.joint], self._chains[b.joint]
        return np.array([(j in ours) - (j in theirs) for j in range(1, self.model.njoints)], float)

    def levers(self, a: Body, b: Body) -> Array:
        """Return the most metres by which a radian of each driven joint can bring two nearer."""
        levers = np.zeros(len(self._joints))
        for body, other in ((a, b), (b, a)):
            reach = body.radius
            for j in sorted(self._chains[body.joint] - self._chains[other.joint], reverse=True):
                joint = self._joints[j - 1]
                slides = joint.type == "prismatic"
                levers[j - 1] = 1.0 if slides else reach
                reach += float(np.linalg.norm(self.model.jointPlacements[j].translation))
                reach += max(abs(joint.lower), abs(joint.upper)) if slides else 0.0
        driven: Array = levers @ np.abs(self._coupling)
        return driven

    def closing_rate(self, path: Array, witness: Witness) -> Array:
        """Return the m/s at which two shapes near each other, for 1 rad/s of each driven joint."""
        (x, y, z), (u, v, w) = witness.point_1.tolist(), witness.normal.tolist()
        wrench = np.array((u, v, w, y * w - z * v, z * u - x * w, x * v - y * u))
        rate: Array = (wrench.dot(self._jacobian) * path).dot(self._coupling)
        return rate


class BodyPair:
    """Two bodies that are kept `margin` metres apart."""

    def __init__(self, skeleton: Skeleton, a: Body, b: Body, margin: float) -> None:
        self.bodies, self.margin, self.path = (a, b), margin, skeleton.path(a, b)
        self._skeleton = skeleton
        self._coarse = _geometry(a, [a.hull], b, [b.hull])
        self._fine = _geometry(a, a.shapes, b, b.shapes)

    def nearest(self) -> Witness:
        """Return the nearest points, where the skeleton was last moved to."""
        witness = self._measure(*self._coarse)
        return witness if witness.distance > COARSE_BEYOND else self._measure(*self._fine)

    def others(self, within: float) -> list[Witness]:
        """After a `nearest` that was near, return every pair of shapes `within` so many metres."""
        return [_witness(r) for r in self._fine[1].distanceResults if r.min_distance < within]

    def _measure(self, geometry: Any, placed: Any) -> Witness:
        pin.updateGeometryPlacements(self._skeleton.model, self._skeleton.data, geometry, placed)
        return _witness(placed.distanceResults[pin.computeDistances(geometry, placed)])


def _chains(model: Any) -> list[set[int]]:
    """For each joint, itself and those that carry it."""
    return [set(chain) - {0} for chain in map(list, model.supports)]


def _witness(result: Any) -> Witness:
    points = result.getNearestPoint1(), result.getNearestPoint2()
    return Witness(result.min_distance, *points, result.normal.copy())


def _geometry(a: Body, ours: list[Shape], b: Body, theirs: list[Shape]) -> tuple[Any, Any]:
    geometry = pin.GeometryModel()
    for body, shapes in ((a, ours), (b, theirs)):
        for shape in shapes:
            geometry.addGeometryObject(
                pin.GeometryObject(body.name, body.joint, shape.placement, shape.geometry)
            )
    for i, j in product(range(len(ours)), range(len(theirs))):
        geometry.addCollisionPair(pin.CollisionPair(i, len(ours) + j))
    return geometry, geometry.createData()


def _corners(shape: Shape) -> Array:
    shape.geometry.computeLocalAABB()
    low, high = shape.geometry.aabb_local.min_, shape.geometry.aabb_local.max_
    corners: Array = (low + _CORNERS * (high - low)) @ shape.placement.rotation.T
    return corners + np.array(shape.placement.translation)


def _shape(collision: ET.Element, robot: RobotConfig) -> Shape | None:
    """A mesh stands as its convex hull. One that cannot be read is left out, with a warning."""

    def numbers(element: ET.Element | None, key: str, default: str = "0 0 0") -> Array:
        return np.array((default if element is None else element.get(key, default)).split(), float)

    origin, form = collision.find("origin"), collision.find("geometry/*")
    match None if form is None else form.tag:
        case "box":
            geometry = coal.Box(*numbers(form, "size"))
        case "sphere":
            geometry = coal.Sphere(*numbers(form, "radius", "0"))
        case "cylinder":
            geometry = coal.Cylinder(*numbers(form, "radius", "0"), *numbers(form, "length", "0"))
        case "mesh" if form is not None and (
            mesh := meshes.or_warn(form.get("filename", ""), robot.urdf.path.parent)
        ):
            geometry = _convex_hull(mesh.vertices * numbers(form, "scale", "1 1 1"))
        case _:
            return None
    turn = rotation_from_rpy(numbers(origin, "rpy"))
    return Shape(geometry, pin.SE3(turn, numbers(origin, "xyz")))


def _convex_hull(vertices: Array) -> Any:
    points = coal.StdVec_Vec3s()
    points.extend(np.unique(vertices, axis=0))
    return coal.Convex.convexHull(points, False, "QJ")  # joggled, so that a flat mesh has one too
