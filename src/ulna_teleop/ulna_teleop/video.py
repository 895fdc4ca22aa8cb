"""Camera frames for the page, on a socket of their own, so that they never delay a pose."""

import asyncio
from collections.abc import Callable

from websockets.asyncio.server import ServerConnection

LOOK_EVERY = 1.0


class Video:
    """Keeps each camera's newest JPEG. A page gets the next only when it has shown the last, so a
    slow link skips frames and never falls behind.

    `find_cameras` is called now and then while a page is watching.
    """

    def __init__(self, find_cameras: Callable[["Video"], None]) -> None:
        self._find_cameras = find_cameras
        self._watchers: dict[asyncio.Event, dict[str, bytes]] = {}
        self._looked_at = -LOOK_EVERY

    @property
    def watched(self) -> bool:
        return bool(self._watchers)

    def tick(self, now: float) -> None:
        if self.watched and now - self._looked_at >= LOOK_EVERY:
            self._looked_at = now
            self._find_cameras(self)

    def offer(self, camera: str, jpeg: bytes) -> None:
        for news, unsent in self._watchers.items():
            unsent[camera] = jpeg
            news.set()

    async def serve(self, socket: ServerConnection) -> None:
        """A message is the camera's name, a newline and the JPEG. Any reply acknowledges one."""
        news, shown = asyncio.Event(), asyncio.Event()
        self._watchers[news] = {}
        sender = asyncio.create_task(self._send(socket, news, shown))
        try:
            async for _ in socket:
                shown.set()
        finally:
            del self._watchers[news]
            sender.cancel()
            await asyncio.gather(sender, return_exceptions=True)

    async def _send(
        self, socket: ServerConnection, news: asyncio.Event, shown: asyncio.Event
    ) -> None:
        unsent = self._watchers[news]
        while await news.wait():
            camera = next(iter(unsent))  # the one that has waited longest
            jpeg = unsent.pop(camera)
            if not unsent:
                news.clear()
            shown.clear()
            await socket.send(camera.encode() + b"\n" + jpeg)
            await shown.wait()
