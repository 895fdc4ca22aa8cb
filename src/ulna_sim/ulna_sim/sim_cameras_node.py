"""The `sim_cameras` node: renders what `joint_states` and `sim/scene_state` describe."""

import time
from contextlib import suppress

from sensor_msgs.msg import JointState
from visualization_msgs.msg import MarkerArray

from ulna_core import CommandRefused, load_robot
from ulna_core.cameras import Intrinsics, camera_names, load_camera
from ulna_core.ros import messages, qos
from ulna_core.ros.camera_topics import CameraTopics
from ulna_core.ros.inbox import Inbox
from ulna_core.ros.node import UlnaNode, run_node
from ulna_sim.cameras import gl
from ulna_sim.cameras.snapshots import RateLimiter, SnapshotSynchronizer

POLL = 0.004


class SimCamerasNode(UlnaNode):
    def __init__(self) -> None:
        super().__init__("sim_cameras")
        self._robot = robot = load_robot(self.setting("robot", "so101", "a name or YAML file"))
        names = self.setting("cameras", ",".join(camera_names(robot)), "names, comma-separated")
        self._cameras = [load_camera(robot, name) for name in names.split(",")]
        self._moments, self._inbox = SnapshotSynchronizer(), Inbox(self)

    def run(self) -> None:
        if gl.choose_backend() is None:
            self.announce_ready(f"cameras: off, because no OpenGL library works; {gl.HINT}")
            super().run()
            return
        from ulna_sim.cameras.renderer import CameraRenderer  # MuJoCo reads MUJOCO_GL on import

        renderer = CameraRenderer(self._robot, self._cameras)
        feeds = [
            (
                camera,
                RateLimiter(camera.rate),
                CameraTopics(self, camera.name, Intrinsics.pinhole(camera)),
            )
            for camera in self._cameras
        ]
        self._inbox.subscribe(JointState, "joint_states", self._on_state, qos.STATE)
        self._inbox.subscribe(MarkerArray, "sim/scene_state", self._on_scene, qos.LATCHED)
        self.announce_ready()
        try:
            while self.running:
                self.spin_once(POLL)
                self._inbox.deliver()
                moment, now = self._moments.take(), time.monotonic()
                for camera, shutter, topics in feeds:
                    if moment and topics.watched and shutter.opens(now):
                        renderer.arrange(moment.position, moment.boxes)
                        topics.publish(messages.stamp(moment.stamp), renderer.jpeg(camera))
        finally:
            renderer.close()

    def _on_state(self, message: JointState) -> None:
        with suppress(CommandRefused):  # another publisher's joints
            position = self._robot.match_all(message.name, message.position)
            self._moments.add_state(messages.nanoseconds(message.header.stamp), position)

    def _on_scene(self, message: MarkerArray) -> None:
        stamps = (messages.nanoseconds(marker.header.stamp) for marker in message.markers)
        self._moments.add_scene(max(stamps, default=0), messages.scene_boxes(message))


def main() -> None:
    run_node(SimCamerasNode)


if __name__ == "__main__":
    main()
