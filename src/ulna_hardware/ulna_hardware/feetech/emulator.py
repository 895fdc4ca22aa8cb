"""A bus of STS servos as a host sees it: their answers, and the time that bytes take."""

import math
import random
from collections import deque
from pathlib import Path

from ulna_core import RobotConfig
from ulna_core.scene import SceneBox
from ulna_core.servo_model import AUTO, with_servo
from ulna_hardware import sts
from ulna_hardware.calibration.file import read_calibration
from ulna_hardware.emulation.emulator import Emulator, Fault, Truth
from ulna_hardware.feetech.emulated_arm import BROWNOUT, EmulatedArm, made_up_calibration
from ulna_hardware.feetech.emulated_faults import BusFaults
from ulna_hardware.feetech.emulated_servo import EmulatedServo
from ulna_hardware.feetech.packets import BROADCAST, BYTE_TIME, Instruction, Packet, Parser

TURNAROUND = 20e-6
"""Seconds before each reply, on top of the servo's own return delay. Assumed."""
QUIET = 0.05
"""Seconds after which half a request is forgotten."""


class BusEmulator(Emulator):
    """`calibration` is a file whose values the servos hold. Without one they are made up."""

    def __init__(
        self,
        robot: RobotConfig,
        calibration: str = "",
        seed: int | None = None,
        scene: str = "empty",
        servo: str = AUTO,
        imperfect: bool = False,
    ) -> None:
        robot = with_servo(robot, servo, imperfect)
        held = read_calibration(Path(calibration), robot) if calibration else None
        self.arm = EmulatedArm(robot, held or made_up_calibration(robot), scene, seed)
        self._faults, self._random = BusFaults(self.arm), random.Random(seed or 0)
        self._parser = Parser()
        self._requests: deque[tuple[float, list[Packet]]] = deque()
        self._replies: deque[tuple[float, bytes]] = deque()
        self._sent_until = self._answered_until = 0.0

    def receive(self, data: bytes) -> None:
        """Put the host's bytes on the wire."""
        if self.time - self._sent_until > QUIET:
            self._parser = Parser()
        self._sent_until = max(self.time, self._sent_until) + len(data) * BYTE_TIME
        self._requests.append((self._sent_until, self._parser.feed(data)))
        if self._faults.echoing:
            self._replies.append((self._sent_until, data))

    def advance(self, until: float) -> bytes:
        """Carry out the requests that have arrived, and return the replies that are due."""
        while self._requests and self._requests[0][0] <= until:
            heard_at, requests = self._requests.popleft()
            self.arm.advance(heard_at)
            for request in requests:
                self._carry_out(request, heard_at)
        self.arm.advance(until)
        self.time, output = until, b""
        while self._replies and self._replies[0][0] <= until:
            output += self._replies.popleft()[1]
        return output

    def next_due(self) -> float:
        """Replies are handed over a burst at a time, as a USB adapter does."""
        if self._requests:
            return self._requests[0][0]
        return self._replies[-1][0] if self._replies else math.inf

    def truth(self) -> Truth:
        """Return the links' angles, and which motors are driven."""
        arm, names = self.arm, self.arm.robot.names
        return Truth(
            dict(zip(names, arm.world.angle.tolist(), strict=True)),
            {name: servo.driving for name, servo in zip(names, arm.servos, strict=True)},
        )

    def scene(self) -> list[SceneBox]:
        """Return the objects around the arm."""
        return list(self.arm.world.boxes())

    def faults(self) -> dict[str, Fault]:
        """Return the cable's faults and the bus's."""
        return super().faults() | self._faults.by_name()

    def _carry_out(self, request: Packet, now: float) -> None:
        code, data = request.code, request.data
        if code in (Instruction.READ, Instruction.SYNC_READ):
            self.arm.measure()
        if code == Instruction.SYNC_READ and len(data) >= 2:
            for servo in data[2:]:
                asked = self._addressed(servo) if servo != BROADCAST else []
                self._reply(asked, [s.memory[data[0] :][: data[1]] for s in asked], now)
                if not asked and self._faults.chained:
                    break
            return
        if code == Instruction.SYNC_WRITE and len(data) >= 2:
            for start in range(2, len(data) - data[1], data[1] + 1):
                for target in self._addressed(data[start]):
                    target.write(data[0], data[start + 1 : start + 1 + data[1]], now)
        else:
            answers = {s: self._obey(s, request, now) for s in self._addressed(request.id)}
            if request.id != BROADCAST or code == Instruction.PING:
                given = {servo: answer for servo, answer in answers.items() if answer is not None}
                self._reply(list(given), list(given.values()), now)
        if code not in (Instruction.PING, Instruction.READ):
            self.arm.steer()

    def _obey(self, servo: EmulatedServo, request: Packet, now: float) -> bytearray | None:
        """Returns the data of the servo's reply, if it gives one."""
        code, data = request.code, request.data
        if code == Instruction.PING:
            return bytearray()
        if code == Instruction.READ and len(data) == 2:
            return servo.memory[data[0] :][: data[1]]
        if code == Instruction.WRITE and data:
            servo.write(data[0], data[1:], now)
        elif code == Instruction.STAGE and data:
            servo.staged = (data[0], data[1:])
        elif code == Instruction.APPLY and servo.staged:
            servo.write(*servo.staged, now)
            servo.staged = None
        else:
            return None
        return bytearray() if servo[sts.ANSWERS_WRITES] else None

    def _addressed(self, address: int) -> list[EmulatedServo]:
        return [
            servo
            for servo in self.arm.servos
            if address in (servo.id, BROADCAST)
            and servo.id not in self._faults.silent
            and servo.connected
            and self.arm.volts >= BROWNOUT
            and sts.BAUDS[servo[sts.BAUD_CODE] % len(sts.BAUDS)] == self.baud
        ]

    def _reply(self, servos: list[EmulatedServo], data: list[bytearray], now: float) -> None:
        """Servos that share an ID answer at once, which garbles four replies in ten."""
        if not servos:
            return
        servo, faults, chance = servos[0], self._faults, self._random.random
        reply = bytearray(Packet(servo.id, servo.alarms, bytes(data[0][:244])).encode())
        start = max(now, self._answered_until) + TURNAROUND + 2e-6 * servo[sts.RETURN_DELAY]
        self._answered_until = start + len(reply) * BYTE_TIME
        if chance() < faults.corrupt_share or (len(servos) > 1 and chance() < 0.4):
            reply[self._random.randrange(len(reply))] ^= self._random.randrange(1, 256)
        if chance() >= faults.lost_share:
            self._replies.append((self._answered_until + faults.held_back, bytes(reply)))
