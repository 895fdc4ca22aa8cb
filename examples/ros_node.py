"""A ROS 2 node that knows nothing of Ulna: it sends the TCP to a point, and waits for it there.

ulna sim                       # or: ros2 launch ulna_bringup sim.launch.py
python examples/ros_node.py    # in another terminal
"""

import math

import rclpy
from geometry_msgs.msg import Point, PointStamped, PoseStamped
from rclpy.node import Node

TARGET = (0.25, -0.05, 0.12)  # m, in base_link


class Reach(Node):
    """Repeats the target, since the first may go out before the manager has been discovered."""

    def __init__(self) -> None:
        super().__init__("reach")
        self.distance = math.inf
        self._targets = self.create_publisher(PointStamped, "target_point", 10)
        self.create_subscription(PoseStamped, "tcp_pose", self._on_pose, 10)
        self.create_timer(0.5, self._send)

    def _send(self) -> None:
        x, y, z = TARGET
        self._targets.publish(PointStamped(point=Point(x=x, y=y, z=z)))

    def _on_pose(self, message: PoseStamped) -> None:
        point = message.pose.position
        self.distance = math.dist((point.x, point.y, point.z), TARGET)


rclpy.init()
node = Reach()
while node.distance > 0.005:
    rclpy.spin_once(node)
print(f"within {1e3 * node.distance:.0f} mm of {TARGET}")
node.destroy_node()
rclpy.shutdown()
