"""The emulated Feetech arm follows a headset while its launch has a quarter of one core.

That stands for a Raspberry Pi. The launch is pinned to one core, and is stopped for 3.75 ms of
every 5. The emulator, the headset and the client run outside it.
"""

import math
import os
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from headsets import SocketHeadset
from processes import ULNA, Process, free_port, wait_for
from ulna_client import Robot

PERIOD, SHARE, SECONDS = 0.005, 0.25, 20


def throttle(pid):
    """Run as a process of its own, so that nothing else holds up its timing."""
    for thread in Path(f"/proc/{pid}/task").iterdir():
        os.sched_setaffinity(int(thread.name), {max(os.sched_getaffinity(0))})
    began, running = time.monotonic(), 0.0
    while (now := time.monotonic()) < began + SECONDS + 2:
        owed = SHARE * (now + PERIOD - began) - running  # so a turn that ran late is paid back
        os.kill(pid, signal.SIGCONT)
        time.sleep(min(max(owed - 1e-4, 0), SHARE * PERIOD))
        os.kill(pid, signal.SIGSTOP)
        running += time.monotonic() - now
        time.sleep((1 - SHARE) * PERIOD)
    os.kill(pid, signal.SIGCONT)
    print(f"it was let run for {running / (time.monotonic() - began):.1%} of the time")


def follow(robot, headset):
    """Move the hand on a circle. Returns the bus's Hz, the TCP's span in m, and what went wrong."""

    def cycles():
        first = robot.status()
        status = wait_for(lambda: (s := robot.status()).details != first.details and s)
        return time.monotonic(), int(status.details["replies"]) / 6

    (began, before), heights, troubles = cycles(), [], set()
    while (seconds := time.monotonic() - began) < SECONDS - 2:
        turn = 2 * seconds
        headset.hands["right"].position = (0.05 * math.sin(turn), 1.35 - 0.05 * math.cos(turn), 0)
        headset.sync()
        state = robot.state()
        heights.append(state.tcp[2])
        if state.status.fault or state.status.holding or not state.status.owner:
            troubles.add(state.status.fault or "it let go of the hand")
    ended, after = cycles()
    return (after - before) / (ended - began), max(heights) - min(heights), troubles


def main():
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ["ULNA_HOME"] = folder
        link, port, page = Path(folder, "bus"), free_port(), free_port()
        emulator = Process((*ULNA, "emulate", "feetech", "--link", link))
        stack.callback(emulator.stop)
        emulator.wait_for_output("ready")
        words = f"hardware_type:=feetech usb_port:={link} ros:=false enable:=true teleop:=true"
        launch = Process(
            (*ULNA, "hardware", *words.split(), f"port:={port}", f"teleop_port:={page}")
        )
        stack.callback(launch.stop)
        launch.wait_for_output("ulna: ready")
        robot = stack.enter_context(Robot(f"ws://127.0.0.1:{port}", rate=30))
        robot.home()
        assert robot.wait_until_reached(robot.description().home, 0.1)
        headset = stack.enter_context(SocketHeadset(page))
        headset.hands["right"].position = (0, 1.3, 0)
        headset.press("right", grip=0)
        headset.press("right", grip=1)
        wait_for(lambda: robot.status().owner, "the arm to follow")
        brake = Process((sys.executable, __file__, launch.popen.pid))
        stack.callback(brake.wait)
        time.sleep(1)
        rate, span, troubles = follow(robot, headset)
        brake.wait()
    print(
        f"bus {rate:.0f} Hz (target: 100), the TCP rose and fell by {span * 1e3:.0f} mm, ", end=""
    )
    print(f"faults and holds: {', '.join(troubles) or 'none'}; {brake.output.strip()}")


if __name__ == "__main__":
    throttle(int(sys.argv[1])) if sys.argv[1:] else main()
