"""A client for tests that must pass on a machine where the manager stalls."""

import time

from processes import TIMEOUT
from ulna_client import Robot, Unanswered

REPEATABLE = ("joints", "tcp", "trajectory", "push", "mode", "gains", "hold", "pause")


def answered(call):
    """What `call` returns, once it is answered in time. It must be harmless to repeat."""
    deadline = time.monotonic() + TIMEOUT
    while True:
        try:
            return call()
        except Unanswered:
            if time.monotonic() > deadline:
                raise


class PatientRobot(Robot):
    """Unlike `Robot`, it asks again when a harmless command goes unanswered."""

    def __init__(self, url, rate=60, token=None, *, timeout=TIMEOUT, **options):
        super().__init__(url, rate, token, timeout=timeout, **options)

    def _call(self, op, robot, **fields):
        def call():
            return Robot._call(self, op, robot, **fields)

        return answered(call) if op in REPEATABLE else call()
