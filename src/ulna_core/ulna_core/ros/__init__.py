"""The little that all nodes share. Only this folder of the package imports ROS."""
