"""Made-up runs, written by the recorder on a stepped clock or by the `rosbags` library."""

import io
import math
from functools import cache

import numpy as np
from PIL import Image
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from ulna_client import Box
from ulna_data import markers
from ulna_data.bag import cdr
from ulna_data.bag.storage import Message, Topic
from ulna_data.recorder import Recorder

NAMES = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]
EPOCH = 1_800_000_000
RATE = 120
STORE = get_typestore(Stores.ROS2_JAZZY)


def nanoseconds(seconds):
    return EPOCH * 10**9 + round(seconds * 1e9)


def make(kind, **fields):
    return STORE.types[kind.replace("/", "/msg/")](**fields)


def header(seconds):
    sec, nanosec = divmod(nanoseconds(seconds), 10**9)
    stamp = make("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
    return make("std_msgs/Header", stamp=stamp, frame_id="")


def joints(seconds, position, names=NAMES):
    arrays = {"position": np.array(position, float), "velocity": np.zeros(0), "effort": np.zeros(0)}
    return make("sensor_msgs/JointState", header=header(seconds), name=names, **arrays)


def status(**values):
    pairs = [make("diagnostic_msgs/KeyValue", key=k, value=v) for k, v in values.items()]
    texts = dict.fromkeys(("name", "message", "hardware_id"), "")
    return make("diagnostic_msgs/DiagnosticStatus", level=0, values=pairs, **texts)


def scene(seconds, boxes):
    stamp = {"stamp": vars(header(seconds).stamp)}
    fields = {"markers": [markers.fields(box, stamp) for box in boxes]}
    return cdr.deserialize(markers.TYPE, cdr.serialize(markers.TYPE, fields))


def image(seconds):
    """Its brightness tells when it was taken: 20 levels a second."""
    data = np.frombuffer(_grey(round(20 * seconds) % 240), np.uint8)
    return make("sensor_msgs/CompressedImage", header=header(seconds), format="jpeg", data=data)


@cache
def _grey(level):
    buffer = io.BytesIO()
    Image.new("RGB", (64, 48), (level,) * 3).save(buffer, "JPEG", quality=95)
    return buffer.getvalue()


def wave(seconds):
    """Never the same twice."""
    return [0.4 * math.sin((1 + 0.37 * joint) * seconds + joint) for joint in range(6)]


def motion(start, end, command=wave, measured=None, prefix="/"):
    """(seconds, topic, message) for each state and command."""
    for tick in range(round(start * RATE), round(end * RATE)):
        time = tick / RATE
        yield time, f"{prefix}joint_states", joints(time, (measured or command)(time))
        if command is not None:
            yield time, f"{prefix}joint_commands", joints(time, command(time))


def video(times, camera="wrist"):
    """Each image arrives 60 ms after it was taken."""
    return [(t + 0.06, f"/{camera}_camera/image_raw/compressed", image(t)) for t in times]


def merged(*streams):
    return sorted((entry for stream in streams for entry in stream), key=lambda entry: entry[0])


def foreign_bag(path, entries, storage="MCAP", compression=None):
    writer = Writer(path, version=9, storage_plugin=StoragePlugin[storage])
    if compression:
        writer.set_compression(*compression)
    with writer:
        connections = {}
        for time, topic, message in entries:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=STORE)
            writer.write(connections[topic], nanoseconds(time), STORE.serialize_cdr(message, kind))
    return path


@cache
def _topic(name, kind):
    return Topic(name, kind, STORE.generate_msgdef(kind, ros_version=2)[0])


class SteppedRecorder(Recorder):
    def __init__(self, folder, session="one", time=0.0, **options):
        self.time, self.warnings = time, []
        super().__init__(
            folder, session, self.warnings.append, clock=lambda: nanoseconds(self.time), **options
        )

    def hear(self, entries):
        for self.time, name, message in entries:
            kind, at = message.__msgtype__, nanoseconds(self.time)
            data = bytes(STORE.serialize_cdr(message, kind))
            self.write([(_topic(name, kind), Message(name, at, at, data))])
        return self

    def episode(self, entries, task="wave", keep=True):
        """The first entry is heard before the episode starts."""
        entries = iter(entries)
        self.hear([next(entries)]).set_task(task)
        self.start()
        self.hear(entries)
        return self.keep() if keep else self.discard()

    def die(self):
        """Leave the folder as SIGKILL would: nothing more is written, and the lock ends."""
        self._writer.abandon()
        self._lock.close()


def sliding(start, goal_at, name="cube"):
    """A cube that moves along x at 0.1 m/s, beside a table that is not tracked."""
    table = Box("table", (0, 0, 0), (0, 0, 0, 1), (1, 1, 1), (1, 1, 1, 1))
    for time in np.arange(25) / 25:
        place, done = (0.1 * time, 0.2, 0.3), bool(time >= goal_at)
        cube = Box(name, place, (0, 0, 0, 1), table.size, table.rgba, "sphere", "", True, done)
        yield start + time, "/sim/scene_state", scene(start + time, [table, cube])


def shard(folder, goal_at, mode="joint_pd_compensated", name="cube"):
    """One episode from time zero, as a worker records it."""
    recorder = SteppedRecorder(folder).hear([(0, "/status", status(mode=mode))])
    pictures = video(np.arange(28) / 30)
    recorder.episode(merged(motion(0, 1), sliding(0, goal_at, name), pictures), folder.name)
    recorder.close()
    return folder
