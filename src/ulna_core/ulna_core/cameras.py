"""The `cameras` section of a robot file, which docs/cameras.md describes."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from ulna_core.errors import ConfigError, unknown
from ulna_core.fields import Fields
from ulna_core.files import read_yaml
from ulna_core.geometry import Array, Pose
from ulna_core.robot import RobotConfig

JPEG_QUALITY = 80
JPEG_FORMAT = "rgb8; jpeg compressed bgr8"
"""What image_transport calls an ordinary colour JPEG."""
_KEYS = ("link", "pose", "fov", "width", "height", "rate", "device", "calibration")


@dataclass(frozen=True, eq=False)
class Camera:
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
        fields = Fields(read_yaml(path), str(path))

        def matrix(key: str, size: int) -> tuple[float, ...]:
            values: Array = fields.section(key).vector("data", size)
            return tuple(values.tolist())

        coefficients = {"plumb_bob": 5, "rational_polynomial": 8, "equidistant": 4}
        model = fields.text("distortion_model", "plumb_bob", choices=coefficients)
        return cls(
            fields.integer("image_width", low=1),
            fields.integer("image_height", low=1),
            model,
            d=matrix("distortion_coefficients", coefficients[model]),
            k=matrix("camera_matrix", 9),
            r=matrix("rectification_matrix", 9),
            p=matrix("projection_matrix", 12),
        )


def camera_names(robot: RobotConfig) -> list[str]:
    return list(robot.settings.section("cameras"))


def load_camera(robot: RobotConfig, name: str) -> Camera:
    section = robot.settings.section("cameras")
    if name not in camera_names(robot):
        known = unknown("camera", name, camera_names(robot))
        raise ConfigError(f"{known}; cameras are listed under `cameras` in {robot.path}")
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        section.fail(name, "a camera's name must be a letter, then letters, digits or _")
    fields = section.section(name).only(_KEYS)

    def file(key: str) -> Path | None:
        return robot.path.parent / Path(fields.text(key)).expanduser() if key in fields else None

    return Camera(
        name=name,
        link=fields.text("link", robot.base, choices=robot.urdf.links),
        pose=fields.pose("pose"),
        fov=fields.number("fov", 1.0, low=0.01, high=3),
        width=fields.integer("width", 640, low=16, high=4096),
        height=fields.integer("height", 480, low=16, high=4096),
        rate=fields.number("rate", 30.0, low=0.1, high=240),
        device=file("device"),
        calibration=file("calibration"),
    )
