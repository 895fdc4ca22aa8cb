"""One real camera of a launch, with the outputs that a simulated one has."""

import time
from pathlib import Path

from ulna_core import ConfigError, load_robot
from ulna_core.cameras import load_camera
from ulna_core.component import Component, Host
from ulna_hardware.calibration.file import read_calibration

SILENCE = 5.0
"""Seconds without a picture after which a camera that reports no error is called silent."""


class UsbCamera(Component):
    """Passes on each frame of a device or a video file, and says when that is lost or back."""

    period = 0.0  # it waits for each frame

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        from ulna_hardware.cameras.reader import CameraReader  # a missing PyAV is told in one line

        robot = load_robot(host.setting("robot", "so101", "a robot's name or YAML file"))
        self._camera = camera = load_camera(robot, host.setting("camera", "wrist", "its name"))
        device = host.setting("device", str(camera.device or ""), "a device or a video file")
        if not device:
            raise ConfigError(f"the camera {camera.name} needs a `device`, such as /dev/video0")
        file = host.setting("arm_calibration", "", "an arm's, which may hold intrinsics")
        known = read_calibration(Path(file), robot).cameras.get(camera.name) if file else None
        recorded = known.camera_info() if known else None
        self._reader = CameraReader(Path(device).absolute(), camera, recorded)
        self._output = host.camera(camera.name, self._reader.intrinsics)
        self._problem, self._heard_at = "", time.monotonic()

    def start(self) -> str:
        """Return a note if the device gives another size than was asked for."""
        camera, (width, height) = self._camera, self._reader.size
        note = f"{camera.name} camera: the device gives {width}x{height} pictures"
        return "" if (width, height) == (camera.width, camera.height) else note

    def update(self) -> None:
        """Wait for a frame, and publish it with the time at which it was taken."""
        frame, now = self._reader.next(0.1), time.monotonic()
        if frame:
            self._heard_at = now
            self._output.publish(self.host.stamp() - round((now - frame.taken) * 1e9), frame.jpeg)
        problem = self._reader.problem or ("it is silent" if now - self._heard_at > SILENCE else "")
        if problem and not self._problem:
            self.host.say(f"{self._camera.name} camera lost: {problem}; waiting for it")
        elif self._problem and not problem:
            self.host.say(f"{self._camera.name} camera is back")
        self._problem = problem

    def close(self) -> None:
        """Release the device."""
        self._reader.close()
