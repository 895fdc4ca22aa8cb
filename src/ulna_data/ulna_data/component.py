"""The recorder of a launch: one robot's messages to a bag, and the episode commands."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from ulna_client import Command, Episode, Lifecycle, Phase
from ulna_core import ConfigError, UlnaError, load_robot
from ulna_core.component import Component, Host, diagnostic
from ulna_core.errors import one_line
from ulna_data import recording
from ulna_data.bag.storage import Loss, Message, Topic
from ulna_data.recorder import Recorder
from ulna_data.topics import RECORDED
from ulna_data.transforms import TransformMessages

PATIENCE = 5.0
"""Seconds for which `ready` waits for the state and settings of a robot that has been heard."""
PARKING_BEGINS_WITHIN = 2.0
"""Seconds for which a powered arm is given to start parking, once the recorder is told to end."""
STEPPED_BATCH = 0.25
"""Simulated seconds. Writing each state by itself costs far more than writing many at once."""


class MessageSource(Protocol):
    """One robot's messages as CDR: taken from ROS topics, or made from direct calls."""

    manager_parameters: Mapping[str, Any] | None
    """None until they are known."""

    def open(self, folder: Path, patterns: Sequence[str]) -> None:
        """Prepare to add to the recording in `folder` the topics that match `patterns`."""

    def now(self) -> int:
        """Return the present in ns, on the clock of `Message.received`."""

    def take(self) -> list[tuple[Topic, Message]]:
        """Return the messages since the last call, in the order of their arrival."""

    def losses(self) -> list[Loss]:
        """Return, once, what `take` has found to be missing."""


