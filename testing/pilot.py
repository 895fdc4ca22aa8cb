"""An operator for either emulated headset. It steers by what it sees of the simulation, and
squeezes again after a hold, so a starved machine only makes it slower.
"""

import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from visualization_msgs.msg import MarkerArray

from processes import wait_for
from ulna_core import load_robot
from ulna_core.geometry import quaternion_from_rotation, rotation_from_rpy
from ulna_core.ros import messages, qos
from ulna_teleop import vectors as v
from ulna_teleop.ik import DecoupledIK
from ulna_teleop.mapping import XR_TO_ROS

STEP, TURN_STEP = 0.004, 0.03
"""m and rad a frame."""
OPEN, CLOSED = 0.45, 1.0
"""Of the trigger's travel."""
PATIENCE = 120.0


class Pilot:
    """`arm` is the robot's probe. With two robots, give this one's `namespace` and `paired`."""

    def __init__(self, ros, headset, arm, robot="so101", side="right", namespace="", paired=False):
        self.headset, self.arm, self.side = headset, arm, side
        self._hand, self._robot = headset.hands[side], load_robot(robot)
        self._seen = DecoupledIK(self._robot)
        prefix = f"/{namespace}/" if namespace else "/"
        self._key = f"{namespace}/" if paired else ""
        self._latest = {}
        for kind, topic in (
            (DiagnosticStatus, f"{'/' if paired else prefix}teleop/status"),
            (DiagnosticStatus, f"{prefix}episode/status"),
            (MarkerArray, f"{prefix}sim/scene_state"),
        ):
            name = topic.split("/")[-2]
            self._latest[name] = ros.listen(kind, topic, qos.LATCHED)

    @property
    def status(self):
        return messages.diagnostic_values(self._newest("teleop"))

    @property
    def episode(self):
        return messages.diagnostic_values(self._newest("episode"))

    @property
    def clutch(self):
        return self.status[f"{self._key}clutch"]

    @property
    def text(self):
        return self.status[f"{self._key}text"]

    def where(self, name):
        """The position of one of the scene's boxes."""
        markers = self._newest("sim").markers
        return next(messages.xyz(m.pose.position) for m in markers if m.ns == name)

    def squeeze(self):
        """Take the arm, unless it is following already."""

        def attempt():
            self.headset.press(self.side, grip=0)
            self.headset.press(self.side, grip=1)
            return self.soon(lambda: self.clutch == "following")

        if not (self.clutch == "following" and self._hand.buttons.get("grip")):
            wait_for(attempt, "the arm to follow", PATIENCE)

    def let_go(self):
        """Hand the arm back. After a hold that takes another squeeze."""

        def attempt():
            self.squeeze()
            self.headset.press(self.side, grip=0)
            return self.soon(lambda: self.clutch == "free")

        wait_for(attempt, "the arm to be handed back", PATIENCE)

    def glide(self, shift, turn=v.ZERO):
        """Move the hand by a vector and a rotation vector in the robot's axes, or until a hold."""
        steps = int(max(np.linalg.norm(shift) / STEP, np.linalg.norm(turn) / TURN_STEP)) + 1
        shift, turn = (v.rotate(v.inverse(XR_TO_ROS), v.scale(x, 1 / steps)) for x in (shift, turn))
        for _ in range(steps):
            if self.clutch != "following":
                return
            self._hand.position = v.add(self._hand.position, shift)
            self._hand.rotation = v.multiply(v.exp(turn), self._hand.rotation)
            self.headset.sync()

    def steer(self, tcp, rotation=None, within=0.002):
        """Bring the TCP to a position and a quaternion, by default the one that it has."""
        rotation = rotation or self._look().rotation
        wrist = v.sub(v.vec(tcp), v.rotate(rotation, self._seen.chain.tool_offset))

        def attempt():
            self.squeeze()
            self._settle()
            seen = self._look()
            turn = v.between(seen.rotation, rotation)
            if np.linalg.norm(v.sub(seen.tcp, tcp)) < within and np.linalg.norm(turn) < 0.05:
                return True
            self.glide(v.sub(wrist, seen.point), turn)
            return False

        wait_for(attempt, f"the TCP at {tcp}", PATIENCE)

    def pull_trigger(self, travel, until):
        """Set the trigger, and keep the arm until the jaw's angle satisfies `until`."""

        def attempt():
            self.squeeze()
            if "Pull the trigger" in self.text:
                self.headset.press(self.side, trigger=CLOSED)
            self.headset.press(self.side, trigger=travel)
            return until(self.arm.position[self._robot.gripper])

        wait_for(attempt, "the jaw", PATIENCE)

    def feel(self, strength):
        """Keep the arm until the controller vibrates at least so strongly."""

        def attempt():
            self.squeeze()
            self.headset.sync()
            return self.headset.pulse[self.side] >= strength

        wait_for(attempt, "the vibration", PATIENCE)

    def pick_cube(self, height=0.06):
        """Grasp the cube and lift it. The grip is still squeezed afterwards."""
        cube = self.where("cube")
        self.pull_trigger(0.3, lambda jaw: jaw > 0.65)
        self._above(cube, 0.06, within=0.004)
        self._above(cube, 0.009)
        self.pull_trigger(CLOSED, lambda jaw: jaw < 0.3 and self._commanded_jaw() < 0)
        self.feel(0.8)
        self._above(cube, height, within=0.004)

    def drop_in_tray(self):
        tray = self.where("tray")
        self._above(tray, 0.06, within=0.004)
        self._above(tray, 0.022, within=0.004)
        self.pull_trigger(OPEN, lambda jaw: jaw > 0.35)
        self._above(tray, 0.06, within=0.004)

    def start_episode(self):
        self._button("right", "recording")

    def keep_episode(self):
        self._button("right", "idle")

    def discard_episode(self):
        self._button("left", "idle")

    def _button(self, side, state):
        """Hold B or Y until the recorder is in a state. A stall cancels a press: try again."""

        def attempt():
            self.headset.press(side, upper=0)
            if self.episode["state"] != state:
                self.headset.press(side, upper=1)
            return self.soon(lambda: self.episode["state"] == state, 4.0)

        wait_for(attempt, f"the recorder to be {state}", PATIENCE)
        self.headset.press(side, upper=0)

    def _above(self, place, height, within=0.002):
        """Fingers down, with the fixed one on the near side of `place`."""
        bearing = np.arctan2(place[1], place[0] - 0.04)
        x, y = place[:2] - 0.016 * np.array([np.cos(bearing), np.sin(bearing)])
        down = quaternion_from_rotation(rotation_from_rpy((0, np.pi, bearing)))
        self.steer((x, y, height), down, within)

    def _commanded_jaw(self):
        return self.arm.commands[-1].position[self._robot.gripper_index]

    def _look(self):
        position = self.arm.states[-1].position
        self._seen.reset([position[index] for index in self._robot.arm])
        return self._seen

    def _settle(self):
        def still():
            states = self.arm.wait_for_states(12)
            return (
                np.ptp([state.position for state in states], axis=0)[self._robot.arm].max() < 2e-3
            )

        wait_for(still, "the arm to come to rest")

    def _newest(self, name):
        heard = wait_for(lambda: self._latest[name], f"the status of {name}")
        del heard[:-1]
        return heard[-1]

    def soon(self, condition, seconds=1.0):
        """Whether something comes true before it is time to try again."""
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                return False
            self.headset.sync()
        return True
