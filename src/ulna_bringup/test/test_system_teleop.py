"""`teleop:=true`, driven over the page's sockets."""

import asyncio
import json
import re

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import Joy
from websockets.asyncio import client, server
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from headsets import SocketHeadset
from pilot import Pilot
from processes import wait_for
from ulna_core import load_robot
from ulna_core.ros import messages
from ulna_teleop.profile import Profile
from ulna_teleop.video import Video


def test_a_six_joint_arm_puts_the_cube_in_the_tray_and_a_closed_socket_holds_it(ros):
    launch = ros.launch("sim", robot="arm6", scene="cube", teleop=True)
    port, arm = launch.given["teleop_port"], ros.robot()
    assert f"teleop: http://127.0.0.1:{port}/\n" in launch.output and "█" in launch.output
    poses, joys = ros.listen(PoseStamped, "/teleop/left/pose"), ros.listen(Joy, "/teleop/right/joy")
    with SocketHeadset(port) as headset:
        pilot = Pilot(ros, headset, arm, "arm6")
        pilot.pick_cube()
        wait_for(lambda: joys and list(joys[-1].axes) == [1, 1, 0, 0])
        assert messages.xyz(poses[-1].pose.position) == pytest.approx((0.4, 0.2, 1.3))
    wait_for(lambda: pilot.clutch == "holding")
    arm.wait_for_status(owner="teleop", holding="true")
    assert pilot.where("cube")[2] > 0.04
    with SocketHeadset(port) as headset:
        pilot = Pilot(ros, headset, arm, "arm6")
        pilot.drop_in_tray()
        pilot.let_go()
        arm.wait_for_status(owner="")
        assert pilot.where("cube") == pytest.approx(pilot.where("tray"), abs=0.03)

        for text in ("{", " " * 5000, " " * (2**20 + 1)):
            with connect(f"ws://127.0.0.1:{port}/control", proxy=None) as other:
                other.send(text)
        wait_for(lambda: pilot.status["dropped"] == "3", "three dropped messages")
        assert launch.stop() == 0
    assert "Traceback" not in launch.output


def test_two_arms_behind_a_tunnel_need_the_token_and_settings_are_parameters(ros):
    tunnel = "https://arm.example"
    launch = ros.launch("sim", namespace="right,left", teleop=True, public_url=tunnel)
    token = re.search(rf"teleop: {tunnel}/#token=(\S+)", launch.output)[1]
    url = f"ws://127.0.0.1:{launch.given['teleop_port']}"
    for path, origin, status in (
        ("/control", tunnel, 401),
        ("/video?token=wrong", tunnel, 401),
        (f"/control?token={token}", "https://other.example", 403),
        (f"/elsewhere?token={token}", tunnel, 404),
    ):
        with pytest.raises(InvalidStatus, match=str(status)):
            connect(url + path, origin=origin, proxy=None)
    with SocketHeadset(None, f"{url}/control?token={token}", origin=tunnel) as headset:
        arms = {side: ros.robot(side) for side in ("left", "right")}
        goals = {"left": (0.3, 0.0, 0.13), "right": (0.27, 0.0, 0.09)}
        for side, arm in arms.items():
            Pilot(ros, headset, arm, side=side, namespace=side, paired=True).steer(goals[side])
        for side, arm in arms.items():
            arm.wait_for_tcp(goals[side], 0.003)
        headset.socket.send(json.dumps({"type": "call", "name": "stop"}))
        for arm in arms.values():
            arm.wait_for_status(state="stopped")
        headset.socket.send(json.dumps({"type": "set", "name": "use_sim_time", "value": True}))
        wait_for(lambda: "unknown setting" in headset.refusal)

        def parameter(name):
            return ros.call("/teleop/get_parameters", GetParameters, names=[name]).values[0]

        headset.socket.send(json.dumps({"type": "set", "name": "rotation_gain", "value": 2}))
        wait_for(lambda: parameter("rotation_gain").double_value == 2)
        assert ros.set_parameter("/teleop", "arm_speed", 2.5).successful
        assert "0.1 to 10" in ros.set_parameter("/teleop", "arm_speed", 99.0).reason
        wait_for(lambda: headset.status["settings"]["arm_speed"] == 2.5)
    assert launch.stop() == 0
    saved = Profile(load_robot("so101")).settings
    assert (saved.rotation_gain, saved.arm_speed) == (2, 2.5)


def test_a_slow_page_gets_only_the_newest_frame_of_each_camera():
    async def watch():
        video = Video()
        async with server.serve(video.serve, "127.0.0.1", 0) as listening:
            port = listening.sockets[0].getsockname()[1]
            async with client.connect(f"ws://127.0.0.1:{port}", proxy=None) as page:
                while not video.watched:
                    await asyncio.sleep(0.001)
                video.offer("wrist", b"0")
                seen = [await page.recv()]
                for number in (b"1", b"2", b"3"):
                    video.offer("wrist", number)
                    video.offer("overhead", number)
                    await (await page.ping())
                for _ in range(2):
                    await page.send("next")
                    seen.append(await page.recv())
        return seen

    assert asyncio.run(watch()) == [b"wrist\n0", b"wrist\n3", b"overhead\n3"]
