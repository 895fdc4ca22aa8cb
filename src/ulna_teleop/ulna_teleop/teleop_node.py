"""The `teleop` node. One thread: asyncio waits on the sockets, and ROS is polled in between.

So a pose becomes a command in the callback that receives it, with no queue or lock on the way.
"""

import asyncio
import time
from functools import partial
from typing import Any

from rclpy.parameter import Parameter

from ulna_core import CommandRefused, ConfigError, load_robot
from ulna_core.files import write_atomically
from ulna_core.ros.node import UlnaNode, run_node
from ulna_gateway.access import Access
from ulna_teleop.adb import AdbReverse
from ulna_teleop.arbiter import OperatorArbiter
from ulna_teleop.arm import Arm
from ulna_teleop.banner import startup_banner, usb_link
from ulna_teleop.profile import Profile
from ulna_teleop.ros.camera_topics import CameraTopics
from ulna_teleop.ros.operator_topics import OperatorTopics
from ulna_teleop.ros.robot_port import RobotPort
from ulna_teleop.server import TeleopServer
from ulna_teleop.session import TeleopSession
from ulna_teleop.settings import CONTROLS
from ulna_teleop.video import Video

POLL, VIDEO_POLL, SAVE_EVERY = 0.025, 0.008, 0.5


class TeleopNode(UlnaNode):
    def __init__(self) -> None:
        super().__init__("teleop")
        robot = load_robot(self.setting("robot", "so101", "a robot's name or YAML file"))
        own = self.get_namespace()
        arms = self.setting("arms", own, "namespaces: one, or the left hand's and the right's")
        namespaces = [name.strip(" /") for name in arms.split(",")]
        if len(namespaces) > 2:
            raise ConfigError(f"two hands can drive one arm or two, not {arms}")
        self._port = self.setting("port", 8443, "for the page and its sockets; 0: any free one")
        self._access = Access(
            self.setting("host", "127.0.0.1", "the address to listen on"),
            self.setting("public_url", "", "the https:// address of a tunnel to this port"),
            self.setting("certificate", "", "your own certificate, as a PEM file"),
            self.setting("key", "", "its key, as a PEM file"),
        )
        self._use_adb = self.setting("adb", True, "set up headsets on USB")
        self._profile = profile = Profile(robot)
        for name, control in CONTROLS.items():
            saved = getattr(profile.settings, name)
            text = ", ".join(filter(None, (control.label, control.unit)))
            given = self.setting(name, saved, text, partial(profile.choose, name))
            profile.settings = profile.settings.changed(name, given)
        self._ports = [RobotPort(self, robot, namespace) for namespace in namespaces]
        self._topics = OperatorTopics(self)
        self._cameras = CameraTopics(self, [port.prefix for port in self._ports])
        session = TeleopSession([Arm(robot, port) for port in self._ports], profile)
        self._arbiter = OperatorArbiter(session, self._set, self._topics.publish_frame)
        self._video = Video(self._cameras.find)

    def run(self) -> None:
        asyncio.run(self._run())

    async def _run(self) -> None:
        server = TeleopServer(self._access, self._arbiter, self._video)
        async with await server.listen(self._port) as listening, asyncio.TaskGroup() as tasks:
            port = next(iter(listening.sockets)).getsockname()[1]
            link = usb_link(self._access, port)
            cable = AdbReverse(port, link, self.get_logger().info)
            watcher = tasks.create_task(cable.watch()) if link and self._use_adb else None
            tasks.create_task(self._announce(startup_banner(self._access, port, cable.possible)))
            tasks.create_task(self._relay_cameras())
            tasks.create_task(self._save_changes())
            while self.running:
                self.spin_once(0.0)
                self._arbiter.tick(time.monotonic())
                self._topics.publish_status(self._arbiter.diagnostics())
                server.tell_status()
                await asyncio.sleep(POLL)
            self._arbiter.session.interrupt("the node is stopping")
            if watcher:
                watcher.cancel()

    async def _announce(self, note: str) -> None:
        while self.running and not all(port.connected for port in self._ports):
            await asyncio.sleep(POLL)
        self.announce_ready(note)

    async def _relay_cameras(self) -> None:
        while self.running:
            self._video.tick(time.monotonic())
            if self._video.watched:
                self._cameras.deliver()
            else:
                self._cameras.release()
            await asyncio.sleep(VIDEO_POLL if self._video.watched else 0.1)

    async def _save_changes(self) -> None:
        """In a thread, because a slow disk must not hold the arm."""
        profile = self._profile
        while self.running or profile.unsaved:
            await asyncio.sleep(SAVE_EVERY if self.running else 0)
            if profile.unsaved:
                profile.unsaved = False
                try:
                    await asyncio.to_thread(write_atomically, profile.path, profile.text())
                except ConfigError as error:
                    self.get_logger().warning(f"the settings are not saved: {error}")
                    self._arbiter.session.notify(f"The settings are not saved: {error}")

    def _set(self, name: str, value: Any) -> None:
        self._profile.settings.changed(name, value)  # the page may set nothing but these
        result = self.set_parameters([Parameter(name, value=value)])[0]
        if not result.successful:
            raise CommandRefused(result.reason)


def main() -> None:
    run_node(TeleopNode)


if __name__ == "__main__":
    main()
