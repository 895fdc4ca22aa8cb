"""Simulated cameras. They run beside the control loop, so a slow frame delays no control."""
