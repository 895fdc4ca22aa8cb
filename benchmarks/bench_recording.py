"""A long recording at full rate: lost messages, and the memory of the recorder and its readers."""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from sensor_msgs.msg import JointState

from processes import ULNA
from ros_domain import Domain
from ulna_core.ros import messages, qos
from ulna_core.ros.inbox import Inbox
from ulna_data.bag import writer
from ulna_data.bag.reader import Bag
from ulna_data.bag.storage import Window
from ulna_data.run import Run

MB = 2**20


def record(folder, seconds, cameras):
    """Returns the stamps that a second subscriber heard, and the recorder's memory each second."""
    stamps, memory = [], []
    with Domain() as ros:
        launch = ros.launch(
            "sim",
            scene="cube",
            cameras=cameras,
            record=folder,
            controller=f"{Path(__file__).parents[1]}/examples/wave_controller.py:Wave",
            mode="custom",
        )
        recorder, witness = launch.child("recorder_node"), Inbox(ros.node)

        def note(state):
            stamps.append(messages.nanoseconds(state.header.stamp))

        witness.subscribe(JointState, "/joint_states", note, qos.COMMANDS)
        began, busy = time.monotonic(), sum(recorder.cpu_times()[:2])
        while (elapsed := time.monotonic() - began) < seconds:
            time.sleep(0.1)
            witness.deliver()
            if elapsed > len(memory):
                memory.append(recorder.memory_info().rss / MB)
        share = (sum(recorder.cpu_times()[:2]) - busy) / elapsed
        assert launch.stop() == 0
    return stamps, memory, share


def first_tenth(folder, copy):
    bag = Bag(folder)
    contents, tenth = bag.contents, writer.BagWriter(copy)
    copy.mkdir()
    window = Window(0, contents.start + (contents.end - contents.start) // 10)
    for message in bag.messages(contents.topics, window):
        tenth.write(contents.topics[message.topic], message)
    tenth.finish()
    writer.seal(copy)


def peak_memory(*words):
    child = subprocess.Popen([*ULNA, *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while child.poll() is None:  # getrusage would count this process's memory, from the fork
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text()):
            peak = int(found[1])
        time.sleep(0.02)
    assert child.returncode == 0, f"ulna {words[0]} failed"
    return peak / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--cameras", default="true", help="as the launch argument")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        long, short = Path(scratch, "long"), Path(scratch, "short")
        heard, memory, share = record(long, given.seconds, given.cameras)
        run = Run(long)
        lost = set(heard) - set(run.stamps("joint_states"))
        size = sum(path.stat().st_size for path in long.glob("*.mcap")) / MB
        print(f"{given.seconds:g} s with {len(run.cameras)} cameras: {size:.0f} MB")
        print(f"states lost: {len(lost)} of {len(heard)} (target 0)")
        print(f"recorder CPU: {share:.0%} of a core")
        early, late = (max(part) for part in np.array_split(memory, 2))
        print(
            f"recorder memory, second half / first half: {late:.1f} / {early:.1f} MB "
            f"= {late / early:.3f} (target: flat, under 1.05)"
        )
        first_tenth(long, short)
        readers = ("plot", ".png"), ("compare", ".html"), ("export", ".dataset", "--fps", "10")
        for subcommand, suffix, *more in readers:
            inputs = 2 if subcommand == "compare" else 1
            small, large = (
                peak_memory(subcommand, *[bag] * inputs, "-o", bag.with_suffix(suffix), *more)
                for bag in (short, long)
            )
            print(
                f"{subcommand} peak memory, whole bag / first tenth: {large:.0f} / {small:.0f} MB "
                f"= {large / small:.3f} (target: the same, under 1.1)"
            )


if __name__ == "__main__":
    main()
