"""Topics and services of the `teleop` node."""
