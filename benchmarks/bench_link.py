"""The arm's radio link, with wire and air time emulated: its rate, and its round trip.

The rate is that of `joint_states` from a whole `ulna hardware`, with the arm enabled and moving.
Each is a fresh sample, since a repeated one is not published. The round trip is from a command
being written to the state that echoes it being read, across a pty to another process.
"""

import statistics
import tempfile
import time
from pathlib import Path

from sensor_msgs.msg import JointState

from processes import ULNA, Process
from ros_domain import Domain
from ulna_core import load_robot
from ulna_hardware.feetech.emulator import TURNAROUND
from ulna_hardware.feetech.packets import BYTE_TIME
from ulna_hardware.ouro.arm import OuroArm
from ulna_hardware.ouro.emulation.radio import air_time, serial_time

SECONDS, TRIPS = 8, 500
COMMAND_BYTES, STATE_BYTES, FRAMING = 62, 122, 4
BUS_BYTES = 26 + 14 + 6 * 14
"""Six goals written, and eight registers read from each of six servos."""


def floor():
    link = sum(serial_time(n + FRAMING) + air_time(n) for n in (COMMAND_BYTES, STATE_BYTES))
    return link + BUS_BYTES * BYTE_TIME + 6 * TURNAROUND


def round_trips(folder, robot):
    port, trips = folder / "dongle", []
    emulator = Process((*ULNA, "emulate", "ouro_arm", "--link", port, "--robot", robot))
    arm = OuroArm(load_robot(robot), str(port))
    try:
        emulator.wait_for_output("ready")
        arm.configure()
        arm.activate()
        link = arm.link
        while len(trips) < TRIPS:
            began = time.monotonic()
            link.send()
            while link.echoed_at < began:
                link.receive(1.0)
            trips.append(time.monotonic() - began)
            time.sleep(max(began + link.period - time.monotonic(), 0.0))
    finally:
        arm.cleanup()
        emulator.stop()
    return trips


def rate(folder, robot):
    with Domain() as ros:
        given = {"emulate": True, "enable": True, "mode": "joint_pd_compensated"}
        ros.launch("hardware", robot=robot, environ={"ULNA_HOME": str(folder)}, **given)
        arm = ros.robot()
        arm.wait_for_status(state="active")
        began, heard = time.monotonic(), len(arm.states)
        for second in range(SECONDS):
            arm.send("target_joints", JointState(name=["wrist_roll"], position=[second % 2.0]))
            time.sleep(1.0)
        return (len(arm.states) - heard) / (time.monotonic() - began), arm.status["state"]


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        robot = folder / "patient.yaml"  # so that a hiccup of the machine is no fault
        robot.write_text("extends: so101\nhardware: {stale_after: 10, link: {command_timeout: 10}}")
        trips = round_trips(folder, robot)
        median, worst = statistics.median(trips), statistics.quantiles(trips, n=100)[-1]
        print(
            f"round trip: median {median * 1e3:.2f} ms, 99th percentile {worst * 1e3:.2f} ms; "
            f"floor of wire and air time {floor() * 1e3:.2f} ms; ratio {median / floor():.2f}"
        )
        hertz, state = rate(folder, robot)
        print(f"fresh joint states: {hertz:.1f} Hz (target: 100), and the arm ended {state}")


if __name__ == "__main__":
    main()
