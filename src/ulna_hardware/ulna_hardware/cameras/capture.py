"""JPEG frames from a Video4Linux camera, or from a video file that plays in its place."""

import io
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ulna_core.cameras import JPEG_QUALITY, Camera
from ulna_core.errors import HardwareError, MissingExtra

try:
    import av
except ImportError:
    raise MissingExtra("a USB camera", "cameras") from None

MAX_AGE = 5.0
"""s. A driver's timestamp that is older, or in the future, is on some other clock."""
_START_OF_JPEG = b"\xff\xd8"


@dataclass(frozen=True)
class CapturedFrame:
    """One image, and when it was taken."""

    jpeg: bytes
    taken: float
    """On the monotonic clock."""


class VideoCapture:
    """An open device. Its size is what the device gives, which may not be what was asked for."""

    def __init__(self, device: Path, camera: Camera) -> None:
        self.device, self._live = device, device.is_char_device()
        try:
            self._container = _open_camera(device, camera) if self._live else _open_file(device)
        except (av.FFmpegError, OSError) as error:
            raise HardwareError(_explain(device, error)) from None
        if not self._container.streams.video:
            self.close()
            raise HardwareError(f"{device} holds no video")
        self._stream = self._container.streams.video[0]
        self.size: tuple[int, int] = (self._stream.width, self._stream.height)
        self._period = 1 / float(self._stream.average_rate or camera.rate)

    def frames(self) -> Iterator[CapturedFrame]:
        """Each frame as it comes, until the device fails with a `HardwareError`."""
        try:
            yield from self._watch() if self._live else self._play()
        except (av.FFmpegError, OSError) as error:
            raise HardwareError(f"{self.device} failed: {error.strerror}") from None
        raise HardwareError(f"{self.device} gives no pictures")

    def close(self) -> None:
        """Release the camera."""
        self._container.close()

    def _watch(self) -> Iterator[CapturedFrame]:
        for jpeg, seconds in self._pictures():
            yield CapturedFrame(jpeg, time_taken(seconds, time.monotonic()))

    def _play(self) -> Iterator[CapturedFrame]:
        """At the file's own rate, over and over, for as long as the file is there."""
        due, played = time.monotonic(), True
        while played:
            played = False
            for jpeg, _ in self._pictures():
                time.sleep(max(due - time.monotonic(), 0))
                self.device.stat()
                played, now = True, time.monotonic()
                due = max(due, now - self._period) + self._period
                yield CapturedFrame(jpeg, now)
            self._container.seek(0)

    def _pictures(self) -> Iterator[tuple[bytes, float | None]]:
        """A camera's own JPEGs pass untouched. A damaged frame is left out."""
        is_jpeg = self._stream.codec_context.name == "mjpeg"
        for packet in self._container.demux(self._stream):
            seconds = None if packet.pts is None else float(packet.pts * packet.time_base)
            if is_jpeg:
                if (data := bytes(packet)).startswith(_START_OF_JPEG):
                    yield data, seconds
                continue
            with suppress(av.InvalidDataError):
                for picture in packet.decode():
                    file = io.BytesIO()
                    picture.to_image().save(file, "JPEG", quality=JPEG_QUALITY)
                    yield file.getvalue(), seconds


def time_taken(driver_time: float | None, now: float) -> float:
    """Linux drivers stamp a frame with the monotonic clock. Failing that, its arrival must do."""
    return driver_time if driver_time is not None and 0 <= now - driver_time < MAX_AGE else now


def _open_camera(device: Path, camera: Camera) -> Any:
    options = {"video_size": f"{camera.width}x{camera.height}", "framerate": f"{camera.rate:g}"}
    # Two uncompressed streams do not fit on one USB 2 bus, so JPEG is asked for first.
    with suppress(av.FFmpegError):
        return av.open(str(device), format="v4l2", options=options | {"input_format": "mjpeg"})
    return av.open(str(device), format="v4l2", options=options)


def _open_file(path: Path) -> Any:
    return av.open(f"file:{path}")  # so that no name is taken for a network address


def _explain(device: Path, error: Any) -> str:
    if not device.exists():
        found = sorted(Path("/dev/v4l/by-id").glob("*-index0")) or sorted(
            Path("/dev").glob("video*")
        )
        return f"{device} does not exist (cameras here: {', '.join(map(str, found)) or 'none'})"
    if not os.access(device, os.R_OK):
        return f"{device} may not be read: add yourself to the group `video`, then log in again"
    advice = (
        "; is it a camera, and is no other program using it?" if device.is_char_device() else ""
    )
    return f"cannot open {device}: {error.strerror}{advice}"
