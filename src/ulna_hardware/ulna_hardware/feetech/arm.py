"""The back end `feetech`."""

from ulna_core import RobotConfig
from ulna_core.servo_model import AUTO
from ulna_hardware.arm.servo_arm import ServoArm
from ulna_hardware.feetech.packets import BAUD
from ulna_hardware.feetech.transport import BusTransport
from ulna_hardware.port import Port, as_port


class FeetechArm(ServoArm):
    """An arm on its USB bus adapter. `wait` is the seconds that the port may take to appear."""

    def __init__(
        self,
        robot: RobotConfig,
        port: str | Port = "",
        calibration: str = "",
        wait: float = 0.0,
        servo: str = AUTO,
    ) -> None:
        super().__init__(robot, BusTransport(as_port(port, BAUD, wait)), calibration, servo)
        self.transport.period = self.period
