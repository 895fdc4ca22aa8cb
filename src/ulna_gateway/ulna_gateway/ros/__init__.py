"""The gateway's topics and services."""
