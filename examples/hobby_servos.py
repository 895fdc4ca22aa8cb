"""A back end of your own: hobby servos on a board that takes a line of pulse widths.

    python examples/hobby_servos.py
    ulna hardware hardware_type:=examples/hobby_servos.py:HobbyServos usb_port:=/dev/ttyUSB0

Such servos report nothing, so the arm must lie in its rest pose at the start. With no port, the
lines go to pyserial's loopback.
"""

import math
import time
from collections.abc import Iterable

import numpy as np
import serial

import ulna
from ulna_core import Hardware, HardwareError, HardwareState, RobotConfig
from ulna_core.geometry import Array

CENTRE, PER_RADIAN = 1500, 2000 / (1.5 * math.pi)  # µs, for servos that turn by 270°


class HobbyServos(Hardware):
    """The servos are taken to be where they were sent, and the state says so."""

    period = 0.02
    state_interfaces = estimated = ("position",)

    def __init__(self, robot: RobotConfig, port: str = "loop://") -> None:
        super().__init__(robot)
        self._serial = serial.serial_for_url(port, 115200, write_timeout=0.1, do_not_open=True)
        self._position = robot.home if robot.rest is None else robot.rest

    def configure(self) -> None:
        self._reopen()

    def activate(self) -> None:
        self._reopen()
        self.write(self._position)

    def read(self) -> HardwareState:
        unknown = np.zeros(self.robot.dof)
        return HardwareState(self._position, unknown, unknown, time.monotonic())

    def write(self, command: Array) -> None:
        self._send(CENTRE + PER_RADIAN * command)
        self._position = command.copy()

    def deactivate(self) -> None:
        self._send([0] * self.robot.dof)  # a servo without pulses is limp

    def cleanup(self) -> None:
        self._serial.close()

    def _reopen(self) -> None:
        try:
            self._serial.close()
            self._serial.open()
        except OSError as error:
            raise HardwareError(f"cannot open the servo board: {error}") from None

    def _send(self, widths: Iterable[float]) -> None:
        try:
            self._serial.read(self._serial.in_waiting)  # whatever it echoes
            self._serial.write(f"{' '.join(f'{width:.0f}' for width in widths)}\n".encode())
        except OSError as error:
            raise HardwareError(f"lost the servo board: {error}") from None


if __name__ == "__main__":
    with ulna.open_hardware(f"{__file__}:HobbyServos", enable=True) as robot:
        robot.home()
        arrived = robot.wait_until_reached(robot.description().home, timeout=60)
        print(f"at home: {arrived}; estimated: {', '.join(robot.status().estimated)}")
