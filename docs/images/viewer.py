"""Makes viewer.png. It needs Chromium and the `meshes` extra.

PYTHONPATH=src/ulna_bringup/test .venv/bin/python docs/images/viewer.py

The viewer is fed from a stepped simulation, so the picture does not depend on the machine's speed.
"""

import io
import math
from contextlib import closing
from pathlib import Path

from PIL import Image

from browser import open_page
from ulna_client import Box, Description, State, Status
from ulna_control.status import status_values
from ulna_control.stepped import SteppedRobot
from ulna_viz.viewer.viewer import RATE, Viewer


class SteppedClient:
    """As much of `ulna_client.Robot` as the viewer reads."""

    def __init__(self, arm: SteppedRobot) -> None:
        self._arm, robot = arm, arm.robot
        self._description = Description(
            name=robot.name,
            index=0,
            namespace="",
            joint_names=tuple(robot.names),
            joint_limits=tuple((joint.lower, joint.upper) for joint in robot.joints),
            sliding=tuple(joint.sliding for joint in robot.joints),
            max_speed=tuple(robot.max_speed),
            max_effort=tuple(robot.max_torque),
            home=tuple(robot.home.tolist()),
            rest=None,
            modes=robot.modes,
            base=robot.base,
            base_position=(0, 0, 0),
            base_quaternion=(0, 0, 0, 1),
            tcp=robot.tcp,
            gripper=robot.gripper,
            simulated=True,
            command_interface="effort",
            cameras=(),
            rate=RATE,
            urdf=robot.description(),
        )

    def describe(self) -> list[Description]:
        return [self._description]

    def description(self, _: int) -> Description:
        return self._description

    def state(self, _: int) -> State:
        arm, now, goal = self._arm, self._arm.state, self._arm.manager.motion.tcp_goal()
        return State(
            time=now.time,
            sampled_at=now.time,
            sequence=0,
            status=Status("", status_values(arm.manager) | {"sim_time": str(now.time)}),
            q=tuple(now.position.tolist()),
            effort=tuple(now.effort),
            tcp=tuple(arm.tcp.position),
            target=tuple(goal.position),
            target_quaternion=goal.quaternion,
        )

    def scene(self, _: int) -> tuple[Box, ...]:
        return tuple(
            Box(box.name, tuple(box.pose.position), box.pose.quaternion, box.size, box.rgba)
            for box in self._arm.hardware.scene()
        )


def main() -> None:
    arm = SteppedRobot.simulated("so101", scene="cube")
    with closing(Viewer(SteppedClient(arm), 0, "")) as viewer:
        viewer.sun.cast_shadow = True
        for frame in range(12 * RATE):
            angle = 1.1 * frame / RATE + 0.5
            radius = 0.065 * min(frame / RATE / 2, 1)
            x, y = 0.3 + 0.6 * radius * math.cos(angle), 1.6 * radius * math.sin(angle)
            arm.commands.target_pose((x, y, 0.091 + 0.5 * radius * (1 + math.sin(2 * angle))))
            arm.run(1 / RATE)
            viewer.update()
        with open_page(1280, 780) as page:
            page.set_default_timeout(600_000)
            page.add_init_script("window.setInterval = () => 0")  # no redrawing of a still scene
            page.goto(f"{viewer.server.url}/?fixedDpr=1")
            # The notice that this browser has no GPU.
            page.add_style_tag(content=".mantine-Notification-root { display: none }")
            page.get_by_text("TCP error").wait_for()
            for _ in range(3):
                page.evaluate("new Promise(requestAnimationFrame)")
            picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    small = picture.quantize(255, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    small.save(Path(__file__).with_suffix(".png"), optimize=True)


if __name__ == "__main__":
    main()
