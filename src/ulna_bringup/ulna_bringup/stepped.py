"""Where earlier releases had `SteppedRobot`."""

from ulna_control.stepped import SteppedRobot

__all__ = ["SteppedRobot"]
