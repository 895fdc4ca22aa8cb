"""The robot that a bring-up subcommand works on: a back end, a port and a calibration."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ulna_client.clock import Clock
from ulna_core import ConfigError, Hardware, RobotConfig
from ulna_core.geometry import Vector
from ulna_core.loading import build, load_class
from ulna_core.servo_model import AUTO
from ulna_hardware.backends import Backend
from ulna_hardware.emulation.emulator import Emulator
from ulna_hardware.emulation.stepped_port import SteppedPort
from ulna_hardware.port import Port


@dataclass(frozen=True)
class Device:
    """Nothing is opened until it is asked for."""

    backend: Backend
    robot: RobotConfig
    port: str | Port = ""
    calibration: str = ""
    servo: str = AUTO
    imperfect: bool = False
    """Whether its emulator has backlash and sensor noise."""

    @property
    def clock(self) -> Clock:
        """The port's clock."""
        return self.port.clock if isinstance(self.port, Port) else Clock()

    @property
    def emulator(self) -> Emulator | None:
        """The emulator behind the port, if it runs in this process."""
        return self.port.emulator if isinstance(self.port, SteppedPort) else None

    @property
    def _servo_option(self) -> dict[str, str]:
        return {} if self.servo == AUTO else {"servo": self.servo}

    def hardware(self) -> Hardware:
        """Unconfigured, so nothing is open yet."""
        options = {"port": self.port, "calibration": self.calibration} | self._servo_option
        hardware: Hardware = build(load_class(self.backend.hardware, Hardware), self.robot, options)
        return hardware

    @contextmanager
    def configured(self) -> Iterator[Hardware]:
        """Yield configured hardware, and clean it up."""
        hardware = self.hardware()
        try:
            hardware.configure()
            yield hardware
        finally:
            hardware.cleanup()

    def make_emulator(
        self, faults: Sequence[str] = (), scene: str = "empty", seed: int | None = None
    ) -> Emulator:
        """Build the back end's emulator, which is given only the options that were changed."""
        if not self.backend.emulator:
            raise ConfigError(f"the back end {self.backend.hardware} has no emulator")
        options: dict[str, object] = {"calibration": self.calibration, **self._servo_option}
        options |= {"scene": scene} if scene != "empty" else {}
        options |= {"seed": seed} if seed is not None else {}
        options |= {"imperfect": True} if self.imperfect else {}
        emulator: Emulator = build(load_class(self.backend.emulator, Emulator), self.robot, options)
        for fault in faults:
            emulator.inject(fault)
        return emulator

    def with_max_speed(self, speeds: Vector) -> "Device":
        """Return a copy with these speed limits, in rad/s."""
        pairs = zip(self.robot.joints, speeds, strict=True)
        joints = tuple(replace(joint, max_speed=float(speed)) for joint, speed in pairs)
        return replace(self, robot=replace(self.robot, joints=joints))

    def emulated(self, faults: Sequence[str] = ()) -> "Device":
        """The same robot on a new emulator, in stepped time."""
        return replace(self, port=SteppedPort(self.make_emulator(faults)))
