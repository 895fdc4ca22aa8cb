"""The messages of RViz. Only this folder and the nodes import ROS."""
