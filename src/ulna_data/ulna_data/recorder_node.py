"""The `recorder` node: one robot's topics to a bag, and the episode services."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from std_msgs.msg import String

from ulna_core import ConfigError, UlnaError, load_robot
from ulna_core.errors import one_line
from ulna_core.ros import messages, qos
from ulna_core.ros.node import UlnaNode, run_node
from ulna_data import recording
from ulna_data.recorder import Recorder
from ulna_data.ros.parameters import ParameterReader
from ulna_data.ros.subscriptions import RawSubscriptions
from ulna_data.topics import RECORDED

TAKE_PERIOD, DISCOVER_PERIOD = 0.05, 0.5
PATIENCE = 5.0
"""Seconds for which `ready` waits for the state and settings of a robot that has been heard."""
PARKING_BEGINS_WITHIN = 2.0
"""Seconds for which a powered arm is given to start parking, once the recorder is told to end."""


class RecorderNode(UlnaNode):
    def __init__(self) -> None:
        super().__init__("recorder")
        self._claim = self.claim_role("recorder")
        if self._claim is None:
            raise ConfigError(f"a recorder is already running in {self.get_namespace()}")
        folder = self.setting("folder", "", "where to record; it must be new or empty")
        if not folder:
            raise ConfigError("the recorder needs the parameter `folder`")
        session = self.setting("session", "", "a recording of the same session is carried on")
        resume = self.setting("resume", False, "add to an earlier recording")
        more = self.setting("topics", "", "further topics, comma-separated; * matches any text")
        self._launch = self.options("launch")
        self._recorder = recorder = Recorder(Path(folder), session, self._say, resume=resume)
        last_task = recorder.episodes[-1].task if recorder.episodes else ""
        task = self.setting("task", last_task, "what the episodes show", self._set_task)
        recorder.task = (last_task or task) if recorder.restarted else (task or last_task)

        self._subscriptions = RawSubscriptions(
            self, [*RECORDED, *filter(None, map(str.strip, more.split(",")))]
        )
        self._reader = ParameterReader(self, "controller_manager", self._store_settings)
        self._calibration = ""
        self._heard_at: float | None = None
        self._robot_status: dict[str, str] = {}
        self._listening = False
        if recorder.restarted or not (recorder.folder / recording.ROBOT).is_file():
            self._listen()
        else:  # nothing is added to an earlier recording until the robot is known to be the same
            self.create_subscription(String, "robot_summary", self._on_summary, qos.LATCHED)
        self._status = self.create_publisher(DiagnosticStatus, "episode/status", qos.LATCHED)
        self._values: dict[str, str] = {}
        for name in ("start", "keep", "discard"):
            self.trigger(f"episode/{name}", partial(self._serve, getattr(recorder, name)))

    def run(self) -> None:
        started, discover_at, announced, waiting = time.monotonic(), 0.0, False, False
        while self.running:
            now = time.monotonic()
            if self._listening and now >= discover_at:
                discover_at = now + (DISCOVER_PERIOD if announced else 2 * TAKE_PERIOD)
                self._subscriptions.discover()
                self._reader.ask()
            self._recorder.write(self._subscriptions.take())
            self._publish_status()
            if not announced and self._at_work(now):
                announced = True
                self.announce_ready(f"recording to {self._recorder.folder}")
            if self._heard_at is None and not waiting and now - started > 2 * PATIENCE:
                waiting = True
                self._say(f"waiting for a robot in the namespace {self.get_namespace()}")
            self.spin_until(now + TAKE_PERIOD)
        if self._launch:  # `ulna record` has none, and its robot goes on
            self._record_parking()

    def close(self) -> None:
        self._recorder.write(self._subscriptions.take())
        outcome, folder = self._recorder.close(), self._recorder.folder
        print(outcome if self._listening else f"nothing was added to {folder}", flush=True)

    def _record_parking(self) -> None:
        """A launcher that is killed cannot stop the manager first, so both end at once."""
        deadline = time.monotonic() + PARKING_BEGINS_WITHIN
        while self._recorder.hears_state:
            status, now = self._robot_status, time.monotonic()
            may_park = (status.get("simulated"), status.get("state")) == ("false", "active")
            if not may_park or (now > deadline and status["source"] != "park"):
                return
            self.spin_until(now + TAKE_PERIOD)
            self._recorder.write(self._subscriptions.take())

    def _at_work(self, now: float) -> bool:
        if self._recorder.hears_state and self._reader.done:
            return True
        return self._heard_at is not None and now - self._heard_at > PATIENCE

    def _serve(self, action: Callable[[], str]) -> str:
        self._recorder.write(self._subscriptions.take())
        try:
            return action()
        finally:
            self._publish_status()

    def _set_task(self, task: str) -> None:
        self._recorder.set_task(task)

    def _publish_status(self) -> None:
        values = self._recorder.status()
        if values != self._values:
            self._values = values
            level = DiagnosticStatus.ERROR if values["error"] else DiagnosticStatus.OK
            name, text = f"{self.frame_prefix}recorder", values["error"] or values["state"]
            self._status.publish(messages.diagnostic(level, name, text, values))

    def _on_summary(self, message: String) -> None:
        summary = json.loads(message.data)
        recording.require_same_robot(self._recorder.folder, summary["name"], summary["joint_names"])
        if not self._listening:
            self._listen()

    def _listen(self) -> None:
        self._listening = True
        self.create_subscription(DiagnosticStatus, "status", self._on_robot_status, qos.LATCHED)

    def _on_robot_status(self, status: DiagnosticStatus) -> None:
        self._heard_at = self._heard_at or time.monotonic()
        self._robot_status = messages.diagnostic_values(status)
        path = self._robot_status.get("calibration", "")
        if path and path != self._calibration:
            self._calibration = path
            self._store("the calibration", recording.store_calibration, lambda: Path(path))

    def _store_settings(self, parameters: dict[str, Any]) -> None:
        settings = {"launch": self._launch, "controller_manager": parameters}
        self._store("the settings", recording.store_settings, lambda: settings)
        self._store("the robot", recording.store_robot, lambda: load_robot(parameters["robot"]))

    def _store(self, what: str, store: Callable[[Path, Any], None], get: Callable[[], Any]) -> None:
        """The robot may run on another machine, whose files are out of reach."""
        try:
            store(self._recorder.folder, get())
        except (OSError, KeyError, UlnaError) as error:
            self._say(f"{what} could not be stored beside the bag: {one_line(error)}")

    def _say(self, text: str) -> None:
        print(f"{self.frame_prefix}recorder: {text}", file=sys.stderr, flush=True)


def main() -> None:
    run_node(RecorderNode)


if __name__ == "__main__":
    main()
