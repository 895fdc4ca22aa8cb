"""Four control labs for a class, and the command that grades them."""

from ulna_labs.controllers import JointController, TcpController

__all__ = ["JointController", "TcpController"]
