"""A stock Ouro robot behind its dongle."""

from dataclasses import replace

from ulna_core import CommandRefused, RobotConfig
from ulna_core.errors import unknown
from ulna_hardware.emulation.emulator import Fault, Truth, number
from ulna_hardware.ouro.calibration import find_calibration, require_ouro
from ulna_hardware.ouro.emulation.cores import Core
from ulna_hardware.ouro.emulation.link import LinkEmulator
from ulna_hardware.ouro.emulation.pins import CHIPS, RobotPins
from ulna_hardware.ouro.settings import LinkSettings
from ulna_hardware.ouro.world import CENTRE_US, OuroWorld, load_world


class OuroRobotEmulator(LinkEmulator):
    """Its servos are fitted as the calibration says, so a real robot's file can be rehearsed."""

    loop_period = 0.005

    def __init__(
        self, robot: RobotConfig, calibration: str = "", world: OuroWorld | None = None
    ) -> None:
        require_ouro(robot)
        super().__init__(LinkSettings.of(robot))
        self.world = world or load_world(robot)
        self.pins = RobotPins(self.world.sense())
        fitted = find_calibration(robot, calibration)
        self._centres, self._signs = list(fitted.centre_us), list(fitted.sign)
        self._robot, self._steps = robot, 0
        self._forced: dict[str, float] = {}

    def truth(self) -> Truth:
        """Return the joints' angles, and which servos have pulses."""
        names, angles = self._robot.names, self.world.positions().tolist()
        powered = dict.fromkeys(names, self.pins.pulses is not None)
        return Truth(dict(zip(names, angles, strict=False)), powered)

    def faults(self) -> dict[str, Fault]:
        """Return the link's faults and the robot's."""
        return super().faults() | {
            "battery": self._battery,
            "current": self._current,
            "silence": self._silence,
            "reverse": self._reverse,
            "centre": self._centre,
        }

    def _boot(self, settings: LinkSettings) -> Core:
        return Core.robot(settings, self.pins, self._state_out)

    def _loop(self) -> None:
        senses = self.world.sense()
        current = self._forced.get("current") if self.pins.pulses else None
        self.pins.senses = replace(
            senses,
            battery=self._forced.get("battery", senses.battery),
            current=current or senses.current,
        )
        super()._loop()

    def _run_world(self) -> None:
        while (self._steps + 1) * self.world.period <= self.time + 1e-9:
            self._steps += 1
            self.world.step(self.pins.pulses and self._as_ideal(self.pins.pulses))

    def _as_ideal(self, pulses: list[int]) -> list[int]:
        """The pulses that would turn ideally fitted servos to the same angles."""
        servos = zip(pulses, self._centres, self._signs, strict=True)
        return [CENTRE_US + sign * (pulse - centre) for pulse, centre, sign in servos]

    def _reboot(self, seconds: str) -> None:
        """reset the robot's board, which is back after this long"""
        super()._reboot(seconds)
        self.pins.pulses = None

    def _battery(self, volts: str) -> None:
        """set the pack's voltage"""
        self._forced["battery"] = number(volts, 0, 12)

    def _current(self, amperes: str) -> None:
        """have the servos draw this much while they are live; 0 ends it"""
        self._forced["current"] = number(amperes, 0, 20)

    def _silence(self, *chip: str) -> None:
        """loosen mid_imu, head_imu or current; with none named, all answer again"""
        for name in chip:
            if name not in CHIPS:
                raise CommandRefused(unknown("chip", name, CHIPS))
        self.pins.silent = {CHIPS[name] for name in chip}

    def _reverse(self, joint: str) -> None:
        """fit a servo the other way round"""
        self._signs[self._robot.index(joint)] *= -1

    def _centre(self, joint: str, microseconds: str) -> None:
        """fit a horn so that this pulse makes the joint straight"""
        self._centres[self._robot.index(joint)] = round(number(microseconds, 500, 2500))
