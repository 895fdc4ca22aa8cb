"""Running a `Runtime` for direct ports: in a thread on wall time, or stepped by its caller."""

import math
import queue
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace

from ulna_client import Answer, Command
from ulna_client.port import STATE_SILENCE, answered, no_state
from ulna_control.runtime import Runtime
from ulna_core.answers import TARGETS, topic_of
from ulna_core.direct import SharedRobot
from ulna_core.pacer import MAX_BACKLOG
from ulna_core.scene import SceneBox
from ulna_core.simulation import SCENE_PERIOD, as_boxes

ENDED = Answer("refused", "the robot has been shut down")


class DirectLoop(ABC):
    """Publishes a runtime's robots to the other threads of the process."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.robots: list[SharedRobot] = []
        """One for each of the runtime's managers. The host adds them before the first cycle."""
        self.emulated_scene: Callable[[], Sequence[SceneBox]] | None = None
        self._scene_at, self._state_at = -math.inf, runtime.clock.now()

    @abstractmethod
    def stamp(self) -> int:
        """Return the present in ns, on the clock that stamps states."""

    @abstractmethod
    def submit(self, command: Command) -> Future[Answer]:
        """Have a command carried out. Any thread may call it."""

    def execute(self, command: Command) -> Answer:
        """Carry out a command on the loop's own thread, and publish the status that it leaves."""
        answer, robot = self.runtime.execute(command), self.robots[command.robot]
        if command.op in TARGETS:
            robot.log("command_results", (topic_of(command), answer))
        self.publish_status(command.robot)
        return answer

    def publish(self) -> None:
        """Publish each robot's status and state and, when it is due, the scene."""
        now = self.runtime.clock.now()
        for index, robot in enumerate(self.robots):
            self.publish_status(index)
            if state := self.runtime.state(robot.stamp(), index):
                self._state_at = now
                robot.publish(state)
            elif now - self._state_at > STATE_SILENCE:
                robot.view.state, robot.view.problem = None, no_state(self.runtime.status(index))
            robot.cameras.answer_requests()
        due = self._scene_at + SCENE_PERIOD
        if self._scene_wanted() and now >= due - 1e-3:
            self.publish_scene()
            if now - due < SCENE_PERIOD / 2:  # keep the beat, which the states' need not divide
                self._scene_at = due

    def publish_status(self, index: int) -> None:
        """Publish a robot's status, if it is new."""
        robot, status = self.robots[index], self.runtime.status(index)
        if status is not robot.view.status:
            robot.view.status = status
            if state := robot.view.state:
                robot.view.state = replace(state, status=status)
            robot.log("status", status, latched=True)
            robot.notify()

    def publish_scene(self) -> None:
        """Publish the scene, with the stamp of the newest state."""
        self._scene_at, emulated = self.runtime.clock.now(), self.emulated_scene
        for index, robot in enumerate(self.robots if emulated or self.runtime.simulation else ()):
            view = robot.view
            scene = as_boxes(emulated()) if emulated else self.runtime.scene(index)
            view.scene, view.scene_stamp = scene, view.state.stamp if view.state else 0
            if scene:
                robot.log("sim/scene_state", scene)

    def _scene_wanted(self) -> bool:
        return True


class RealTimeLoop(DirectLoop):
    """Other threads only ever put commands in its queue, so none can hold it up."""

    def __init__(self, runtime: Runtime, *, simulated_time: bool = False) -> None:
        super().__init__(runtime)
        self._simulation = runtime.simulation if simulated_time else None
        self._calls: queue.SimpleQueue[tuple[Callable[[], Answer], Future[Answer]]]
        self._calls = queue.SimpleQueue()
        self._called, self._ended = threading.Event(), False

    def stamp(self) -> int:
        """Return Unix time, or simulated time, in ns."""
        return self._simulation.elapsed if self._simulation else time.time_ns()

    def submit(self, command: Command) -> Future[Answer]:
        """Queue a command for the loop."""
        issued = command.issued or time.monotonic()
        return self.call(lambda: self.execute(replace(command, issued=issued)))

    def call(self, function: Callable[[], Answer]) -> Future[Answer]:
        """Have `function` called between two cycles."""
        future: Future[Answer] = Future()
        future.set_running_or_notify_cancel()
        self._calls.put((function, future))
        self._called.set()
        if self._ended:
            self._take_calls()
        return future

    def run(self, running: Callable[[], bool]) -> None:
        """Cycle for as long as `running()`, and then until a real robot is parked."""
        try:
            while running():
                self._cycle()
        finally:
            try:
                self.runtime.shut_down()
                while self.runtime.parking:
                    self._cycle()
                self.publish()
            finally:
                self._ended = True
                self._take_calls()

    def _cycle(self) -> None:
        runtime = self.runtime
        self._take_calls()
        if runtime.cycle():
            self.publish()
        if runtime.simulation and self._called.wait(runtime.deadline - runtime.clock.now()):
            self._called.clear()
            self._take_calls()
            runtime.catch_up()
        runtime.clock.sleep(runtime.deadline - runtime.clock.now())

    def _take_calls(self) -> None:
        for _ in range(self._calls.qsize()):
            try:
                function, future = self._calls.get_nowait()
            except queue.Empty:
                return
            try:
                future.set_result(ENDED if self._ended else function())
            except Exception as error:
                future.set_result(Answer("unknown", f"the control loop failed: {error!r}"))
                raise


class SteppedLoop(DirectLoop):
    """Time passes only in `advance`."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self.lock = threading.RLock()
        self.after_state: list[Callable[[], None]] = []
        self._stamp, self._stamp_lock = 0, threading.Lock()
        runtime.cycle()

    def stamp(self) -> int:
        """Return simulated time in ns. Each call gives a later one, so that events keep order."""
        with self._stamp_lock:
            self._stamp = max(self._stamp + 1, self._elapsed())
            return self._stamp

    def submit(self, command: Command) -> Future[Answer]:
        """Carry out a command at once."""
        with self.lock:
            if command.issued is not None:  # which is on wall time
                command = replace(command, issued=None)
            answer = self.execute(command)
            if command.op not in TARGETS:  # the next `state()` must show what it did
                self.refresh()
        return answered(answer)

    def refresh(self) -> None:
        """Publish the present, without advancing."""
        with self.lock:
            self._scene_at = -math.inf
            self.publish()

    def advance(self, seconds: float) -> None:
        """Simulate `seconds`, and publish a state at the end; and every period, if any is read."""
        runtime = self.runtime
        read = self.after_state or any(robot.readers for robot in self.robots)
        period = runtime.period if read else MAX_BACKLOG
        for left in range(math.ceil(seconds / period - 1e-9), 0, -1):
            with self.lock:
                span = period if left > 1 else seconds
                runtime.clock.sleep(span)
                seconds -= span
                runtime.cycle()
                self.publish()

    def publish(self) -> None:
        """Publish as any loop does, and then call each of `after_state`."""
        super().publish()
        for callback in self.after_state:
            callback()

    def _elapsed(self) -> int:
        assert self.runtime.simulation is not None
        return self.runtime.simulation.elapsed

    def _scene_wanted(self) -> bool:
        """Sampling it costs a third of the simulation, so a script's is sampled when it asks."""
        return any(robot.readers for robot in self.robots)
