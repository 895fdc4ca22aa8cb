"""An episode as frames at a fixed rate, taken by the stamps of what was really captured."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import tee

import numpy as np
from PIL import Image

from ulna_client import Box, Status
from ulna_client.records import environment_state, scene_success
from ulna_core.geometry import Array
from ulna_data import action_kinds, images
from ulna_data.bag.storage import BagError, Window
from ulna_data.lerobot.dataset import Frame
from ulna_data.lerobot.units import Units
from ulna_data.run import Run
from ulna_data.track import Sample, Track

GAP = 0.1
"""s. A silence is a gap if it is longer than this, and than three of the stream's periods."""
COMMANDED_WITHIN = 100_000_000
"""ns. If a state has no command so shortly before it, nothing was commanding a position."""


class EmptyEpisode(BagError):
    """An episode lacks one of its streams altogether."""


@dataclass(frozen=True)
class Gap:
    """Seconds, from the episode's start."""

    start: float
    length: float


@dataclass(frozen=True)
class Capture:
    """How one stream came in. `rate` is its real mean, in Hz."""

    stream: str
    rate: float
    gaps: list[Gap]


class Resampled:
    """Joints are interpolated, and each camera gives its nearest whole image.

    While no position is commanded, as when the arm is guided by hand, the action is the state.
    """

    def __init__(self, run: Run, window: Window, cameras: Sequence[str], fps: int) -> None:
        self._run, self._cameras, self._fps = run, cameras, fps
        self._around = window.widened()
        stamps = run.stamps("joint_states", window)
        self._start = next(stamps, 0)
        self._end = max(stamps, default=self._start)
        self.duration = (self._end - self._start) / 1e9
        self.length = int(self.duration * fps) + 1
        self.uncommanded = 0
        """Frames whose action is the state. It is known once all have been read."""
        if self.length < 2:
            raise EmptyEpisode("it has less than two frames of joint_states")
        self.broken_images = dict.fromkeys(cameras, 0)
        """By camera, how many could not be decoded. Also known once all frames have been read."""
        self.captures = [self._capture("joint_states", "joint_states")]
        self.captures += [self._capture(f"{c} camera", run.camera_topics[c]) for c in cameras]
        for group in run.joint_groups[1:]:
            stream = f"joint_states of {', '.join(n for n in run.names if n in group)}"
            with suppress(EmptyEpisode):  # another publisher may give these joints
                self.captures.append(self._capture(stream, "joint_states", group))
        nearest = Track(run.statuses(self._around)).nearest(self._start)
        status = nearest.value if nearest else Status(values={})
        self.units = Units.in_force(run.names, run.robot, status.details)
        self.simulated = status.simulated if "simulated" in status.values else None
        self.was_reset = len({each.value.resets for each in run.statuses(window)}) > 1
        self.action_kinds = action_kinds.recorded(
            run.statuses(self._around), self._start, self._end
        )
        """The kinds of action that it holds, from the longest in force down."""
        self._scene_window = Window(self._around.start, window.end)  # a reset may follow at once
        scene = next(run.scenes(window), None)
        self.environment = tuple(environment_state(scene.value)) if scene else ()
        """The names of the numbers in `Frame.environment`."""
        self.success = scene_success(scene.value) if scene else None
        """None if the scene has no test. Once all frames have been read, that of the last."""

    def frames(self) -> Iterator[Frame]:
        """Yield the frames. Raises `BagError` if the episode turns out to be unusable."""
        run, around, self.uncommanded = self._run, self._around, 0
        states = Track(run.positions("joint_states", around))
        commands = Track(run.positions("joint_commands", around))
        statuses = Track(run.statuses(around))
        cameras = {camera: Track(self._whole_images(camera)) for camera in self._cameras}
        first, second = tee(self._scenes())
        objects = Track(Sample(each.stamp, _numbers(each.value)) for each in first)
        scenes = Track(second)
        for index in range(self.length):
            stamp, following = (
                self._start + round(i * 1e9 / self._fps) for i in (index, index + 1)
            )
            state, sensed = states.between(stamp), states.latest(stamp)
            if state is None:
                raise BagError("no joint_states give every joint's position")
            action, command = commands.between(stamp), commands.latest(stamp)
            since = (sensed.stamp if sensed else stamp) - COMMANDED_WITHIN
            if action is None or command is None or command.stamp < since:
                action, self.uncommanded = state, self.uncommanded + 1
            status = statuses.latest(stamp)
            pictures = {name: track.nearest(stamp) for name, track in cameras.items()}
            if blind := [name for name, picture in pictures.items() if picture is None]:
                raise EmptyEpisode(f"no image from the {blind[0]} camera is whole")
            if scene := scenes.nearest(following):
                self.success = scene_success(scene.value)
            yield Frame(
                self.units.to_lerobot(action),
                self.units.to_lerobot(state),
                bool(status and status.value.owner),
                [picture.value for picture in pictures.values() if picture],
                _with_unit_quaternions(objects.between(stamp)),
                bool(self.success),
            )

    def _scenes(self) -> Iterator[Sample[tuple[Box, ...]]]:
        scenes = self._run.scenes(self._scene_window)
        return (s for s in scenes if tuple(environment_state(s.value)) == self.environment)

    def _whole_images(self, camera: str) -> Iterator[Sample[Image.Image]]:
        self.broken_images[camera] = 0
        for sample in self._run.images(camera, self._around):
            if sample.stamp < self._start - 3 * GAP * 1e9:
                continue
            if (picture := images.decoded(sample.value)) is not None:
                yield Sample(sample.stamp, picture)
            elif self._start <= sample.stamp <= self._end:
                self.broken_images[camera] += 1

    def _capture(self, stream: str, topic: str, group: frozenset[str] | None = None) -> Capture:
        stamps = np.fromiter(self._run.stamps(topic, self._around, group), np.int64) - self._start
        times = stamps[(stamps >= 0) & (stamps <= self._end - self._start)] / 1e9
        if not len(times):
            raise EmptyEpisode(f"it has nothing from the {stream}")
        limit = max(GAP, min(3 * self.duration / len(times), 1.0))
        edges = np.concatenate(([0.0], times, [self.duration]))
        silences = np.column_stack((edges[:-1], np.diff(edges)))
        gaps = [Gap(*row) for row in silences[silences[:, 1] > limit].round(3).tolist()]
        return Capture(stream, round(len(times) / self.duration, 1), gaps)


def _numbers(scene: Sequence[Box]) -> Array:
    return np.array(list(environment_state(scene).values()))


def _with_unit_quaternions(numbers: Array | None) -> list[float]:
    """Interpolation shortens them."""
    if numbers is None:
        return []
    poses = numbers.reshape(-1, 7).copy()
    poses[:, 3:] /= np.maximum(np.linalg.norm(poses[:, 3:], axis=1, keepdims=True), 1e-9)
    return list(poses.ravel().tolist())
