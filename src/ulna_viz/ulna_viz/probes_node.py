"""The `probes` node: `probes/NAME/pose`, `twist` and `accel` for each probe of the robot file."""

from geometry_msgs.msg import AccelStamped, PoseStamped, TwistStamped
from sensor_msgs.msg import JointState

from ulna_core import CommandRefused, ConfigError, load_robot
from ulna_core.ros import messages, qos
from ulna_core.ros.node import UlnaNode, run_node
from ulna_viz.probes import Differentiator, Probes

_TOPICS = {"pose": PoseStamped, "twist": TwistStamped, "accel": AccelStamped}


class ProbesNode(UlnaNode):
    """Publishes each probe's pose, twist and acceleration from `joint_states`."""

    def __init__(self) -> None:
        super().__init__("probes")
        self._robot = load_robot(self.setting("robot", "so101", "a robot's name or YAML file"))
        window = self.setting("window", 5, "samples in each fit; more are smoother and later")
        if window not in range(3, 122, 2):
            raise ConfigError(f"window must be an odd number from 3 to 121, not {window}")
        self._probes = Probes(self._robot)
        self._differentiator = Differentiator(self._robot, window)
        self._topics = {
            name: [
                self.create_publisher(kind, f"probes/{name}/{topic}", qos.STATE)
                for topic, kind in _TOPICS.items()
            ]
            for name in self._probes.names
        }
        self.create_subscription(JointState, "joint_states", self._on_state, qos.STATE)
        self.announce_ready()

    def _on_state(self, state: JointState) -> None:
        robot, stamp = self._robot, messages.nanoseconds(state.header.stamp)
        try:
            position = robot.match_all(state.name, state.position)
            velocity = robot.match_all(state.name, state.velocity) if state.velocity else None
        except CommandRefused as refusal:
            self.get_logger().warning(f"joint_states ignored: {refusal}", throttle_duration_sec=10)
            return
        if (motion := self._differentiator.add(stamp, position, velocity)) is None:
            return
        time, frame = messages.stamp(motion.stamp), self.frame_prefix + robot.base
        for name, reading in self._probes.read(motion).items():
            pose = messages.pose_stamped(time, frame, reading.pose)
            twist, accel = TwistStamped(header=pose.header), AccelStamped(header=pose.header)
            for part, values in ((twist.twist, reading.twist), (accel.accel, reading.acceleration)):
                messages.set_xyz(part.linear, values[:3])
                messages.set_xyz(part.angular, values[3:])
            for publisher, message in zip(self._topics[name], (pose, twist, accel), strict=True):
                publisher.publish(message)


def main() -> None:
    """Run the node."""
    run_node(ProbesNode)


if __name__ == "__main__":
    main()
