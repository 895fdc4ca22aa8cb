"""`teleop:=true`, driven over the page's socket."""

import pytest

pytest.importorskip("rclpy")

from headsets import SocketHeadset
from pilot import Pilot


@pytest.mark.parametrize("robot", ["so101", "arm6"])
def test_the_cube_is_put_in_the_tray(ros, robot):
    launch = ros.launch("sim", robot=robot, scene="cube", teleop=True)
    arm = ros.robot()
    with SocketHeadset(launch.given["teleop_port"]) as headset:
        pilot = Pilot(ros, headset, arm, robot)
        pilot.pick_cube()
        pilot.drop_in_tray()
        pilot.let_go()
        arm.wait_for_status(owner="")
    assert pilot.where("cube") == pytest.approx(pilot.where("tray"), abs=0.03)
    assert launch.stop() == 0
    assert "Traceback" not in launch.output
