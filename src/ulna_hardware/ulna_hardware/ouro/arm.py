"""The back end `ouro_arm`: bus servos behind the dongle, the radio and a board of their own."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from ulna_core import HardwareError, RobotConfig
from ulna_core.servo_model import AUTO
from ulna_hardware import sts
from ulna_hardware.arm.servo_arm import ServoArm
from ulna_hardware.arm.transport import (
    EEPROM_TIME,
    ENTRY_TIME,
    INFO_SIZE,
    Feedback,
    ServoInfo,
    ServoTransport,
    Zeroing,
    cut_out,
    eeprom_writes,
    lost_power,
)
from ulna_hardware.ouro import packets
from ulna_hardware.ouro.arm_link import ArmLink
from ulna_hardware.ouro.packets import (
    ArmMode,
    ArmState,
    Cause,
    RegisterRequest,
    RequestOutcome,
    Want,
)
from ulna_hardware.ouro.settings import LinkSettings
from ulna_hardware.port import Port, as_port
from ulna_hardware.sts import Register

TRIES = 4


class OuroArm(ServoArm):
    """An arm behind the radio. `wait` is the seconds that the port may take to appear."""

    def __init__(
        self,
        robot: RobotConfig,
        port: str | Port = "",
        calibration: str = "",
        wait: float = 0.0,
        servo: str = AUTO,
    ) -> None:
        self.link = ArmLink(as_port(port, packets.BAUD, wait), LinkSettings.of(robot))
        super().__init__(robot, RadioTransport(self.link), calibration, servo)


class RadioTransport(ServoTransport):
    """The arm's board is the bus's master."""

    def __init__(self, link: ArmLink) -> None:
        self._link, self.clock, self.port = link, link.clock, link.port
        self.period = link.period
        self._engaged_boot: int | None = None

    def open(self, ids: Sequence[int], patience: float) -> None:
        """Start a session with the board."""
        self._link.connect(list(ids))

    def close(self) -> None:
        """Have the board hold, and close the port."""
        self._link.want = Want.WATCH
        with suppress(HardwareError):
            self._link.send()  # if this is lost, the board's watchdog does the same
        self._link.port.close()

    def describe(self) -> dict[int, ServoInfo]:
        """Read each servo's settings through the board."""
        memories = {servo: self._read(servo, 0, INFO_SIZE) for servo in self._link.ids}
        return {servo: ServoInfo.from_memory(m) for servo, m in memories.items() if m is not None}

    def poll(self) -> Mapping[int, Feedback]:
        """Return the feedback that has come since the last call."""
        try:
            self._link.poll()
        except HardwareError:  # else the reconnect would deliver goals that were made without state
            self._link.want = Want.WATCH
            raise
        if self._link.stale:  # else a radio that came back in time would deliver far-off goals
            self._link.want = Want.WATCH
        fresh, self._link.feedback = self._link.feedback, {}
        return fresh

    def engage(self, goals: Mapping[int, int], outside: Sequence[int] = ()) -> None:
        """Ask the board to drive, and wait for its decision."""
        link, began = self._link, self.clock.now()
        link.goals = [goals[servo] for servo in link.ids]
        link.want, link.permit = Want.DRIVE, self._state.permit

        def decided() -> bool:
            started = self._state.mode is ArmMode.DRIVING and link.sampled_at > began
            return started or self._state.permit != link.permit

        if link.until(decided) and self._state.permit == link.permit:
            self._engaged_boot = self._state.boot
            if outside:  # the board brings them in
                link.stream(ENTRY_TIME)
            return
        link.want = Want.WATCH
        if self._state.permit != link.permit:
            raise HardwareError(f"the arm's board would not start: {self._cause()}")
        if link.stale:
            raise link.lost()
        raise HardwareError("the arm's board would not start: not all of its servos answer")

    def send(self, goals: Mapping[int, int]) -> None:
        """Send the board a command with these goals."""
        self._link.goals = [goals[servo] for servo in self._link.ids]
        self._link.command()

    def release(self) -> list[int]:
        """Have the board go limp, and return the servos that did not confirm."""
        link, self._engaged_boot = self._link, None

        def limp() -> bool:
            link.permit = self._state.permit
            return self._state.mode is ArmMode.LIMP

        link.want = Want.RELEASE
        try:
            if not link.until(limp):
                raise link.lost()
            return [servo for servo in link.ids if not self._holds(servo, sts.TORQUE_ENABLE, 0)]
        finally:
            link.want = Want.WATCH  # a release that came late would drop the arm unannounced

    def store(self, servo: int, zeroing: Zeroing) -> None:
        """Write what differs in a servo's offset and range."""
        for register, value in eeprom_writes(servo, self._read(servo, 0, INFO_SIZE), zeroing):
            self._write(servo, register, value)

    def fault(self) -> str:
        """Say why the board has stopped driving."""
        if self._engaged_boot is None:
            return ""
        if self._state.boot != self._engaged_boot:
            return "the arm's board restarted; the servos keep their last goals"
        if self._link.want is Want.WATCH:
            return f"no state from the arm: {self._link.lost()}"
        if self._state.permit != self._link.permit:
            return f"the arm's board is holding: {self._cause()}"
        return ""

    def diagnostics(self) -> Mapping[str, str]:
        """Return the link's counters, and the board's mode."""
        own = {"board": self._state.mode.name.lower()} if self._link.state else {}
        return self._link.diagnostics() | own | {"replies_missed": str(self._link.lost_replies)}

    @property
    def _state(self) -> ArmState:
        assert self._link.state is not None, "the link is not open"
        return self._link.state

    def _read(self, servo: int, address: int, count: int) -> bytes | None:
        data = b""
        while (size := min(count - len(data), packets.MAX_REGISTERS)) > 0:
            request = RegisterRequest(servo_id=servo, address=address + len(data), size=size)
            answers = (self._link.ask(request) for _ in range(TRIES))
            answer = next((each for each in answers if each.outcome is RequestOutcome.DONE), None)
            if answer is None:
                return None
            data += answer.data[:size]
        return data

    def _holds(self, servo: int, register: Register, value: int) -> bool:
        return self._read(servo, register.address, register.size) == register.encode(value)

    def _write(self, servo: int, register: Register, value: int) -> None:
        request = RegisterRequest(
            0, True, servo, register.address, register.size, register.encode(value)
        )
        for _ in range(TRIES):
            if self._link.ask(request).outcome is RequestOutcome.REFUSED:
                raise HardwareError("the arm's board changes no settings until the arm is released")
            self._link.stream(EEPROM_TIME)
            if self._holds(servo, register, value):
                return
        raise HardwareError(f"servo {servo} did not take register {register.address}")

    def _cause(self) -> str:
        """Why the board's permit last changed."""
        state, link = self._state, self._link
        culprits = [servo for place, servo in enumerate(link.ids) if state.culprits >> place & 1]
        return {
            Cause.NONE: "it has restarted",
            Cause.ASKED: "a host told it to stop",
            Cause.HOST_SILENT: f"it {link.settings.no_command}",
            Cause.SERVO_SILENT: f"the servos with the IDs {culprits} stopped answering",
            Cause.OUT_OF_RANGE: f"the servos with the IDs {culprits} are outside their ranges",
            Cause.SERVO_RESTARTED: lost_power(culprits),
            Cause.SERVO_CUT_OUT: cut_out(culprits),
        }[state.cause]
