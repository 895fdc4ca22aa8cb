"""The quality-of-service profiles of Ulna's topics. None keeps all, so no publisher blocks."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

STREAM = QoSProfile(depth=10)
"""Reliable, so that it matches reliable and best-effort subscribers alike."""
STATE = QoSProfile(depth=120)
"""As STREAM, with a second of history, so that a recorder that hiccups loses nothing."""
COMMANDS = QoSProfile(depth=256)
"""Deep enough for a burst, since each command and each answer counts."""
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For subscribing where an old message is of no use. It matches any publisher."""

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""A late subscriber gets the last message."""
