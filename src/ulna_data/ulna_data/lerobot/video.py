"""A camera's compressed images to an MP4 in which frame n is at exactly n / fps."""

from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image

from ulna_core.geometry import Array
from ulna_data.bag.storage import BagError
from ulna_data.images import decoded

_OPTIONS = {"g": "2", "bf": "0", "crf": "23", "preset": "veryfast"}
"""A key frame every second frame, as in LeRobot: training reads frames at random."""
_COMPACT = {"crf": "30", "preset": "veryfast"}
"""For watching from start to end."""
_PIXEL_GRID = 32


def frame_size(image: bytes | Image.Image) -> tuple[int, int]:
    """Width and height. 4:2:0 video needs both to be even."""
    width, height = _decode(image).size
    return width + width % 2, height + height % 2


def feature(size: tuple[int, int], fps: int) -> dict[str, Any]:
    """Return a camera's entry in the features of info.json."""
    width, height = size
    details = {"height": height, "width": width, "codec": "h264", "pix_fmt": "yuv420p"}
    details |= {"is_depth_map": False, "fps": fps, "channels": 3}
    return {
        "dtype": "video",
        "shape": [height, width, 3],
        "names": ["height", "width", "channels"],
        "info": {f"video.{key}": value for key, value in details.items()} | {"has_audio": False},
    }


class VideoWriter:
    """One H.264 file. `size` is its width and height, to which each image is scaled."""

    def __init__(
        self, path: Path, size: tuple[int, int], fps: int, *, compact: bool = False
    ) -> None:
        self._size, self._count = size, 0
        options = _COMPACT if compact else _OPTIONS
        self._container = av.open(str(path), "w")
        self._stream = self._container.add_stream("libx264", rate=fps, options=options)
        self._stream.width, self._stream.height = size
        self._stream.pix_fmt = "yuv420p"

    def add(self, picture: bytes | Image.Image) -> Array:
        """Returns a grid of the frame's pixels, (n, 3) from 0 to 1, for the statistics."""
        image = _decode(picture)
        pixels = np.asarray(image if image.size == self._size else image.resize(self._size))
        frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
        frame.pts, self._count = self._count, self._count + 1
        self._container.mux(self._stream.encode(frame))
        step = max(self._size[0] // _PIXEL_GRID, 1)
        return pixels[::step, ::step].reshape(-1, 3) / 255

    def close(self) -> None:
        """Finish the file."""
        with self._container:
            self._container.mux(self._stream.encode())


def _decode(picture: bytes | Image.Image) -> Image.Image:
    if (image := decoded(picture) if isinstance(picture, bytes) else picture) is None:
        raise BagError("an image is not a whole JPEG or PNG")
    return image
