"""Running a plan in one process, without ROS: on wall time, or stepped by a script."""
