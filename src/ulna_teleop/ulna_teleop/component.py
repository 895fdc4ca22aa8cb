"""Teleoperation in a launch. One thread: asyncio waits on the sockets, and polls in between.

So a pose becomes a command in the callback that receives it, with no queue or lock on the way.
"""

import asyncio
import time
from functools import partial
from typing import Any

from ulna_client import Image
from ulna_core import ConfigError, load_robot
from ulna_core.component import Component, Host
from ulna_core.files import write_atomically
from ulna_gateway.access import Access
from ulna_teleop.adb import AdbReverse
from ulna_teleop.arbiter import OperatorArbiter
from ulna_teleop.arm import Arm
from ulna_teleop.banner import startup_banner, usb_link
from ulna_teleop.outputs import OperatorOutputs
from ulna_teleop.profile import Profile
from ulna_teleop.protocol import CALLS
from ulna_teleop.server import TeleopServer
from ulna_teleop.session import TeleopSession
from ulna_teleop.settings import CONTROLS
from ulna_teleop.video import Video
from ulna_teleop.views import camera_label

POLL, VIDEO_POLL, SAVE_EVERY = 0.025, 0.008, 0.5
STALE_IMAGE = 2.0
"""s. An older image is left over from the last page that watched."""


class Teleop(Component):
    """Serves the page, and drives one arm or two from it."""

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        robot = load_robot(host.setting("robot", "so101", "a robot's name or YAML file"))
        own = f"/{host.namespace}"
        arms = host.setting("arms", own, "namespaces: one, or the left hand's and the right's")
        namespaces = [name.strip(" /") for name in arms.split(",")]
        if len(namespaces) > 2:
            raise ConfigError(f"two hands can drive one arm or two, not {arms}")
        self._listen_on = host.setting("port", 8443, "for the page and its sockets; 0: any")
        self._access = Access.of(host)
        self._use_adb = host.setting("adb", True, "set up headsets on USB")
        self._profile = profile = Profile(robot)
        for name, control in CONTROLS.items():
            saved = getattr(profile.settings, name)
            text = ", ".join(filter(None, (control.label, control.unit)))
            given = host.setting(name, saved, text, partial(profile.choose, name))
            profile.settings = profile.settings.changed(name, given)

        ops = ("override", *CALLS)
        self._ports = [host.port(name, ops, ["joints", "cameras"]) for name in namespaces]
        self._outputs = OperatorOutputs(host)
        session = TeleopSession([Arm(robot, port) for port in self._ports], profile)
        self._arbiter = OperatorArbiter(session, self._set, self._outputs.publish_frame)
        self._video = Video()

    def run(self) -> None:
        """Serve until the host ends it."""
        asyncio.run(self._run())

    async def _run(self) -> None:
        server = TeleopServer(self._access, self._arbiter, self._video)
        async with await server.listen(self._listen_on) as listening, asyncio.TaskGroup() as tasks:
            port = next(iter(listening.sockets)).getsockname()[1]
            link = usb_link(self._access, port)
            adb = AdbReverse(port, link, self.host.say)
            watcher = tasks.create_task(adb.watch()) if link and self._use_adb else None
            tasks.create_task(self._announce(startup_banner(self._access, port, adb.possible)))
            tasks.create_task(self._relay_cameras())
            tasks.create_task(self._save_changes())
            while self.host.running:
                self.host.spin_until(time.monotonic())
                self._arbiter.tick(time.monotonic())
                self._outputs.publish_status(self._arbiter.diagnostics())
                server.tell_status()
                await asyncio.sleep(POLL)
            self._arbiter.session.interrupt("the launch is stopping")
            if watcher:
                watcher.cancel()

    async def _announce(self, note: str) -> None:
        while self.host.running and not all(port.view.status for port in self._ports):
            await asyncio.sleep(POLL)
        self.host.announce_ready(note)

    async def _relay_cameras(self) -> None:
        shown: dict[str, Image] = {}
        while self.host.running:
            for port in self._ports if self._video.watched else ():
                port.poll()
                for name in port.cameras.names:
                    label = camera_label(port.namespace, name, len(self._ports))
                    image = port.cameras.latest(name)
                    if image and image is not shown.get(label) and image.age < STALE_IMAGE:
                        shown[label] = image
                        self._video.offer(label, image.jpeg)
            await asyncio.sleep(VIDEO_POLL if self._video.watched else 0.1)

    async def _save_changes(self) -> None:
        """In a thread, because a slow disk must not hold the arm."""
        profile = self._profile
        while self.host.running or profile.unsaved:
            await asyncio.sleep(SAVE_EVERY if self.host.running else 0)
            if profile.unsaved:
                profile.unsaved = False
                try:
                    await asyncio.to_thread(write_atomically, profile.path, profile.text())
                except ConfigError as error:
                    self.host.say(f"the settings are not saved: {error}")
                    self._arbiter.session.notify(f"The settings are not saved: {error}")

    def _set(self, name: str, value: Any) -> None:
        self._profile.settings.changed(name, value)  # the page may set nothing but these
        self.host.change_setting(name, value)
