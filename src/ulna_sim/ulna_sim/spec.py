"""A robot's MuJoCo model, from the URDF that Pinocchio reads and the robot file's parameters."""

import math
import xml.etree.ElementTree as ET

import mujoco
import numpy as np

from ulna_core import ConfigError, RobotConfig, meshes
from ulna_core.errors import one_line
from ulna_core.files import warn_once
from ulna_core.urdf import UrdfJoint

TIMESTEP = 0.001


def robot_spec(robot: RobotConfig, *, visuals: bool = False) -> mujoco.MjSpec:
    """The robot alone, in its base link's frame, with a torque motor on each joint."""
    if not robot.has_dynamics:
        raise ConfigError(f"{robot.name} cannot be simulated: its URDF has no <inertial> figures")
    text, shapes = _for_mujoco(robot, visuals)
    try:
        spec = mujoco.MjSpec.from_string(text)
    except ValueError as error:
        raise ConfigError(f"{robot.urdf.path}: MuJoCo refuses it: {one_line(error)}") from None
    for mesh in spec.meshes:
        vertices, faces = shapes[mesh.file]
        mesh.file, mesh.inertia = "", mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
        mesh.uservert, mesh.userface = vertices.ravel().tolist(), faces.ravel().tolist()
    spec.option.timestep = TIMESTEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.gravity = robot.base_pose.rotation.T @ spec.option.gravity
    # A diverged run must show, not start again in silence.
    spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_AUTORESET)
    for geom in spec.geoms:
        geom.conaffinity = 0  # links meet the scene but not each other
    for figures in robot.joints:
        joint = spec.joint(figures.name)
        joint.armature, joint.frictionloss = figures.armature, figures.friction
        joint.damping[0] = figures.damping
        # MuJoCo's soft defaults creep under friction and overrun a limit by 38 mrad.
        joint.solref_friction = joint.solref_limit = (0.002, 1)
        joint.solimp_friction[:3] = (0.9999, 0.9999, 0.001)
        joint.solimp_limit[:3] = (0.99, 0.999, 0.001)
        motor = spec.add_actuator(
            name=figures.name, target=figures.name, trntype=mujoco.mjtTrn.mjTRN_JOINT
        )
        if math.isfinite(figures.max_torque):
            motor.forcerange = (-figures.max_torque, figures.max_torque)
    for follower in robot.urdf.joints:
        if follower.mimics:
            _couple(spec, follower)
    return spec


def compile_spec(spec: mujoco.MjSpec, robot: RobotConfig) -> mujoco.MjModel:
    """Compile a model that holds `robot`. Raises `ConfigError`."""
    try:
        return spec.compile()
    except ValueError as error:
        raise ConfigError(f"{robot.urdf.path}: MuJoCo refuses it: {one_line(error)}") from None


def _couple(spec: mujoco.MjSpec, follower: UrdfJoint) -> None:
    """Tie a mimic joint to its leader, which stands for its limits, damping and friction."""
    joint = spec.joint(follower.name)
    joint.limited, joint.frictionloss, joint.damping[0] = mujoco.mjtLimited.mjLIMITED_FALSE, 0, 0
    coupling = spec.add_equality(
        type=mujoco.mjtEq.mjEQ_JOINT, name1=follower.name, name2=follower.mimics
    )
    coupling.data[:5] = (follower.offset, follower.multiplier, 0, 0, 0)
    coupling.solref, coupling.solimp[:3] = (0.002, 1), (0.9999, 0.9999, 0.001)


def _for_mujoco(robot: RobotConfig, visuals: bool) -> tuple[str, dict[str, meshes.Triangles]]:
    """The URDF with every link kept as a body, and the meshes by the names that it gives them.

    MuJoCo reads few formats, and takes two files of one name for the same mesh.
    """
    xml = robot.urdf.xml()
    xml[:] = [element for element in xml if element.tag in ("material", "link", "joint")]
    ET.SubElement(
        ET.SubElement(xml, "mujoco"),
        "compiler",
        fusestatic="false",
        discardvisual=str(not visuals).lower(),
        strippath="false",
        inertiafromgeom="false",
    )
    shapes: dict[str, meshes.Triangles] = {}
    for link in xml.findall("link"):
        for shape in list(link):
            for mesh in shape.iter("mesh"):
                wanted = visuals or shape.tag == "collision"
                if wanted and (triangles := _solid(robot, mesh.get("filename", ""))):
                    shapes[name := f"mesh_{len(shapes)}.stl"] = triangles
                    mesh.set("filename", name)
                else:
                    link.remove(shape)
            shape.attrib.pop("name", None)  # MuJoCo wants each shape's to be its own
    for limit in xml.iter("limit"):
        limit.attrib.pop("effort", None)  # the robot file's max_torque replaces it
    for joint in xml.findall("joint"):
        joint[:] = [child for child in joint if child.tag != "mimic"]
    return ET.tostring(xml, encoding="unicode"), shapes


def _solid(robot: RobotConfig, uri: str) -> meshes.Triangles | None:
    """A mesh that has a convex hull, which is what MuJoCo collides."""
    triangles = meshes.or_warn(uri, robot.urdf.path.parent)
    if triangles is not None:
        extents = np.linalg.svd(triangles.vertices - triangles.vertices.mean(0), compute_uv=False)
        if len(triangles.vertices) < 4 or extents[-1] <= 1e-6 * extents[0]:
            warn_once(f"the mesh {uri!r} is flat; simulating without it")
            return None
    return triangles
