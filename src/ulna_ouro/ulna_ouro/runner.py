"""Playing on the robot, under the controller manager: its limiter holds, and a fault goes limp."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ulna_control.manager import Manager
from ulna_control.runtime import Runtime
from ulna_core import HardwareError, RobotConfig
from ulna_core.geometry import Array
from ulna_hardware.ouro.robot import OuroRobot
from ulna_ouro.archive import write_arrays
from ulna_ouro.controllers import Playing
from ulna_ouro.dimensions import JOINTS
from ulna_ouro.observation import FRAME_SIZE, Floats, Readings, frame
from ulna_ouro.players import Player

LOG_VERSION = 1


@dataclass(frozen=True, eq=False)
class Row:
    """One control period of a run. Times are in seconds."""

    time: float
    round_trip: float
    senses: Readings
    frame: Floats
    """What the player was shown."""
    command: Array
    """What the limiter let through."""


@dataclass
class Log:
    """The periods of a run."""

    rows: list[Row] = field(default_factory=list)

    def save(self, path: Path) -> None:
        """Write the rows as a NumPy archive, with an array for each column."""
        columns = {
            "version": LOG_VERSION,
            "time_s": [row.time for row in self.rows],
            "round_trip_ms": [1e3 * row.round_trip for row in self.rows],
            "frame": np.reshape([row.frame for row in self.rows], (-1, FRAME_SIZE)),
            "command_rad": np.reshape([row.command for row in self.rows], (-1, len(JOINTS))),
        }
        write_arrays(path, columns)


def run(hardware: OuroRobot, player: Player, seconds: float, log: Log) -> None:
    """Play on configured hardware. However it ends, the robot is left limp and `log` is filled."""

    class ThisPlayer(Playing):
        def __init__(self, robot: RobotConfig) -> None:
            super().__init__(robot, player)

    clock = hardware.link.clock
    manager = Manager(hardware, ThisPlayer, clock=clock)
    runtime = Runtime([manager])
    Readings.from_readings(manager.state.sensors)  # refuse a silent sensor before anything moves
    try:
        manager.enable()
        start = clock.now()
        runtime.deadline = start + hardware.period
        while runtime.deadline - start < seconds + hardware.period / 2:
            hardware.wait(runtime.deadline - clock.now())
            action = player.action
            runtime.cycle()
            if problem := manager.fault or manager.last_refusal:
                elapsed = clock.now() - start
                raise HardwareError(f"stopped after {elapsed:.1f} s, and sent limp: {problem}")
            senses = Readings.from_readings(manager.state.sensors)
            seen, sent = frame(senses, action), manager.drive.limiter.reference
            log.rows.append(Row(clock.now() - start, hardware.link.round_trip, senses, seen, sent))
    finally:
        runtime.shut_down()
