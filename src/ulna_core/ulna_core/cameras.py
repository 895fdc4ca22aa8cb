"""The `cameras` section of a robot file, which docs/cameras.md describes."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from ulna_core.errors import ConfigError, unknown
from ulna_core.files import read_yaml
from ulna_core.geometry import Pose
from ulna_core.robot import RobotConfig
from ulna_core.schema import (
    Number,
    Numbers,
    OpenSection,
    Placement,
    Section,
    Text,
    Whole,
    between,
    fail,
    one_of,
    parse,
    require_known,
)

JPEG_QUALITY = 80
JPEG_FORMAT = "rgb8; jpeg compressed bgr8"
"""What image_transport calls an ordinary colour JPEG."""
_COEFFICIENTS = {"plumb_bob": 5, "rational_polynomial": 8, "equidistant": 4}
MIN_PIXELS, MAX_PIXELS = 16, 4096
_Pixels = Annotated[Whole, between(MIN_PIXELS, MAX_PIXELS)]


class _CameraSettings(Section):
    link: Text | None = None
    pose: Placement = Placement()
    fov: Annotated[Number, between(0.01, 3)] = 1.0
    width: _Pixels = 640
    height: _Pixels = 480
    rate: Annotated[Number, between(0.1, 240)] = 30.0
    device: Text | None = None
    calibration: Text | None = None


class _Matrix(OpenSection):
    data: Numbers


class _CalibrationFile(OpenSection):
    image_width: Annotated[Whole, between(1)]
    image_height: Annotated[Whole, between(1)]
    distortion_model: Annotated[Text, one_of(_COEFFICIENTS)] = "plumb_bob"
    distortion_coefficients: _Matrix
    camera_matrix: _Matrix
    rectification_matrix: _Matrix
    projection_matrix: _Matrix


@dataclass(frozen=True, eq=False)
class Camera:
    """A camera on one of the robot's links, as the robot file gives it."""

    name: str
    link: str
    pose: Pose
    """The optical frame in the link's: z along the view, x to the right, y down."""
    fov: float
    """From the top of the picture to its bottom, rad."""
    width: int
    height: int
    rate: float
    device: Path | None
    calibration: Path | None


@dataclass(frozen=True)
class Intrinsics:
    """The fields of sensor_msgs/CameraInfo. All zeros is that message's "not calibrated"."""

    width: int
    height: int
    distortion_model: str = ""
    d: tuple[float, ...] = ()
    k: tuple[float, ...] = (0.0,) * 9
    r: tuple[float, ...] = (0.0,) * 9
    p: tuple[float, ...] = (0.0,) * 12

    @classmethod
    def pinhole(cls, camera: Camera) -> "Intrinsics":
        """Of an ideal lens. The centre of the top left pixel is (0, 0), as in OpenCV."""
        f = camera.height / 2 / math.tan(camera.fov / 2)
        cx, cy = (camera.width - 1) / 2, (camera.height - 1) / 2
        return cls(
            camera.width,
            camera.height,
            "plumb_bob",
            d=(0.0,) * 5,
            k=(f, 0.0, cx, 0.0, f, cy, 0.0, 0.0, 1.0),
            r=(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0),
            p=(f, 0.0, cx, 0.0, 0.0, f, cy, 0.0, 0.0, 0.0, 1.0, 0.0),
        )

    @classmethod
    def load(cls, path: Path) -> "Intrinsics":
        """From the YAML file that ROS's camera_calibration writes."""
        file = parse(_CalibrationFile, read_yaml(path), path)

        def matrix(key: str, size: int) -> tuple[float, ...]:
            data: tuple[float, ...] = getattr(file, key).data
            if len(data) != size:
                fail(path, (key, "data"), f"must be a list of {size} numbers, not of {len(data)}")
            return data

        return cls(
            file.image_width,
            file.image_height,
            file.distortion_model,
            d=matrix("distortion_coefficients", _COEFFICIENTS[file.distortion_model]),
            k=matrix("camera_matrix", 9),
            r=matrix("rectification_matrix", 9),
            p=matrix("projection_matrix", 12),
        )


def camera_names(robot: RobotConfig) -> list[str]:
    """Return the names of a robot's cameras."""
    return list(robot.settings.cameras)


def load_camera(robot: RobotConfig, name: str) -> Camera:
    """Return one camera of a robot file. Raises `ConfigError`."""
    if name not in camera_names(robot):
        known = unknown("camera", name, camera_names(robot))
        raise ConfigError(f"{known}; cameras are listed under `cameras` in {robot.path}")
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        problem = "a camera's name must be a letter, then letters, digits or _"
        fail(robot.path, ("cameras", name), problem)
    given = parse(_CameraSettings, robot.settings.cameras[name], robot.path, "cameras", name)
    link = given.link or robot.base
    require_known(robot.path, f"cameras.{name}.link", [link], robot.urdf.links)
    device, calibration = (
        robot.path.parent / Path(file).expanduser() if file else None
        for file in (given.device, given.calibration)
    )
    optics = given.fov, given.width, given.height, given.rate
    return Camera(name, link, given.pose.pose, *optics, device, calibration)


def resized(camera: Camera, size: str) -> Camera:
    """Return a camera with pictures of `size`, such as `128x96`. An empty one changes nothing."""
    if not size:
        return camera
    found = re.fullmatch(r"([0-9]{1,4})[x,]([0-9]{1,4})", size)
    if not found or not all(MIN_PIXELS <= int(side) <= MAX_PIXELS for side in found.groups()):
        limits = f"each from {MIN_PIXELS} to {MAX_PIXELS}"
        raise ConfigError(f"image_size must be WIDTHxHEIGHT, {limits}, not {size!r}")
    return replace(camera, width=int(found[1]), height=int(found[2]))
