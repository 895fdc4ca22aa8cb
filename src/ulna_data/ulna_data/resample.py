"""An episode as frames at a fixed rate, taken by the stamps of what was really captured."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from ulna_client import Status
from ulna_data.bag.storage import ALWAYS, BagError, Window
from ulna_data.lerobot.dataset import Frame
from ulna_data.lerobot.units import Units
from ulna_data.run import CAMERA, Run
from ulna_data.track import Track

MARGIN = 1_500_000_000
"""ns read on either side of an episode. It holds a status, and the images in flight."""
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
    """Joints are interpolated, and each camera gives its nearest image.

    While no position is commanded, as when the arm is guided by hand, the action is the state.
    """

    def __init__(self, run: Run, window: Window, cameras: Sequence[str], fps: int) -> None:
        self._run, self._cameras, self._fps = run, cameras, fps
        self._around = Window(max(window.start - MARGIN, 0), min(window.end + MARGIN, ALWAYS.end))
        stamps = run.stamps("joint_states", window)
        self._start = next(stamps, 0)
        self._end = max(stamps, default=self._start)
        self.duration = (self._end - self._start) / 1e9
        self.length = int(self.duration * fps) + 1
        self.uncommanded = 0
        """Frames whose action is the state. It is known once all have been read."""
        if self.length < 2:
            raise EmptyEpisode("it has less than two frames of joint_states")
        topics = {"joint_states": "joint_states"} | {f"{c} camera": c + CAMERA for c in cameras}
        self.captures = [self._capture(stream, topic) for stream, topic in topics.items()]
        nearest = Track(run.statuses(self._around)).nearest(self._start)
        status = nearest.value if nearest else Status(values={})
        self.units = Units.in_force(run.names, run.robot, status.details)
        self.simulated = status.simulated if "simulated" in status.values else None
        self.was_reset = len({each.value.resets for each in run.statuses(window)}) > 1

    def frames(self) -> Iterator[Frame]:
        run, around, self.uncommanded = self._run, self._around, 0
        states = Track(run.positions("joint_states", around))
        commands = Track(run.positions("joint_commands", around))
        statuses = Track(run.statuses(around))
        cameras = [Track(run.images(camera, around)) for camera in self._cameras]
        for index in range(self.length):
            stamp = self._start + round(index * 1e9 / self._fps)
            state, sensed = states.between(stamp), states.latest(stamp)
            if state is None:
                raise BagError(f"{run.path}: no joint_states give every joint's position")
            action, command = commands.between(stamp), commands.latest(stamp)
            since = (sensed.stamp if sensed else stamp) - COMMANDED_WITHIN
            if action is None or command is None or command.stamp < since:
                action, self.uncommanded = state, self.uncommanded + 1
            status = statuses.latest(stamp)
            images = (camera.nearest(stamp) for camera in cameras)
            yield Frame(
                self.units.to_lerobot(action),
                self.units.to_lerobot(state),
                bool(status and status.value.owner),
                [image.value for image in images if image],
            )

    def _capture(self, stream: str, topic: str) -> Capture:
        def times() -> Iterable[float]:
            stamps = self._run.stamps(topic, self._around)
            return ((s - self._start) / 1e9 for s in stamps if self._start <= s <= self._end)

        count = sum(1 for _ in times())
        if not count:
            raise EmptyEpisode(f"it has nothing from the {stream}")
        limit = max(GAP, min(3 * self.duration / count, 1.0))
        gaps, previous = [], 0.0
        for time in chain(times(), [self.duration]):
            if time - previous > limit:
                gaps.append(Gap(round(previous, 3), round(time - previous, 3)))
            previous = time
        return Capture(stream, round(count / self.duration, 1), gaps)
