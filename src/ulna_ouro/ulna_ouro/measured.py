"""The ranges of builds, narrowed to what was measured on one robot."""

from ulna_core import load_robot
from ulna_ouro.builds import Ranges


def measured_ranges(sysid: str | None, magnet: float | None) -> Ranges:
    """`sysid` is the robot file that `ulna sysid` wrote, and `magnet` the pull-off force in N."""
    ranges = Ranges()
    if sysid is not None:
        robot = load_robot(sysid)
        servo = robot.settings.section("servo")
        delay, slew = servo.number("delay", low=0, high=0.5), servo.number("slew", low=0.1)
        ranges = ranges.around_servos(delay, slew)
    return ranges if magnet is None else ranges.around_magnet(magnet)
