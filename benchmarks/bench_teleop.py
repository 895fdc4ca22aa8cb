"""An IK tick beside mink, Pink and placo on one path; and from a pose to its command."""

import importlib.util
import json
import os
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from ik_rivals import follow
from rivals import start_rival
from ulna_core import load_robot
from ulna_core.model import Model
from ulna_teleop import vectors as v
from ulna_teleop.ik import DecoupledIK

DT, TICKS, ROUNDS, FRAMES = 0.01, 1000, 5, 500
RIVALS = {"mink": 4, "pink": 4, "placo": 1}
"""How many times Ulna's time each is to take at least."""


def compare_solvers(robot, folder):
    model, ik, arm = Model(robot), DecoupledIK(robot), robot.arm

    def pose(angles):
        q = robot.home.copy()
        q[arm] = angles
        return model.pose(q)

    def tick(target):
        """From the TCP's pose, as the rivals are given it, and with the report of trouble."""
        position, rotation = target
        ik.step(v.sub(position, v.rotate(rotation, ik.chain.tool_offset)), rotation, DT)
        ik.trouble()
        return list(ik.q)

    start, times = robot.home[arm], DT * np.arange(TICKS)[:, None]
    swing, pace = np.array([[0.5, 0.3, 0.3, 0.35, 0.4, 0.5], [2.6, 2.1, 2.9, 1.7, 2.3, 1.3]])
    path = [pose(q) for q in start + (swing * np.sin(times * pace))[:, : len(arm)]]
    matrices = [np.block([[p.rotation, p.position[:, None]], [0, 0, 0, 1]]) for p in path]
    file, names = folder / f"{robot.name}.npz", [robot.names[index] for index in arm]
    np.savez(file, poses=matrices, start=start, names=names, dt=DT)
    targets = [(v.vec(p.position), p.quaternion) for p in path]

    print(f"IK tick, {robot.name}: the median tick of the best of {ROUNDS} rounds, taken in turn")
    with ExitStack() as stack:
        solvers = {"ulna": partial(follow, ik.reset, tick, start, targets)}
        for name in RIVALS:
            if run := start_rival(
                stack, name, "ik_rivals.py", name, robot.urdf.path, robot.tcp, file
            ):
                solvers[name] = run
        rounds = [{name: run() for name, run in solvers.items()} for _ in range(ROUNDS)]
    best = {name: min(results[name] for results in rounds) for name in solvers}
    for name, (seconds, angles) in best.items():
        pairs = zip(angles, path, strict=True)
        error = max(np.linalg.norm(pose(q).position - goal.position) for q, goal in pairs)
        line = f"  {name:<6}{seconds * 1e6:7.1f} us, worst TCP error {error * 1e3:.3f} mm"
        if name != "ulna":
            line += f", {seconds / best['ulna'][0]:.2f} times Ulna's (target: {RIVALS[name]})"
        print(line)


def pose_to_command():
    """From just before a frame is sent to DDS's own stamp of the command's publication."""
    import rclpy
    from sensor_msgs.msg import JointState
    from websockets.sync.client import connect

    from headsets import HEAD, Hand
    from processes import wait_for
    from ros_domain import Domain
    from ulna_core.ros import qos

    with Domain() as ros:
        launch = ros.launch("sim", teleop=True)
        reader = rclpy.create_node("reader", context=ros.node.context)  # which nothing spins
        ros.callback(reader.destroy_node)
        commands = reader.create_subscription(JointState, "override_joints", print, qos.COMMANDS)
        wait_for(lambda: ros.node.count_publishers("override_joints"))
        hands, delays, deadline = {"left": Hand((0, 1, 0))}, [], time.monotonic() + 15
        url = f"ws://127.0.0.1:{launch.given['teleop_port']}/control"
        with connect(url, proxy=None, max_queue=None) as socket:
            following = False
            while len(delays) < FRAMES and time.monotonic() < deadline:
                now = time.monotonic()
                grip = following or now % 0.4 > 0.1
                position = (0.03 * np.sin(3 * now), 1 + 0.03 * np.cos(2 * now), 0)
                hands["right"] = Hand(position, buttons={"grip": grip})
                frame = {"type": "frame", "t": now * 1e3, "epoch": 0, "head": HEAD}
                text = json.dumps(frame | {"hands": {s: h.message() for s, h in hands.items()}})
                sent = time.time_ns()
                socket.send(text)
                time.sleep(1 / 90)
                while json.loads(socket.recv(5))["type"] != "echo":
                    pass
                following = False
                while taken := commands.handle.take_message(JointState, False):
                    if taken[0].name and taken[1]["source_timestamp"] > sent:
                        following = True
                        delays.append((taken[1]["source_timestamp"] - sent) / 1e6)
        launch.stop()
        launch.output = ""
    median, high = np.percentile(delays, (50, 95))
    print(
        f"Pose sent to command published, {len(delays)} frames at 90 Hz, with the socket's "
        f"transit: median {median:.2f} ms (target: under 2), 95th percentile {high:.2f} ms"
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ULNA_HOME"] = folder
        for name in ("so101", "arm6"):
            compare_solvers(load_robot(name), Path(folder))
        if importlib.util.find_spec("rclpy"):
            pose_to_command()
        else:
            print("Pose to command: not measured, since this Python has no ROS 2")


if __name__ == "__main__":
    main()
