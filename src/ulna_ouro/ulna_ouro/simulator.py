"""The model behind the hardware contract, for `ulna sim robot:=ouro`."""

from dataclasses import dataclass

import numpy as np

from ulna_core import CommandRefused, ConfigError, HardwareState, RobotConfig, Simulator
from ulna_core.errors import unknown
from ulna_core.geometry import Array
from ulna_core.sensors import BatteryReading
from ulna_ouro.dimensions import PERIOD, SEGMENTS, TAIL
from ulna_ouro.measured import measured_build, require_joints
from ulna_ouro.plant import BATTERY_VOLTAGE, Plant


@dataclass(frozen=True, eq=False)
class _TimedWrench:
    force: Array
    torque: Array
    until: int
    """The step at which it ends."""


class OuroSimulator(Simulator):
    """The nominal build, starting flat. Unlike the real robot's, its joint state is measured."""

    period = PERIOD

    def __init__(self, robot: RobotConfig, plant: str = "servo") -> None:
        super().__init__(robot)
        require_joints(robot)
        if plant != "servo":
            raise ConfigError(unknown("plant", plant, ["servo"]))
        self.plant = Plant(measured_build(robot))
        self.plant.command(None)
        self._steps, self._resets, self._active = 0, 0, False
        self._pushes: dict[str, _TimedWrench] = {}

    def activate(self) -> None:
        """Power the servos, holding the present pose."""
        self._active = True
        self.plant.command(self.plant.angle)

    def read(self) -> HardwareState:
        """Return the joints' state and the sensors' readings."""
        plant, senses = self.plant, self.plant.sense()
        return HardwareState(
            plant.angle.copy(),
            plant.speed.copy(),
            plant.torque.copy(),
            self._steps * PERIOD,
            resets=self._resets,
            sensors={
                "imu/head": senses.head,
                "imu/mid": senses.mid,
                "battery": BatteryReading(BATTERY_VOLTAGE, senses.current),
                "latch": senses.latched,
            },
        )

    def write(self, command: Array) -> None:
        """Send joint angles, in radians."""
        self.plant.command(command)

    def deactivate(self) -> None:
        """Let the servos go limp."""
        self._active = False
        self.plant.command(None)

    def step(self) -> None:
        """Advance by one control period."""
        data = self.plant.data
        data.xfrc_applied[:] = 0
        for link, push in self._pushes.items():
            if self._steps < push.until:
                body = data.body(link)  # MuJoCo pushes at the centre of mass
                moment = push.torque + np.cross(body.xpos - body.xipos, push.force)
                body.xfrc_applied[:] = (*push.force, *moment)
        self.plant.advance()
        self._steps += 1

    def reset(self) -> None:
        """Lay the robot flat at its start."""
        self.plant = Plant(self.plant.build)
        self._pushes.clear()
        self._resets += 1
        if not self._active:
            self.plant.command(None)

    def push(self, link: str, force: Array, torque: Array, duration: float) -> None:
        """Apply a force (N) and a torque (N m), in the tail's axes, for `duration` seconds."""
        if link not in SEGMENTS:
            raise CommandRefused(unknown("link", link, SEGMENTS))
        base = self.plant.data.body(SEGMENTS[TAIL]).xmat.reshape(3, 3)
        until = self._steps + round(duration / PERIOD)
        self._pushes[link] = _TimedWrench(base @ force, base @ torque, until)
