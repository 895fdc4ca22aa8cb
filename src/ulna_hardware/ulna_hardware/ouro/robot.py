"""The back end `ouro`: a stock Ouro robot and dongle, byte for byte."""

import math
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from ulna_core import Hardware, HardwareError, HardwareState, RobotConfig
from ulna_core.geometry import Array
from ulna_core.sensors import BatteryReading, ImuReading, Reading
from ulna_hardware.ouro import packets
from ulna_hardware.ouro.calibration import PulseCalibration, find_calibration, require_ouro
from ulna_hardware.ouro.packets import StatusFlags, Telemetry
from ulna_hardware.ouro.robot_link import RobotLink
from ulna_hardware.ouro.settings import LinkSettings
from ulna_hardware.ouro.world import US_PER_RAD
from ulna_hardware.port import Port, as_port

MAX_CURRENT, OVER_CURRENT_TIME = 3.1, 2.0
"""A, and the seconds for which more is borne."""
FIRMWARE_SLEW = 6400 / US_PER_RAD
NO_PACK_MV = 3000
IMU_SCALE = np.repeat((4 * 9.81 / 32768, math.radians(1000) / 32768), 3)
_SILENT = (
    StatusFlags.MID_IMU_SILENT | StatusFlags.HEAD_IMU_SILENT | StatusFlags.CURRENT_SENSOR_SILENT
)


