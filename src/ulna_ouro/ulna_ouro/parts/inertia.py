"""Masses and inertias from the solids, and how the robot they make differs from the simulated."""

from dataclasses import dataclass

import numpy as np
import trimesh

from ulna_ouro.builds import Ranges
from ulna_ouro.dimensions import SEGMENTS, SegmentInertia
from ulna_ouro.parts.assembly import Assembly, Segment
from ulna_ouro.parts.checks.motion import stop_angle
from ulna_ouro.parts.checks.springs import spring_rate
from ulna_ouro.parts.solids import mesh
from ulna_ouro.plant import Plant


@dataclass(frozen=True)
class SegmentMasses:
    """One segment as the solids have it, and as the default simulation has it.

    The pitch inertia is about the joint axis through the centre of mass. The stop and the spring
    are those of the segment's rear joint, which the tail lacks.
    """

    segment: str
    part: str
    mass_g: float
    simulated_mass_g: float
    centre_shift_mm: float
    pitch_inertia_g_cm2: float
    simulated_pitch_inertia_g_cm2: float
    stop_deg: float | None
    spring_n_m_per_rad: float | None


def segment_inertia(segment: Segment) -> SegmentInertia:
    """Sum a segment's pieces, each of uniform density, in SI units."""
    masses, centres, tensor = [], [], np.zeros((3, 3))
    for piece in segment.pieces:
        vertices, triangles = mesh(piece.solid)
        own = trimesh.triangles.mass_properties(vertices[triangles])
        masses.append(piece.mass / 1000)
        centres.append(own.center_mass / 1000)
        tensor += np.asarray(own.inertia) / own.volume * masses[-1] / 1e6
    centre = np.average(centres, axis=0, weights=masses)
    for mass, offset in zip(masses, centres - centre, strict=True):
        tensor += mass * (offset @ offset * np.eye(3) - np.outer(offset, offset))
    six = tensor[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
    return SegmentInertia(sum(masses), tuple(centre.tolist()), tuple(six.tolist()))


def compare(robot: Assembly) -> list[SegmentMasses]:
    """Set each segment beside the nominal build's."""
    model, rows = Plant(Ranges().middle()).model, []
    for index, (name, segment) in enumerate(zip(SEGMENTS, robot.segments, strict=True)):
        own, body = segment_inertia(segment), model.body(name)
        y_in_principal_axes = trimesh.transformations.quaternion_matrix(body.iquat)[1, :3]  # type: ignore[no-untyped-call]
        modulus = robot.sizes.plastic.modulus
        rows.append(
            SegmentMasses(
                segment=name,
                part=segment.name,
                mass_g=1000 * own.mass,
                simulated_mass_g=1000 * float(body.mass[0]),
                centre_shift_mm=1000 * float(np.linalg.norm(body.ipos - own.centre)),
                pitch_inertia_g_cm2=1e7 * own.inertia[1],
                simulated_pitch_inertia_g_cm2=1e7 * float(y_in_principal_axes**2 @ body.inertia),
                stop_deg=stop_angle(robot.segments[index - 1], segment) if index else None,
                spring_n_m_per_rad=spring_rate(segment, modulus).rate if index else None,
            )
        )
    return rows
