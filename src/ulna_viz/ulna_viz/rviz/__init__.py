"""What RViz is shown: its configuration, and the shapes drawn over the robot."""
