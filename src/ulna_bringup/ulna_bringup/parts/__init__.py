"""The parts of a launch. Each module here has `ARGUMENTS` and `nodes(setup)`, and is found by it.

A part is imported by `ros2 launch`, whose Python may lack Ulna's pip dependencies. So it
imports no ROS, Pinocchio or MuJoCo.
"""
