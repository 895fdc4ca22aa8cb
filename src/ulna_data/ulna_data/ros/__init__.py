"""The recorder's side of the ROS graph."""
