"""The parts of a launch. Each module here has `ARGUMENTS` and `nodes(setup)`, and is found by it.

A part is imported by `ros2 launch`, and to print `--help`. So it imports no ROS, Pinocchio
or MuJoCo.
"""
