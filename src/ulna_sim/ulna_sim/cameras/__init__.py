"""Simulated cameras. They run in a process of their own, so a slow frame delays no control."""
