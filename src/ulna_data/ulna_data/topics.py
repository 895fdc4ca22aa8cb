"""The topics that are recorded unless others are asked for, relative to the robot's namespace."""

RECORDED = (
    *("joint_states", "joint_commands", "tcp_pose", "active_target"),
    *("status", "command_results", "robot_description", "episode/status"),
    *("*_camera/image_raw/compressed", "*_camera/camera_info"),
    *("sim/scene_state", "imu/*", "battery", "latch", "/tf_static"),
    *("teleop/status", "teleop/*/pose", "teleop/*/joy"),
)
"""No target topic is here: `ros2 topic pub --once` waits for one subscriber, and if that were
the recorder, the manager could miss the command."""
