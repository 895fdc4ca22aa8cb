"""The Feetech driver on an emulated bus with wire time: its rate, and its CPU beside the SDK's.

The rate is that of the bus cycles of a whole `ulna hardware`, with the arm enabled and moving.
For CPU, the two drivers take turns at the same cycle: a sync read of registers 56 to 65 from six
servos, decoded, and a sync write of six goals.
"""

import statistics
import tempfile
import time
from pathlib import Path

import scservo_sdk as sdk
from sensor_msgs.msg import JointState

from processes import ULNA, Process, wait_for
from ros_domain import Domain
from ulna_hardware.feetech.packets import BAUD
from ulna_hardware.feetech.transport import BusTransport
from ulna_hardware.port import SerialPort

IDS = range(1, 7)
ROUNDS, CYCLES = 5, 200
SECONDS = 8


def rate(folder, asked):
    robot = folder / "arm.yaml"
    robot.write_text(f"extends: so101\nhardware: {{rate: {asked}, stale_after: 10}}")
    with Domain() as ros:
        ros.launch(
            "hardware",
            hardware_type="feetech",
            robot=robot,
            emulate=True,
            enable=True,
            mode="joint_pd_compensated",
            environ={"ULNA_HOME": str(folder)},
        )
        arm = ros.robot()
        arm.wait_for_status(state="active")
        began, before = next_status(arm)
        for second in range(SECONDS):
            arm.send("target_joints", JointState(name=["wrist_roll"], position=[second % 2.0]))
            time.sleep(1.0)
        ended, after = next_status(arm)
    answered, missed = (int(after[k]) - int(before[k]) for k in ("replies", "replies_missed"))
    return answered / len(IDS) / (ended - began), missed / (answered + missed)


def next_status(arm):
    heard = len(arm.statuses)
    wait_for(lambda: len(arm.statuses) > heard, "a status")
    return time.monotonic(), arm.status


def microseconds(cycle):
    """CPU time of one cycle, at 200 Hz."""
    spent = 0.0
    for _ in range(CYCLES):
        began, used = time.monotonic(), time.thread_time()
        cycle()
        spent += time.thread_time() - used
        time.sleep(max(began + 0.005 - time.monotonic(), 0.0))
    return spent / CYCLES * 1e6


def ours(link, goals):
    transport = BusTransport(SerialPort(str(link), BAUD))
    transport.open(IDS, patience=10.0)

    def cycle():
        transport.poll()
        transport.send(goals)

    try:
        return microseconds(cycle)
    finally:
        transport.close()


def theirs(link, goals):
    port, bus = sdk.PortHandler(str(link)), sdk.PacketHandler(0)
    port.openPort()
    reader, writer = sdk.GroupSyncRead(port, bus, 56, 10), sdk.GroupSyncWrite(port, bus, 42, 2)
    for servo in IDS:
        reader.addParam(servo)
        writer.addParam(servo, [0, 0])

    def cycle():
        if reader.txRxPacket() == sdk.COMM_SUCCESS:
            for servo in IDS:
                for address, size in ((56, 2), (58, 2), (60, 2), (62, 1), (63, 1), (65, 1)):
                    reader.getData(servo, address, size)
        for servo, goal in goals.items():
            writer.changeParam(servo, [goal & 0xFF, goal >> 8])
        writer.txPacket()

    try:
        return microseconds(cycle)
    finally:
        port.closePort()


def cpu(folder):
    link, goals = folder / "bus", dict.fromkeys(IDS, 2048)
    emulator = Process((*ULNA, "emulate", "feetech", "--link", link))
    try:
        emulator.wait_for_output("ready")
        rounds = [(ours(link, goals), theirs(link, goals)) for _ in range(ROUNDS)]
    finally:
        emulator.stop()
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def main():
    with tempfile.TemporaryDirectory() as folder:
        ulna, feetech = cpu(Path(folder))
        print(
            f"host CPU per cycle: Ulna {ulna:.0f} us, feetech-servo-sdk {feetech:.0f} us, "
            f"ratio {ulna / feetech:.2f} (target: under 1)"
        )
        for asked in (200, 400):
            hertz, missed = rate(Path(folder), asked)
            print(f"bus cycles answered: {hertz:.1f} Hz of {asked}, replies missed {missed:.2%}")


if __name__ == "__main__":
    main()
