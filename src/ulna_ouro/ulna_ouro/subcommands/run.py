"""`ulna ouro run`."""

import signal
import sys
from argparse import Namespace
from dataclasses import dataclass
from statistics import fmean, median

from ulna_core import ConfigError, load_robot
from ulna_core.process import HANG_UPS, handling
from ulna_hardware.backends import find_backend
from ulna_hardware.ouro.robot import OuroRobot
from ulna_hardware.tools.device import Device
from ulna_ouro import runner
from ulna_ouro.archive import require_new
from ulna_ouro.measured import require_joints
from ulna_ouro.players import find_player, is_policy
from ulna_ouro.subcommands.console import report

POLICY_GAIN = 0.6
"""A policy has met only simulated robots, so it starts gently."""


@dataclass(frozen=True)
class Played:
    """The report of a run on the robot."""

    motion: str
    gain: float
    seconds: float
    mean_current_a: float
    round_trip_ms: float
    latched: bool


def run(arguments: Namespace) -> None:
    """Play a gait or a policy on the robot, and leave it limp."""
    gain = arguments.gain
    if gain is None:
        gain = POLICY_GAIN if is_policy(arguments.motion) else 1.0
    player, robot = find_player(arguments.motion, gain), load_robot(arguments.robot)
    require_joints(robot)
    if not robot.limp_on_fault:
        raise ConfigError(f"{robot.path} must have `on_fault: limp`: held servos can overheat")
    if arguments.log:
        require_new(arguments.log)
    device = Device(find_backend("ouro"), robot, arguments.port, arguments.calibration)
    device = device.emulated() if arguments.emulate else device
    if player.caution:
        print(f"note: {player.caution}", file=sys.stderr)
    log = runner.Log()
    try:
        with handling(HANG_UPS, signal.default_int_handler), device.configured() as hardware:
            assert isinstance(hardware, OuroRobot)
            runner.run(hardware, player, arguments.seconds, log)
    finally:
        if arguments.log and log.rows:
            log.save(arguments.log)
    played = Played(
        motion=arguments.motion,
        gain=gain,
        seconds=log.rows[-1].time,
        mean_current_a=fmean(row.senses.current for row in log.rows),
        round_trip_ms=1e3 * median(row.round_trip for row in log.rows),
        latched=log.rows[-1].senses.latched,
    )
    text = (
        f"played {played.motion} for {played.seconds:.1f} s at gain {gain:g}: "
        f"{played.mean_current_a:.2f} A, round trip {played.round_trip_ms:.0f} ms, "
        f"latch {'closed' if played.latched else 'open'}; the robot is limp"
    )
    report(arguments, played, text)
