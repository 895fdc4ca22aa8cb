"""Other IK solvers on one path, each run by the Python that has it. bench_teleop.py calls this.

    python ik_rivals.py SOLVER URDF TCP PATH.npz

For each line that it reads, it follows the path once and prints its times and angles as JSON.
"""

import json
import sys
import time
import xml.etree.ElementTree as ET

import numpy as np

ORIENTATION_COST = 0.1


def mink_solver(urdf, tcp, names, dt):
    import mink
    import mujoco

    xml = ET.parse(urdf).getroot()
    ET.SubElement(ET.SubElement(xml, "mujoco"), "compiler", fusestatic="false")
    model = mujoco.MjModel.from_xml_string(ET.tostring(xml, encoding="unicode"))
    order = [model.joint(name).qposadr[0] for name in names]
    configuration, limits = mink.Configuration(model), [mink.ConfigurationLimit(model)]
    task = mink.FrameTask(tcp, "body", position_cost=1.0, orientation_cost=ORIENTATION_COST)

    def reset(q):
        full = np.zeros(model.nq)
        full[order] = q
        configuration.update(full)

    def tick(target):
        task.set_target(target)
        velocity = mink.solve_ik(configuration, [task], dt, "daqp", 1e-8, limits=limits)
        configuration.integrate_inplace(velocity, dt)
        return configuration.q[order]

    return mink.SE3.from_matrix, reset, tick


def pink_solver(urdf, tcp, names, dt):
    import pink
    import pinocchio as pin

    model = pin.buildModelFromUrdf(urdf)
    order = [model.joints[model.getJointId(name)].idx_q for name in names]
    configuration = pink.Configuration(model, model.createData(), pin.neutral(model))
    task = pink.tasks.FrameTask(tcp, position_cost=1.0, orientation_cost=ORIENTATION_COST)

    def reset(q):
        full = pin.neutral(model)
        full[order] = q
        configuration.update(full)

    def tick(target):
        task.set_target(target)
        velocity = pink.solve_ik(configuration, [task], dt, solver="daqp", damping=1e-8)
        configuration.integrate_inplace(velocity, dt)
        return configuration.q[order]

    return pin.SE3, reset, tick


def placo_solver(urdf, tcp, names, dt):
    """A soft frame task with LeRobot's weights. It keeps its joints from tick to tick."""
    import placo

    robot = placo.RobotWrapper(urdf, placo.Flags.ignore_collisions)
    solver = placo.KinematicsSolver(robot)
    solver.mask_fbase(True)
    task = solver.add_frame_task(tcp, np.eye(4))
    task.configure(tcp, "soft", 1.0, 0.01)

    def reset(q):
        for name, angle in zip(names, q, strict=True):
            robot.set_joint(name, angle)
        robot.update_kinematics()

    def tick(target):
        task.T_world_frame = target
        solver.solve(True)
        robot.update_kinematics()
        return [robot.get_joint(name) for name in names]

    return np.array, reset, tick


def follow(reset, tick, start, targets):
    """The median time of a tick in seconds, and the angles after each."""
    reset(start)
    times, angles = [], []
    for target in targets:
        began = time.perf_counter()
        angles.append(tick(target))
        times.append(time.perf_counter() - began)
    return float(np.median(times)), np.array(angles).tolist()


def main():
    name, urdf, tcp, file = sys.argv[1:]
    path = np.load(file)
    make = {"mink": mink_solver, "pink": pink_solver, "placo": placo_solver}[name]
    convert, reset, tick = make(urdf, tcp, path["names"].tolist(), float(path["dt"]))
    targets = [convert(pose) for pose in path["poses"]]
    for _ in sys.stdin:
        print(
            "result", json.dumps(follow(reset, tick, path["start"].tolist(), targets)), flush=True
        )


if __name__ == "__main__":
    main()