class OuroRobot(Hardware):
    """Hobby servos report nothing, so `position` is where the pulses have been sending them.

    On a fault it goes limp by itself, and ignores `write` until `clear_fault` and `activate`.
    """

    period = RobotLink.period
    state_interfaces = ("position",)
    estimated = ("position",)

    def __init__(
        self,
        robot: RobotConfig,
        port: str | Port = "",
        calibration: str | PulseCalibration = "",
        wait: float = 0.0,
    ) -> None:
        require_ouro(robot)
        super().__init__(robot)
        self.link = RobotLink(as_port(port, packets.BAUD, wait), LinkSettings.of(robot))
        if isinstance(calibration, str):
            calibration = find_calibration(robot, calibration)
        self.calibration = calibration
        self.stale_after = self.link.settings.stale_after
        self._position, self._read_at = robot.home, 0.0
        self._fault, self._straining_since = "", math.inf
        self._restarts = 0
        self._missing = StatusFlags(0)
        """The sensors that the robot was enabled without."""

    def configure(self) -> None:
        """Connect, and wait for telemetry."""
        try:
            self.link.connect()
        except BaseException:
            self.link.port.close()
            raise

    def activate(self) -> None:
        """The servos jump to `position`: nobody knows where a limp one is."""
        link = self.link
        if problem := self.read().fault:
            raise HardwareError(problem)
        link.pulses, began = link.pulses or self.calibration.pulses(self._position), self._read_at
        if not link.until(lambda: link.sampled_at > began and self._live):
            link.go_limp()
            raise HardwareError("the robot does not confirm that its servos are live")
        self._missing = self._telemetry.status & _SILENT

    def read(self) -> HardwareState:
        """Return the estimated joints, the sensors and any fault."""
        link = self.link
        try:
            link.poll()
            self._fault = self._fault or self._problem()
            if self._fault and link.pulses is not None:
                link.pulses = None
                link.send()
        except HardwareError as error:
            self._fault, link.pulses = self._fault or str(error), None
        now = link.clock.now()
        if link.pulses is not None:
            reach = FIRMWARE_SLEW * (now - self._read_at)
            to_go = self.calibration.angles(list(link.pulses)) - self._position
            self._position = self._position + np.clip(to_go, -reach, reach)
        self._read_at, zeros = now, np.zeros(self.robot.dof)
        age = now - link.sampled_at
        return HardwareState(
            self._position, zeros, zeros, now, age, self._fault, sensors=self._sensors()
        )

    def write(self, command: Array) -> None:
        """Send goals, in rad."""
        if not np.isfinite(command).all():
            raise HardwareError("a joint angle is not finite, so it was not sent")
        if self.link.pulses is not None:
            self.link.pulses = self.calibration.pulses(command)
            self.link.command()

    def wait(self, seconds: float) -> None:
        """Let time pass, on the link's clock. Packets are taken in as they come."""
        clock = self.link.clock
        deadline = clock.now() + seconds
        with suppress(HardwareError):  # the next `read` reports it
            while (left := deadline - clock.now()) > 0:
                self.link.receive(left)
        clock.sleep(deadline - clock.now())

    def deactivate(self) -> None:
        """Stop the servos' pulses."""
        self.link.go_limp()

    def cleanup(self) -> None:
        """Close the port."""
        if self.link.pulses is not None:
            with suppress(HardwareError):
                self.link.go_limp()
        self.link.port.close()

    def clear_fault(self) -> None:
        """Forget latched faults, and reconnect."""
        self._fault = ""
        try:
            self.link.connect()
        except HardwareError as error:
            self._fault, self.link.pulses = str(error), None
        self._restarts, self.link.timed_out = self.link.restarts, False

    def diagnostics(self) -> Mapping[str, str]:
        """Return the link's counters and the board's state, for `status`."""
        return self.link.diagnostics() | {
            "port": self.link.port.name,
            "calibration": str(self.calibration.path or ""),
            "board": status_words(self._telemetry.status) or "limp",
        }

    @property
    def _telemetry(self) -> Telemetry:
        assert self.link.telemetry is not None, "the link is not open"
        return self.link.telemetry

    @property
    def _live(self) -> bool:
        return StatusFlags.LIVE in self._telemetry.status

    @property
    def _amperes(self) -> float:
        silent = StatusFlags.CURRENT_SENSOR_SILENT in self._telemetry.status
        return math.nan if silent else self._telemetry.current_ma / 1000

    def _problem(self) -> str:
        link, telemetry = self.link, self._telemetry
        if StatusFlags.LOW_BATTERY in telemetry.status:
            return "the battery is low: charge it. The robot stays limp until it is switched off"
        if link.stale:
            return f"no telemetry for more than {self.stale_after:g} s"
        if link.restarts != self._restarts:
            return "the robot's board restarted"
        if link.timed_out:
            return f"the robot {link.settings.no_command}"
        if link.pulses is None:
            self._straining_since = math.inf
            return ""
        if lost := telemetry.status & _SILENT & ~self._missing:
            return f"a sensor stopped answering ({status_words(lost)})"
        straining = self._amperes > MAX_CURRENT
        since = min(self._straining_since, link.sampled_at) if straining else math.inf
        self._straining_since = since
        if link.sampled_at - since > OVER_CURRENT_TIME:
            return f"the servos drew more than {MAX_CURRENT:g} A for {OVER_CURRENT_TIME:g} s"
        return ""

    def _sensors(self) -> dict[str, Reading]:
        """A silent chip's field repeats its last value, so it is left out."""
        telemetry, status = self._telemetry, self._telemetry.status
        volts = telemetry.battery_mv / 1000 if telemetry.battery_mv > NO_PACK_MV else math.nan
        sensors: dict[str, Reading] = {
            "battery": BatteryReading(volts, self._amperes),
            "latch": bool(telemetry.latch),
        }
        for name, raw, silent in (
            ("mid", telemetry.mid_imu, StatusFlags.MID_IMU_SILENT),
            ("head", telemetry.head_imu, StatusFlags.HEAD_IMU_SILENT),
        ):
            if silent not in status:
                values = IMU_SCALE * raw
                sensors[f"imu/{name}"] = ImuReading(f"imu_{name}", values[:3], values[3:])
        return sensors


def status_words(status: StatusFlags) -> str:
    """Word the status bits."""
    return ", ".join(str(flag.name).lower().replace("_", " ") for flag in status)
