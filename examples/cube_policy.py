"""A scripted policy that puts the cube in the tray.

    ulna sim scene:=cube
    ulna policy examples/cube_policy.py:CubePolicy

It reads where things are from the simulation, where a learned policy would look through
`cameras`. It plans afresh in `reset`, so it carries on from wherever an operator leaves the arm.
"""

import cmath
import math
from itertools import pairwise

from ulna_client.policy import Observation, Policy

# The SO-101 in the plane of its arm, as reach + i height in metres, with every joint at zero.
PAN_AXIS_X = 0.0388
SHOULDER = 0.0304 + 0.1166j
UPPER_ARM, FOREARM, HAND = 0.0280 + 0.1126j, 0.1349 + 0.0052j, 0.1592 - 0.0079j

OPEN, CLOSED = 0.7, -0.1
GRASP_HEIGHT, CARRY_HEIGHT = 0.008, 0.06
FINGER_OFFSET = 0.02
"""The fixed finger, which is the TCP, goes this far short of the cube's centre. That leaves
7 mm beside the cube, since a servo's friction and lag put the finger some millimetres off."""
SPEED, PAUSE = 1.2, 0.4
"""rad/s on average, and the seconds that each move takes on top of that."""


def fingers_down(over: tuple[float, ...], height: float, gripper: float) -> list[float]:
    """The joints that hold the open hand round a point, pointing straight down."""
    x, y = over[0] - PAN_AXIS_X, over[1]
    wrist = complex(math.hypot(x, y) - FINGER_OFFSET, height) + 1j * HAND - SHOULDER
    upper, fore, span = abs(UPPER_ARM), abs(FOREARM), abs(wrist)
    cosine = (upper**2 + span**2 - fore**2) / (2 * upper * span)
    if cosine > 1:
        raise ValueError(f"({over[0]:.2f}, {over[1]:.2f}) is out of reach")
    elbow = cmath.rect(upper, cmath.phase(wrist) + math.acos(cosine))
    lift, forearm = cmath.phase(UPPER_ARM / elbow), cmath.phase(FOREARM / (wrist - elbow))
    return [-math.atan2(y, x), lift, forearm - lift, math.pi / 2 - forearm, 0.049, gripper]


class CubePolicy(Policy):
    """Passes through a list of poses, with the fingers down."""

    action_kind = "reference"

    def reset(self, observation: Observation) -> None:
        """Plan the poses."""
        places = {box.name: box.position for box in observation.scene}
        if "cube" not in places:
            raise LookupError("there is no cube; start the simulation with scene:=cube")
        cube, tray = places["cube"], places["tray"]
        pick = [
            fingers_down(cube, CARRY_HEIGHT, OPEN),
            fingers_down(cube, GRASP_HEIGHT, OPEN),
            fingers_down(cube, GRASP_HEIGHT, CLOSED),
        ]
        place = [
            fingers_down(cube, CARRY_HEIGHT, CLOSED),
            fingers_down(tray, CARRY_HEIGHT, CLOSED),
            fingers_down(tray, 2 * GRASP_HEIGHT, CLOSED),
            fingers_down(tray, 2 * GRASP_HEIGHT, OPEN / 2),
            fingers_down(tray, CARRY_HEIGHT, OPEN / 2),
        ]
        carried = cube[2] > 0.02
        here = list(observation.state.reference or observation.state.q)
        self._poses = [here, *([] if carried else pick), *place]

    def act(self, observation: Observation) -> list[float] | None:
        """Return the joint positions for this moment, or None after the last pose."""
        time = observation.time
        for start, end in pairwise(self._poses):
            moves = [b - a for a, b in zip(start, end, strict=True)]
            duration = PAUSE + max(map(abs, moves)) / SPEED
            if time < duration:
                share = (1 - math.cos(math.pi * time / duration)) / 2
                return [a + share * move for a, move in zip(start, moves, strict=True)]
            time -= duration
        return None
