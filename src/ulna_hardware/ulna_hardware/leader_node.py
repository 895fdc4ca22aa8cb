"""The `leader` node: a leader arm on a USB bus adapter drives `override_joints`."""

import time
from contextlib import suppress

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import JointState

from ulna_core import CommandRefused, load_robot
from ulna_core.geometry import Array
from ulna_core.paths import user_dir
from ulna_core.ros import messages, qos
from ulna_core.ros.inbox import Inbox
from ulna_core.ros.node import UlnaNode, launch_id, run_node
from ulna_hardware.feetech.arm import FeetechArm
from ulna_hardware.leader import EaseIn, Leader

OWNER = "leader"
PERIOD = 0.01


class LeaderNode(UlnaNode):
    def __init__(self) -> None:
        super().__init__("leader")
        self._robot = load_robot(self.setting("robot", "so101", "a robot's name or YAML file"))
        port = self.setting("port", "", "the leader's serial device")
        calibration = self.setting("calibration", "", "its file; by default it is looked for")
        arm = FeetechArm(self._robot, port, calibration)
        self._leader = Leader(arm, self._robot, self._report)
        self._ease = EaseIn()
        name = f"{launch_id()}{self.get_namespace()}".replace("/", "-")
        self._released = user_dir() / "released-leaders" / name
        """An empty file, so that a leader that is restarted does not take the follower unasked."""
        self._engaged, self._may_lead = not self._released.exists(), False
        self._resets = ""
        self._measured: Array | None = None
        self._follower: Array | None = None
        self._overrides = self.create_publisher(JointState, "override_joints", qos.STREAM)
        self._inbox = Inbox(self)
        self._inbox.subscribe(DiagnosticStatus, "status", self._hear_status, qos.LATCHED)
        self._inbox.subscribe(JointState, "joint_states", self._hear_state, qos.STREAM)
        self._inbox.subscribe(JointState, "joint_commands", self._hear_reference, qos.STREAM)
        self.trigger("leader/engage", self._engage)
        self.trigger("leader/release", self._release)

    def run(self) -> None:
        if not self._engaged:
            self._report("the leader stays released, until `ulna leader engage`")
        self.announce_ready("the leader arm drives the follower while that is enabled")
        while self.running:
            began, pose = time.monotonic(), self._leader.pose()
            self._inbox.deliver()
            if not (self._engaged and self._may_lead) or self._follower is None:
                self._ease.restart()
            elif pose is not None:
                self._send(self._ease.goal(pose, self._follower, time.monotonic()))
            self.spin_until(began + PERIOD)

    def close(self) -> None:
        self._let_go()
        self._leader.close()
        if not self.running:
            self._note_release(False)

    def _engage(self) -> str:
        self._engaged = True
        self._note_release(False)
        return "easing in, once the follower is enabled and free"

    def _release(self) -> str:
        self._let_go()
        self._note_release(True)
        return "released; `ulna leader engage` takes over again"

    def _let_go(self) -> None:
        self._engaged = False
        if self._may_lead:
            self._send(None)

    def _note_release(self, released: bool) -> None:
        try:
            if released:
                self._released.parent.mkdir(parents=True, exist_ok=True)
                self._released.touch()
            else:
                self._released.unlink(missing_ok=True)
        except OSError as error:
            self._report(f"a restart will forget this: {self._released}: {error.strerror}")

    def _send(self, goal: Array | None) -> None:
        # Without a stamp it gets no answer, so `command_results` is not flooded.
        names = [] if goal is None else self._robot.names
        message = messages.joint_state(messages.stamp(0), names, position=goal)
        message.header.frame_id = OWNER
        self._overrides.publish(message)

    def _hear_status(self, message: DiagnosticStatus) -> None:
        status = messages.diagnostic_values(message)
        if "modes" not in status:  # `status` is a name that other nodes use too
            return
        if self._resets != status["resets"]:  # the follower has been put somewhere else
            self._resets, self._follower = status["resets"], None
            self._ease.restart()
        free = status["owner"] in ("", OWNER) and status["source"] != "park"
        self._may_lead = status["state"] == "active" and free
        if not self._may_lead:
            self._follower = None

    def _hear_state(self, message: JointState) -> None:
        with suppress(CommandRefused):  # some other node's joints
            self._measured = self._in_order(message)

    def _hear_reference(self, message: JointState) -> None:
        """Starting from the reference keeps a grasp. A torque mode has none."""
        with suppress(CommandRefused):
            self._follower = self._in_order(message) if message.position else self._measured

    def _in_order(self, message: JointState) -> Array:
        return self._robot.match_all(message.name, np.array(message.position))

    def _report(self, text: str) -> None:
        self.get_logger().warning(text)


def main() -> None:
    run_node(LeaderNode)


if __name__ == "__main__":
    main()
