"""Finding each servo's centre pulse and direction, with a person as the sensor."""

from dataclasses import replace

import numpy as np

from ulna_core import HardwareError
from ulna_core.geometry import Array
from ulna_hardware.ouro.calibration import PulseCalibration
from ulna_hardware.ouro.robot import OuroRobot
from ulna_hardware.ouro.world import CENTRE_US, US_PER_RAD
from ulna_hardware.tools.prompter import Prompter

NUDGES_US = {"+": 10, "-": -10, "++": 50, "--": -50}
MAX_TRIM_US = 400
"""A horn that needs more is several teeth out, and would cost the joint part of its range."""
PROBE_US, PROBE_TIME = 150, 0.5


class Centring:
    """Guides a person to each servo's centre and sign."""

    def __init__(self, hardware: OuroRobot, prompter: Prompter) -> None:
        self._hardware, self._prompter = hardware, prompter
        self._flat = np.zeros(hardware.robot.dof)

    def run(self) -> PulseCalibration:
        """Ask about each joint, and return the calibration."""
        self._hardware.activate()
        for index, name in enumerate(self._hardware.robot.names):
            self._centre(index, name)
            self._orient(index, name)
        return self._hardware.calibration

    def _centre(self, index: int, name: str) -> None:
        centres = list(self._hardware.calibration.centre_us)
        while True:
            question = f"{name}, {centres[index]} µs: +, -, ++ or -- moves it; Enter when straight."
            answer = self._prompter.ask(question, self._stream)
            if not answer:
                return
            centre = centres[index] + NUDGES_US.get(answer, 0)
            if abs(centre - CENTRE_US) > max(MAX_TRIM_US, abs(centres[index] - CENTRE_US)):
                self._prompter.say(
                    "That is too far out: refit the horn with firmware/servo_center."
                )
                continue
            centres[index] = centre
            self._hardware.calibration = replace(
                self._hardware.calibration, centre_us=tuple(centres)
            )
            self._hold(self._flat, 0.1)

    def _orient(self, index: int, name: str) -> None:
        signs, probe = list(self._hardware.calibration.sign), self._flat.copy()
        probe[index] = signs[index] * PROBE_US / US_PER_RAD
        self._hold(probe, PROBE_TIME)
        question = f"{name} is bent now. Did it curl towards the back, lifting its head side?"
        signs[index] = 1 if self._prompter.yes(question, self._stream) else -1
        self._hardware.calibration = replace(self._hardware.calibration, sign=tuple(signs))
        self._hold(self._flat, PROBE_TIME)

    def _hold(self, angles: Array, seconds: float) -> None:
        self._hardware.write(angles)
        for _ in range(round(seconds / self._hardware.period)):
            self._stream()

    def _stream(self) -> None:
        """Keep the commands flowing while a person thinks, or the robot would go limp."""
        if fault := self._hardware.read().fault:
            raise HardwareError(f"{fault}; nothing was saved")
        self._hardware.wait(self._hardware.period)
