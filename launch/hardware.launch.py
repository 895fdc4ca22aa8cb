"""`ros2 launch ulna_bringup hardware.launch.py`. `--show-args` lists the arguments."""

from launch import LaunchDescription

from ulna_bringup.ros.launch_description import describe


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments, and start what they call for."""
    return describe("hardware")
