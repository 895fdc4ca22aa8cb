"""The two topics of a camera, simulated or real."""

from array import array
from dataclasses import asdict

from builtin_interfaces.msg import Time
from sensor_msgs.msg import CameraInfo, CompressedImage

from ulna_core.cameras import Intrinsics
from ulna_core.ros import qos
from ulna_core.ros.node import UlnaNode

FORMAT = "rgb8; jpeg compressed bgr8"
"""What image_transport calls an ordinary colour JPEG."""


class CameraTopics:
    def __init__(self, node: UlnaNode, name: str, intrinsics: Intrinsics) -> None:
        self._images = node.create_publisher(
            CompressedImage, f"{name}_camera/image_raw/compressed", qos.STREAM
        )
        self._infos = node.create_publisher(CameraInfo, f"{name}_camera/camera_info", qos.STREAM)
        self._info = CameraInfo(**asdict(intrinsics))
        self._info.header.frame_id = f"{node.frame_prefix}{name}_camera_optical_frame"

    @property
    def watched(self) -> bool:
        return bool(self._images.get_subscription_count() or self._infos.get_subscription_count())

    def publish(self, time: Time, jpeg: bytes) -> None:
        """`time` is when the picture was taken."""
        self._info.header.stamp = time
        self._infos.publish(self._info)
        image = CompressedImage(header=self._info.header, format=FORMAT)
        image.data = array("B", jpeg)  # bytes would be checked one by one
        self._images.publish(image)
