"""Simulated and USB cameras, through rclpy."""

import io

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("rclpy")

from sensor_msgs.msg import CameraInfo, CompressedImage, JointState
from visualization_msgs.msg import MarkerArray

from browser import missing
from processes import wait_for
from ulna_bringup.plan import make_plan
from ulna_core import ConfigError, load_robot
from ulna_core.cameras import load_camera
from ulna_core.geometry import Pose, rotation_from_quaternion
from ulna_core.model import Model
from ulna_core.ros import messages, qos


def watch(ros, camera):
    images = ros.listen(CompressedImage, f"{camera}_camera/image_raw/compressed", qos.STREAM)
    return images, ros.listen(CameraInfo, f"{camera}_camera/camera_info", qos.STREAM)


def pixels(image):
    return np.asarray(Image.open(io.BytesIO(image.data)), dtype=int)


def test_the_cube_is_where_mount_intrinsics_and_the_state_of_the_stamp_put_it(ros):
    launch = ros.launch("sim", robot="arm6", namespace="left", scene="cube", cameras=True)
    if "cameras: off" in launch.output:
        missing("OpenGL", "apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri")
    robot, arm = load_robot("arm6"), ros.robot("left")
    scenes = ros.listen(MarkerArray, "/left/sim/scene_state", qos.LATCHED)
    cube = next(b for b in messages.boxes(wait_for(lambda: scenes)[0]) if b.name == "cube")
    assert arm.set("mode", "joint_pd_compensated").successful
    arm.send("target_joints", JointState(name=["base_yaw"], position=[-0.08]))
    arm.wait_for_joints(base_yaw=-0.08)
    for name in ("wrist", "overhead"):
        images, infos = watch(ros, f"/left/{name}")
        image, info = wait_for(lambda: infos and images)[-1], infos[-1]  # noqa: B023
        assert image.header.frame_id == f"left/{name}_camera_optical_frame"
        state = wait_for(lambda: [s for s in arm.states if s.header.stamp == image.header.stamp])  # noqa: B023
        camera = load_camera(robot, name)
        lens = Model(robot).pose(np.array(state[0].position), camera.link) @ camera.pose
        corners = np.array(np.meshgrid(*[(-s / 2, s / 2) for s in cube.size])).reshape(3, -1)
        seen = lens.inverse() @ Pose(
            np.array(cube.position), rotation_from_quaternion(cube.quaternion)
        )
        u, v, w = info.k.reshape(3, 3) @ (seen.rotation @ corners + seen.position[:, None])
        picture = pixels(image)
        assert picture.shape == (info.height, info.width, 3) == (480, 640, 3)
        rows, columns = np.nonzero(picture[..., 0] > 2 * picture[..., 1] + 20)
        outline = [columns.min(), columns.max(), rows.min(), rows.max()]
        assert outline == pytest.approx([min(u / w), max(u / w), min(v / w), max(v / w)], abs=3)
    assert launch.stop() == 0
    assert "Traceback" not in launch.output


def test_without_opengl_there_is_a_hint_and_usb_cameras_still_run(ros, tmp_path):
    pytest.importorskip("av")
    for name, colour in (("red", (200, 0, 0)), ("blue", (0, 0, 200))):
        frames = [Image.new("RGB", (64, 48), (*colour[:1], step, colour[2])) for step in range(3)]
        frames[0].save(
            tmp_path / f"{name}.gif", save_all=True, append_images=frames[1:], duration=50
        )
    (tmp_path / "robot.yaml").write_text("extends: so101\ncameras: {side: {}}")
    launch = ros.launch(
        "sim",
        robot=tmp_path / "robot.yaml",
        cameras=f"overhead,wrist={tmp_path}/red.gif,side={tmp_path}/blue.gif",
        environ={"MUJOCO_GL": "disable"},
    )
    assert "cameras: off, because no OpenGL library works; install libegl1" in launch.output
    assert "wrist camera: the device gives 64x48" in launch.output
    for name, channel in (("wrist", 0), ("side", 2)):
        images, infos = watch(ros, f"/{name}")
        assert pixels(wait_for(lambda: infos and images)[0])[9, 9].argmax() == channel  # noqa: B023
        assert (infos[0].width, infos[0].k[0]) == (64, 0)
    ros.robot().wait_for_status(state="active")
    assert not ros.node.count_publishers("/overhead_camera/image_raw/compressed")
    assert launch.stop() == 0
    assert "Traceback" not in launch.output


@pytest.mark.parametrize(
    ("kind", "given", "cause"),
    [
        ("sim", {"cameras": "wirst"}, "did you mean 'wrist'"),
        ("sim", {"cameras": "wrist,wrist"}, "given twice"),
        ("sim", {"cameras": "left/wrist"}, "unknown namespace 'left'"),
        ("sim", {"cameras": "wrist=a.avi", "namespace": "l,r"}, "named for two cameras"),
        ("hardware", {"cameras": "true", "hardware_type": "topic"}, "wrist=/dev/video0"),
    ],
)
def test_a_bad_choice_of_cameras_starts_nothing(kind, given, cause):
    with pytest.raises(ConfigError, match=cause):
        make_plan(kind, given)
