"""Camera frames for the page, on a socket of their own, so that they never delay a pose."""

import asyncio

from websockets.asyncio.server import ServerConnection


class Video:
    """Keeps each camera's newest JPEG. A page gets the next only when it has shown the last, so a
    slow link skips frames and never falls behind.
    """

    def __init__(self) -> None:
        self._watchers: dict[asyncio.Event, dict[str, bytes]] = {}

    @property
    def watched(self) -> bool:
        """Whether any page is taking frames."""
        return bool(self._watchers)

    def offer(self, camera: str, jpeg: bytes) -> None:
        """Give every page a camera's newest frame, in place of one that it has yet to get."""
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
