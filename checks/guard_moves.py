"""Random moves of the SO-101, judged by its official meshes and never by the guard's own shapes.

    python checks/guard_moves.py [--moves 1000] [--seed 0] [--unguarded]

It needs the `meshes` extra. It exits non-zero on a contact, or on a clear target that was missed.
"""

import argparse
import sys
from collections import Counter
from itertools import combinations

import coal
import numpy as np
import pinocchio as pin

from ulna_control.controllers.trajectory import Waypoint
from ulna_control.limits.collision import CollisionLimit
from ulna_control.stepped import SteppedRobot
from ulna_core import load_robot, meshes

KINDS = [
    *(
        (plant, kind)
        for plant in ("torque", "servo")
        for kind in ("joints", "point", "trajectory", "override")
    ),
    ("torque", "effort"),
]
MODES = {"point": "task_pd_compensated", "effort": "effort"}
HAND = (5, 6)
GENTLE = 0.1
"""m/s at which the hand may come down on the table."""
CLEAR = 0.01


class Judge:
    """The official meshes. Parts on the same or on neighbouring links touch by design."""

    def __init__(self, robot, table):
        path = meshes.resolve(robot.settings.meshes, robot.path.parent)
        if path is None:
            sys.exit("the official meshes are not installed: pip install example-robot-data")
        self.model = pin.buildModelFromUrdf(str(path))
        self.parts = parts = pin.buildGeomFromUrdf(
            self.model, str(path), pin.COLLISION, package_dirs=[str(path.parents[4])]
        )
        joints = [part.parentJoint for part in parts.geometryObjects]
        top = pin.SE3(np.eye(3), np.array([0, 0, table - 0.5]))
        self.table = parts.addGeometryObject(pin.GeometryObject("table", 0, top, coal.Box(4, 4, 1)))
        self.pairs = [
            (a, b) for a, b in combinations(range(len(joints)), 2) if joints[b] - joints[a] > 1
        ]
        self.pairs += [(a, self.table) for a, joint in enumerate(joints) if joint]
        self.hulls = pin.GeometryModel()
        for part in parts.geometryObjects:
            shape = part.geometry if part.name == "table" else convex_hull(part.geometry)
            self.hulls.addGeometryObject(
                pin.GeometryObject(part.name, part.parentJoint, part.placement, shape)
            )
        for pair in self.pairs:
            self.hulls.addCollisionPair(pin.CollisionPair(*pair))
        self.data, self.placed = self.model.createData(), {0.0: None, CLEAR: None}
        for margin in self.placed:
            self.placed[margin] = self.hulls.createData()
            for request in self.placed[margin].collisionRequests:
                request.security_margin = margin
        # Wrist and jaw, and base and upper arm, are often within 10 mm. They make no way unclear.
        for index, (a, b) in enumerate(self.pairs):
            if b != self.table and (joints[a], joints[b]) in ((4, 6), (0, 2)):
                self.placed[CLEAR].deactivateCollisionPair(index)

    def within(self, q, margin):
        """Yield each two parts within `margin`, and a point there. Hulls only spare the work."""
        placed, request = self.placed[margin], coal.CollisionRequest()
        if not pin.computeCollisions(self.model, self.data, self.hulls, placed, q, False):
            return
        request.security_margin = margin
        for index in [i for i, found in enumerate(placed.collisionResults) if found.isCollision()]:
            a, b = (self.parts.geometryObjects[i] for i in self.pairs[index])
            here, there = (
                coal.Transform3s(placed.oMg[i].rotation, placed.oMg[i].translation)
                for i in self.pairs[index]
            )
            result = coal.CollisionResult()
            if coal.collide(a.geometry, here, b.geometry, there, request, result):
                yield a, b, result.getContact(0).pos

    def contacts(self, q, v):
        """Yield the names of the parts that touch, but for the hand coming gently to the table."""
        for a, b, point in self.within(q, 0.0):
            pin.forwardKinematics(self.model, self.data, q, v)
            motion = self.data.oMi[a.parentJoint].act(self.data.v[a.parentJoint])
            descent = -(motion.linear + np.cross(motion.angular, point))[2]
            if not (b.name == "table" and a.parentJoint in HAND and descent < GENTLE):
                yield a.name, b.name

    def is_clear(self, start, end):
        """Whether the straight way in joint space keeps 10 mm from everything."""
        way = np.linspace(end, start, 2 + int(np.abs(end - start).max() / 0.03))
        return not any(any(self.within(q, CLEAR)) for q in way)


def convex_hull(mesh):
    mesh.buildConvexHull(False, "Qt")
    return mesh.convex


def play(arm, kind, goal, rng):
    """Give one command, and yield the states of the move."""
    names, commands = arm.robot.names, arm.commands
    effort = rng.uniform(-1, 1, arm.robot.dof) * arm.robot.max_torque
    if kind == "joints":
        commands.target_joints(names, goal)
    elif kind == "point":
        commands.target_pose(arm.manager.model.pose(goal).position)
    elif kind == "trajectory":
        commands.trajectory(names, [Waypoint(rng.uniform(0.3, 1.5), tuple(goal))])
    for step in range(10 if kind == "effort" else 35):
        if kind == "override":
            commands.override("judge", names, goal)
        elif kind == "effort":
            commands.forward_efforts(effort)
        yield from arm.ticks(0.1)
        if step > 2 and kind != "effort" and np.abs(arm.state.velocity).max() < 0.01:
            break
    if kind == "override":
        commands.override("judge", [], [])


def run(moves, seed=0, guarded=True):
    """Return counts of moves, and a line for each contact and for each clear target missed."""
    robot, rng = load_robot("so101"), np.random.default_rng(seed)
    judge, counts, failures = Judge(robot, robot.settings.guard.table), Counter(), []
    arms = {plant: SteppedRobot.simulated(robot, plant=plant) for plant in ("torque", "servo")}
    for arm in arms.values():  # the table is not simulated, so that only the guard can stop the arm
        guard = CollisionLimit(robot, robot.settings.guard.table if guarded else None, guarded)
        arm.manager.guard = arm.manager.drive.limiter.limits[0] = guard
    for number in range(moves):
        plant, kind = KINDS[number % len(KINDS)]
        arm, goal = arms[plant], rng.uniform(robot.lower, robot.upper)
        arm.manager.set_mode(MODES.get(kind, "joint_pd_compensated"))
        start = judged = arm.state.position
        hits = set()
        for state in play(arm, kind, goal, rng):
            if np.abs(state.position - judged).max() > 0.03:
                judged = state.position
                hits.update(judge.contacts(judged, state.velocity))
        hits.update(judge.contacts(arm.state.position, arm.state.velocity))
        counts["moves"] += 1
        counts["blocked"] += bool(arm.manager.motion.blocked)
        if hits:
            counts["with contact"] += 1
            failures.append(f"move {number}, {plant} {kind}: {sorted(hits)}")
            arm.hardware.reset()
            arm.manager.sense()
        elif kind not in MODES and judge.is_clear(start, goal):
            counts["clear"] += 1
            if (miss := np.abs(arm.state.position - goal).max()) > 0.02:
                failures.append(f"move {number}, {plant} {kind}: {miss:.3f} rad short")
        if sys.stderr.isatty():
            print(f"\r{number + 1} of {moves}", end="", file=sys.stderr)
    return counts, failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--moves", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--unguarded", action="store_true", help="to see that the judge can fail")
    options = parser.parse_args()
    counted, failed = run(options.moves, options.seed, not options.unguarded)
    print(*failed, dict(counted), sep="\n")
    sys.exit(bool(failed))
