"""The MuJoCo model of one build.

Each build is compiled afresh. Editing a compiled model's masses would leave MuJoCo's derived
constants stale, and with them the centre of mass by which distance is measured.
"""

import math
from collections.abc import Iterable

from ulna_ouro import dimensions
from ulna_ouro.builds import Build
from ulna_ouro.dimensions import HEAD, JOINTS, LOWER, PITCH, SEGMENTS, TAIL, UPPER, Geom

TIMESTEP = 0.002
GRAVITY = 9.81
_IMUS = (dimensions.HEAD_IMU, dimensions.MID_IMU)
_MAGNETS = {"left": 0.03, "right": -0.03}
"""Where along y the head holds the tail. Two points make a hinge."""


def mjcf(build: Build) -> str:
    """Sensors are listed as both accelerometers, then both gyros, the head's first."""
    chain = ""
    for index in reversed(range(len(SEGMENTS))):
        chain = _segment(index, build, chain)
    gravity = [GRAVITY * math.sin(tilt) for tilt in build.tilt] + [-GRAVITY]
    magnets = (f'<connect site1="tail_{side}" site2="head_{side}"/>' for side in _MAGNETS)
    servos = (
        f'<position joint="{name}" kp="{stiffness}" forcerange="{-stall} {stall}"/>'
        for name, stiffness, stall in zip(JOINTS, build.stiffness, build.stall_torque, strict=True)
    )
    sensors = (
        f'<{kind} site="{imu.name}"/>' for kind in ("accelerometer", "gyro") for imu in _IMUS
    )
    return f"""
<mujoco model="ouro">
  <compiler angle="radian"/>
  <size memory="1M"/>
  <option timestep="{TIMESTEP}" integrator="implicitfast" cone="elliptic" impratio="5"
          gravity="{_words(gravity)}"/>
  <default>
    <geom condim="3" friction="{build.friction} 0.005 0.0001" solref="0.004 1"
          solimp="0.95 0.99 0.001"/>
    <joint axis="{_words(dimensions.AXIS)}" solreflimit="0.004 1" solimplimit="0.98 0.999 0.0005"/>
    <position ctrlrange="{LOWER} {UPPER}"/>
    <equality active="false" solref="0.006 1"/>
    <site group="4"/>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    {chain}
  </worldbody>
  <contact><exclude body1="{SEGMENTS[TAIL]}" body2="{SEGMENTS[HEAD]}"/></contact>
  <equality>{"".join(magnets)}</equality>
  <actuator>{"".join(servos)}</actuator>
  <sensor>{"".join(sensors)}</sensor>
</mujoco>"""


def _segment(index: int, build: Build, child: str) -> str:
    if index == TAIL:
        position, joints = (0.0, 0.0, dimensions.AXLE_HEIGHT), "<freejoint/>"
    else:
        name, play = JOINTS[index - 1], build.backlash[index - 1]
        position = (PITCH, 0.0, 0.0)
        joints = f"""
            <joint name="{name}_backlash" range="{-play} {play}" damping="0.0004" armature="4e-6"/>
            <joint name="{name}" range="{LOWER} {UPPER}" damping="0.012" armature="1.5e-4"
                   frictionloss="0.006"/>"""
    geoms = "".join(_geom(shape, index, build) for shape in dimensions.shapes(index))
    parts = joints + _inertial(index, build) + geoms + _sites(index) + child
    return f'<body name="{SEGMENTS[index]}" pos="{_words(position)}">{parts}</body>'


def _inertial(segment: int, build: Build) -> str:
    if build.inertias is None:
        return ""
    own, factor = build.inertias[segment], build.mass_factor[segment]
    return f"""
        <inertial pos="{_words(own.centre)}" mass="{own.mass * factor}"
                  fullinertia="{_words(value * factor for value in own.inertia)}"/>"""


def _geom(shape: Geom, segment: int, build: Build) -> str:
    x, y, z = shape.centre
    if shape.name == "battery":
        y += math.copysign(1, y) * build.battery_shift
    return f"""
        <geom name="{shape.name}_{segment}" type="{shape.kind}" pos="{x} {y} {z}"
              size="{_words(shape.size)}" zaxis="{"0 1 0" if shape.kind == "cylinder" else "0 0 1"}"
              mass="{shape.mass * build.mass_factor[segment]}"
              contype="{shape.collides:d}" conaffinity="{shape.collides:d}"
              rgba="{_words(dimensions.COLOURS[shape.colour])}"/>"""


def _sites(segment: int) -> str:
    sites = {imu.name: imu.position for imu in _IMUS if imu.segment == segment}
    if segment in (TAIL, HEAD):
        end, x = ("tail", 0.0) if segment == TAIL else ("head", PITCH)
        sites |= {f"{end}_{side}": (x, y, 0) for side, y in {"tip": 0.0, **_MAGNETS}.items()}
    return "".join(f'<site name="{name}" pos="{_words(at)}"/>' for name, at in sites.items())


def _words(numbers: Iterable[float]) -> str:
    return " ".join(map(str, numbers))