class RecorderComponent(Component):
    """Writes the bag, stores the robot and its settings beside it, and keeps the episodes."""

    period = 0.05

    def __init__(self, host: Host, source: MessageSource) -> None:
        super().__init__(host)
        folder = host.setting("folder", "", "where to record; it must be new or empty")
        if not folder:
            raise ConfigError("the recorder needs the parameter `folder`")
        session = host.setting("session", "", "a recording of the same session is carried on")
        resume = host.setting("resume", False, "add to an earlier recording")
        more = host.setting("topics", "", "further topics, comma-separated; * matches any text")
        self._launch, self._source = host.options("launch"), source
        patterns = [*RECORDED, *filter(None, map(str.strip, more.split(",")))]
        source.open(Path(folder), patterns)
        self._makes_transforms = "/tf" not in patterns
        self._transforms: TransformMessages | None = None
        self._recorder = recorder = Recorder(
            Path(folder), session, self._say, resume=resume, clock=source.now
        )
        last_task = recorder.episodes[-1].task if recorder.episodes else ""
        task = host.setting("task", last_task, "what the episodes show", recorder.set_task)
        recorder.task = (last_task or task) if recorder.restarted else (task or last_task)

        self._port = host.port(host.namespace)
        # Nothing is added to an earlier recording until the robot is known to be the same.
        self._listening = recorder.restarted or not (recorder.folder / recording.ROBOT).is_file()
        self._calibration, self._stored_settings = "", False
        self._beginnings = recorder.beginnings
        kind = "diagnostic_msgs/msg/DiagnosticStatus"
        self._status = host.output("episode/status", kind, latched=True)
        self._episode: Episode | None = None
        self._updated_at = -math.inf
        for name in ("start", "keep", "discard", "undo"):
            host.serve(f"{name}_episode", partial(self._serve, getattr(recorder, name)))

    def run(self) -> None:
        """Record until the host ends it, and say `ready` once the robot's state is coming."""
        started, heard_at, announced, waiting = time.monotonic(), None, False, False
        while self.host.running:
            now = time.monotonic()
            self._catch_up()
            heard_at = heard_at or (now if self._port.view.status else None)
            at_work = self._recorder.hears_state and self._stored_settings
            if not announced and (at_work or (heard_at and now - heard_at > PATIENCE)):
                announced = True
                self.host.announce_ready(f"recording to {self._recorder.folder}")
            if heard_at is None and not waiting and now - started > 2 * PATIENCE:
                waiting = True
                self._say(f"waiting for a robot in the namespace /{self.host.namespace}")
            self.host.spin_until(now + self.period)
        if self._launch:  # `ulna record` has none, and its robot goes on
            self._record_parking()

    def update(self) -> None:
        """Write what has come, once in each `STEPPED_BATCH`. A stepped launch calls this."""
        if (now := self.host.clock.now()) - self._updated_at >= STEPPED_BATCH:
            self._updated_at = now
            self._catch_up()

    def _catch_up(self) -> None:
        """Write what has come, and store what has become known of the robot."""
        self._port.poll()
        robot = self._port.view.description
        if robot and not self._listening:
            recording.require_same_robot(self._recorder.folder, robot.name, robot.joint_names)
            self._listening = True
        if self._listening:
            self._write()
            self._store_what_is_new()
        self._publish_status()

    def close(self) -> None:
        """Seal the recording, and say what it holds."""
        if self._listening:
            self._write()
        outcome, folder = self._recorder.close(), self._recorder.folder
        self._port.view.episode = None
        print(outcome if self._listening else f"nothing was added to {folder}", flush=True)

    def _write(self) -> None:
        robot, known = self._port.view.description, self._transforms
        if robot and self._makes_transforms and not (known and known.robot.urdf == robot.urdf):
            self._transforms = TransformMessages(robot, self.host.frame_prefix)
        now, batch = self._source.now(), self._source.take()
        for loss in self._source.losses():
            self._recorder.lose(loss)
        self._recorder.write(self._transforms.added_to(batch) if self._transforms else batch, now)

    def _record_parking(self) -> None:
        """A launcher that is killed cannot stop the manager first, so both end at once."""
        deadline = time.monotonic() + PARKING_BEGINS_WITHIN
        while self._recorder.hears_state and (status := self._port.view.status):
            now, parking = time.monotonic(), status.lifecycle is Lifecycle.PARKING
            may_park = not status.simulated and status.phase is Phase.ACTIVE
            if not may_park or (now > deadline and not parking):
                return
            self.host.spin_until(now + self.period)
            self._catch_up()

    def _serve(self, action: Callable[[], str], command: Command) -> str:
        if command.task is not None:
            self.host.change_setting("task", command.task)
        self._catch_up()
        try:
            return action()
        finally:
            self._publish_status()

    def _publish_status(self) -> None:
        episode = self._recorder.current()
        if episode != self._episode:
            # Within one process, all ports share their view.
            self._episode = self._port.view.episode = episode
            values, name = self._recorder.status(), f"{self.host.frame_prefix}recorder"
            text = episode.error or values["state"]
            self._status.publish(diagnostic("error" if episode.error else "ok", name, text, values))

    def _store_what_is_new(self) -> None:
        if self._recorder.error:
            return
        if self._beginnings != self._recorder.beginnings:
            self._beginnings = self._recorder.beginnings
            self._calibration, self._stored_settings = "", False
        status, parameters = self._port.view.status, self._source.manager_parameters
        path = status.details.get("calibration", "") if status else ""
        if path and path != self._calibration:
            self._calibration = path
            self._store("the calibration", recording.store_calibration, lambda: Path(path))
        if parameters is not None and not self._stored_settings:
            self._stored_settings = True
            settings = {"launch": self._launch, "controller_manager": dict(parameters)}
            self._store("the settings", recording.store_settings, lambda: settings)
            self._store("the robot", recording.store_robot, lambda: load_robot(parameters["robot"]))

    def _store(self, what: str, store: Callable[[Path, Any], None], get: Callable[[], Any]) -> None:
        """The robot may run on another machine, whose files are out of reach."""
        try:
            store(self._recorder.folder, get())
        except (OSError, KeyError, UlnaError) as error:
            self._say(f"{what} could not be stored beside the bag: {one_line(error)}")

    def _say(self, text: str) -> None:
        self.host.say(f"recorder: {text}")
