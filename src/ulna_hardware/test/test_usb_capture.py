"""The USB camera's reader, with video files as devices."""

import io
import time
from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("av")

import av

from ulna_core import ConfigError, HardwareError, load_robot
from ulna_core.cameras import load_camera
from ulna_hardware.cameras.capture import VideoCapture, time_taken
from ulna_hardware.cameras.reader import CameraReader

CAMERA = load_camera(load_robot("so101"), "wrist")
SHADES = [40, 100, 160, 220]
CALIBRATION = """
image_width: 64
image_height: {height}
camera_name: wrist
camera_matrix: {{rows: 3, cols: 3, data: [70, 0, 31, 0, 71, 25, 0, 0, 1]}}
distortion_model: plumb_bob
distortion_coefficients: {{rows: 1, cols: 5, data: [0.1, -2e-2, 0, 0, 0]}}
rectification_matrix: {{rows: 3, cols: 3, data: [1, 0, 0, 0, 1, 0, 0, 0, 1]}}
projection_matrix: {{rows: 3, cols: 4, data: [70, 0, 31, 0, 0, 71, 25, 0, 0, 0, 1, 0]}}
"""


def film(path, codec="mjpeg"):
    with av.open(str(path), "w") as container:
        pixels = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        stream = container.add_stream(codec, rate=50, width=64, height=48, pix_fmt=pixels)
        for red in SHADES:
            picture = np.full((48, 64, 3), (red, 0, 0), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        container.mux(stream.encode())
    return path


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline


@pytest.mark.parametrize("codec", ["mjpeg", "mpeg4"])
def test_a_film_plays_in_order_and_again(tmp_path, codec):
    with closing(VideoCapture(film(tmp_path / "film.avi", codec), CAMERA)) as capture:
        frames = list(islice(capture.frames(), 8))
    reds = [Image.open(io.BytesIO(frame.jpeg)).getpixel((9, 9))[0] for frame in frames]
    assert reds == pytest.approx(SHADES * 2, abs=8)
    assert capture.size == (64, 48)


def test_a_cameras_own_jpeg_is_not_encoded_again(tmp_path):
    path = film(tmp_path / "film.avi")
    with closing(VideoCapture(path, CAMERA)) as capture:
        assert next(capture.frames()).jpeg in path.read_bytes()


def test_a_drivers_time_is_used_only_if_it_is_on_our_clock():
    assert [time_taken(t, now=100.0) for t in (99.96, None, 1.7e9, 0.0)] == [99.96, 100, 100, 100]


def test_what_is_no_camera_is_refused_with_the_cause(tmp_path):
    (tmp_path / "notes.txt").write_text("no pictures")
    (tmp_path / "null").symlink_to("/dev/null")
    causes = {"video9": "does not exist", "notes.txt": "cannot open", "null": "is it a camera"}
    for name, cause in causes.items():
        with pytest.raises(HardwareError, match=cause):
            VideoCapture(tmp_path / name, CAMERA)


def test_an_unplugged_camera_gives_nothing_until_it_is_back(tmp_path):
    device = tmp_path / "camera"
    device.symlink_to(film(tmp_path / "film.avi"))
    with closing(CameraReader(device, CAMERA)) as feed:
        assert feed.next(60)
        device.unlink()
        until(lambda: "does not exist" in feed.problem and not feed.next(0.01))
        assert feed.next(0.1) is None
        device.symlink_to(tmp_path / "film.avi")
        assert feed.next(60)
        assert feed.problem == ""


def test_a_calibration_must_be_for_the_size_that_the_device_gives(tmp_path):
    device, file = film(tmp_path / "film.avi"), tmp_path / "wrist.yaml"
    file.write_text(CALIBRATION.format(height=48))
    with closing(CameraReader(device, replace(CAMERA, calibration=file))) as feed:
        assert (feed.intrinsics.k[4], feed.intrinsics.d[1]) == (71, -0.02)
    with closing(CameraReader(device, CAMERA, recorded=feed.intrinsics)) as other:
        assert other.intrinsics == feed.intrinsics
    file.write_text(CALIBRATION.format(height=36))
    with pytest.raises(ConfigError, match=r"is for 64x36 pictures, but .* gives 64x48"):
        CameraReader(device, replace(CAMERA, calibration=file))
