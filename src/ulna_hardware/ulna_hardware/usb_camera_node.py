"""The `usb_camera` node: one real camera, on the topics that a simulated one has."""

import time
from pathlib import Path

from ulna_core import ConfigError, load_robot
from ulna_core.cameras import load_camera
from ulna_core.ros import messages
from ulna_core.ros.camera_topics import CameraTopics
from ulna_core.ros.node import UlnaNode, run_node
from ulna_hardware.calibration.file import read_calibration

SILENCE = 5.0
"""Seconds without a picture after which a camera that reports no error is called silent."""


class UsbCameraNode(UlnaNode):
    def __init__(self) -> None:
        super().__init__("usb_camera")
        from ulna_hardware.cameras.reader import (
            CameraReader,  # here, a missing PyAV is told in one line
        )

        robot = load_robot(self.setting("robot", "so101", "a robot's name or YAML file"))
        self._camera = camera = load_camera(robot, self.setting("camera", "wrist", "its name"))
        device = self.setting("device", str(camera.device or ""), "a device or a video file")
        if not device:
            raise ConfigError(f"the camera {camera.name} needs a `device`, such as /dev/video0")
        file = self.setting(
            "arm_calibration", "", "an arm's calibration, which may hold intrinsics"
        )
        known = read_calibration(Path(file), robot).cameras.get(camera.name) if file else None
        self._feed = CameraReader(
            Path(device).absolute(), camera, known.camera_info() if known else None
        )
        self._topics = CameraTopics(self, camera.name, self._feed.intrinsics)

    def run(self) -> None:
        camera, feed, log = self._camera, self._feed, self.get_logger()
        other_size = feed.size != (camera.width, camera.height)
        note = f"{camera.name} camera: the device gives {feed.size[0]}x{feed.size[1]} pictures"
        self.announce_ready(note if other_size else "")
        told, heard_at = "", time.monotonic()
        while self.running:
            self.spin_once(0)
            frame, now = feed.next(0.1), time.monotonic()
            if frame:
                age, heard_at = round((now - frame.taken) * 1e9), now
                stamp = messages.stamp(self.get_clock().now().nanoseconds - age)
                self._topics.publish(stamp, frame.jpeg)
            problem = feed.problem or ("it is silent" if now - heard_at > SILENCE else "")
            if problem and not told:
                log.warning(f"{camera.name} camera lost: {problem}; waiting for it")
            elif told and not problem:
                log.info(f"{camera.name} camera is back")
            told = problem

    def close(self) -> None:
        self._feed.close()


def main() -> None:
    run_node(UsbCameraNode)


if __name__ == "__main__":
    main()
