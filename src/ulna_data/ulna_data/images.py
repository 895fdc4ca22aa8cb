"""A bag's cameras: which topics they are, what each is called, and their messages as pictures."""

import io
import re
from collections.abc import Mapping
from typing import Any

from PIL import Image

COMPRESSED, RAW = "sensor_msgs/msg/CompressedImage", "sensor_msgs/msg/Image"
RAW_MODES = {"rgb8": "RGB", "bgr8": "BGR", "rgba8": "RGBX", "bgra8": "BGRX", "mono8": "L"}
"""The raw encodings that can become video, with Pillow's name for each."""
_ENDING = re.compile(r"(_camera)?(/image(_raw|_color)?)?(/compressed)?$")


def camera_names(types: Mapping[str, str], prefix: str) -> dict[str, str]:
    """Return image topics by camera, given their types: `/webcam/image_raw` is `webcam`.

    A raw topic is left out if its compressed twin is there.
    """
    names: dict[str, str] = {}
    for topic in sorted(types, key=lambda topic: ("_camera/image_raw" not in topic, topic)):
        if types.get(f"{topic}/compressed") == COMPRESSED:
            continue
        relative = topic.removeprefix(prefix).strip("/")
        name = re.sub(r"[^\w-]", "_", _ENDING.sub("", relative, count=1)) or "camera"
        while name in names:
            name += "_2"
        names[name] = topic
    return dict(sorted(names.items()))


def is_video(message: Any) -> bool:
    """Return whether an image message is in colour or grey, and not depth or a Bayer pattern."""
    if hasattr(message, "encoding"):
        return message.encoding in RAW_MODES
    return "compressedDepth" not in message.format


def encoded(message: Any) -> bytes:
    """Return an image message as the bytes of a picture file; empty if a raw one is cut short."""
    if not hasattr(message, "encoding"):
        return bytes(message.data.tobytes())
    file, size = io.BytesIO(), (message.width, message.height)
    try:
        layout = RAW_MODES[message.encoding]
        mode = "L" if layout == "L" else "RGB"
        picture = Image.frombytes(mode, size, message.data.tobytes(), "raw", layout, message.step)
        picture.save(file, "PPM")
    except (KeyError, ValueError):
        return b""
    return file.getvalue()


def decoded(data: bytes) -> Image.Image | None:
    """Return a picture file's RGB pixels, or None if it is not whole."""
    try:
        return Image.open(io.BytesIO(data)).convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
