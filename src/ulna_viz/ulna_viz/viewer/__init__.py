"""The browser viewer. It is a client of the gateway, and needs no ROS."""
