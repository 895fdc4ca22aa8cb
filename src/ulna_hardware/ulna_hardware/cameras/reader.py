"""A camera that is read in a thread, and opened again when it comes back."""

import queue
import threading
from contextlib import closing, suppress
from pathlib import Path

from ulna_core.cameras import Camera, Intrinsics
from ulna_core.errors import ConfigError, HardwareError
from ulna_hardware.cameras.capture import CapturedFrame, VideoCapture

RETRY = 0.5
BACKLOG = 4


class CameraReader:
    """Raises if the camera cannot be used at the start. Later trouble shows in `problem`.

    `recorded` is from the arm's calibration. The camera's own `calibration` file outranks it.
    """

    def __init__(self, device: Path, camera: Camera, recorded: Intrinsics | None = None) -> None:
        self._device, self._camera = device, camera
        calibrated = Intrinsics.load(camera.calibration) if camera.calibration else recorded
        capture = VideoCapture(device, camera)
        self.size = capture.size
        self.intrinsics = calibrated or Intrinsics(*self.size)
        if (self.intrinsics.width, self.intrinsics.height) != self.size:
            capture.close()
            source = camera.calibration or f"the arm's calibration of the camera {camera.name}"
            raise ConfigError(
                f"{source} is for {self.intrinsics.width}x{self.intrinsics.height} "
                f"pictures, but {device} gives {self.size[0]}x{self.size[1]}"
            )
        self.problem = ""
        self._frames: queue.Queue[CapturedFrame] = queue.Queue(BACKLOG)
        self._closing = threading.Event()
        # A daemon, because nothing can interrupt a read from a camera that has hung.
        self._thread = threading.Thread(target=self._run, args=[capture], daemon=True)
        self._thread.start()

    def next(self, timeout: float) -> CapturedFrame | None:
        """A frame is returned once, so a camera that has stopped never looks alive."""
        try:
            return self._frames.get(timeout=timeout)
        except queue.Empty:
            return None

    def close(self) -> None:
        """Stop reading, and release the camera."""
        self._closing.set()
        self._thread.join(2.0)

    def _run(self, first: VideoCapture) -> None:
        unused = [first]
        while not self._closing.is_set():
            try:
                with closing(
                    unused.pop() if unused else VideoCapture(self._device, self._camera)
                ) as capture:
                    self._read(capture)
            except HardwareError as error:
                self.problem = str(error)
                self._closing.wait(RETRY)

    def _read(self, capture: VideoCapture) -> None:
        if capture.size != self.size:
            raise HardwareError(f"{self._device} came back with another picture size")
        for frame in capture.frames():
            if self._closing.is_set():
                return
            self.problem = ""
            if self._frames.full():
                with suppress(queue.Empty):
                    self._frames.get_nowait()
            self._frames.put(frame)
