"""The plan in the terms of `ros2 launch`."""
