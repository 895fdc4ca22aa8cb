"""A robot's MuJoCo model, from the URDF that Pinocchio reads and the robot file's joint figures."""

import math
import xml.etree.ElementTree as ET

import mujoco

from ulna_core import ConfigError, RobotConfig, meshes
from ulna_core.errors import one_line

TIMESTEP = 0.001
_MESH_FORMATS = (".stl", ".obj")


def robot_spec(robot: RobotConfig, *, visuals: bool = False) -> mujoco.MjSpec:
    """The robot alone, in its base link's frame, with a torque motor on each joint."""
    if not robot.has_dynamics:
        raise ConfigError(f"{robot.name} cannot be simulated: its URDF has no <inertial> figures")
    spec = mujoco.MjSpec.from_string(_for_mujoco(robot, visuals))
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
    for element in robot.urdf.xml().findall("joint[mimic]"):
        _couple(spec, element)
    return spec


def compile_spec(spec: mujoco.MjSpec, robot: RobotConfig) -> mujoco.MjModel:
    try:
        return spec.compile()
    except ValueError as error:
        raise ConfigError(f"{robot.urdf.path}: MuJoCo refuses it: {one_line(error)}") from None


def _couple(spec: mujoco.MjSpec, joint: ET.Element) -> None:
    mimic = joint.findall("mimic")[0].attrib
    if joint.get("type") != "fixed":
        coupling = spec.add_equality(
            type=mujoco.mjtEq.mjEQ_JOINT, name1=joint.get("name"), name2=mimic["joint"]
        )
        coupling.data[:5] = (
            float(mimic.get("offset", 0)),
            float(mimic.get("multiplier", 1)),
            0,
            0,
            0,
        )
        coupling.solref = (0.002, 1)


def _for_mujoco(robot: RobotConfig, visuals: bool) -> str:
    """The URDF with every link kept as a body, and without the meshes that MuJoCo cannot load."""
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
    for link in xml.findall("link"):
        for shape in list(link):
            for mesh in shape.iter("mesh"):
                path = meshes.resolve(mesh.get("filename", ""), robot.urdf.path.parent)
                if path and path.suffix.lower() in _MESH_FORMATS:
                    mesh.set("filename", str(path))
                else:
                    link.remove(shape)
    for limit in xml.iter("limit"):
        limit.attrib.pop("effort", None)  # the robot file's max_torque replaces it
    return ET.tostring(xml, encoding="unicode")
