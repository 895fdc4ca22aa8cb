"""What can be made to go wrong with an emulated arm. Each docstring is that fault's help."""

from ulna_core import CommandRefused
from ulna_hardware import sts3215 as sts
from ulna_hardware.emulation.emulator import Fault, number
from ulna_hardware.feetech.emulated_arm import EmulatedArm
from ulna_hardware.feetech.emulated_servo import MEMORY_SIZE, EmulatedServo


class BusFaults:
    """The attributes are the state of the wire, which the emulator reads."""

    def __init__(self, arm: EmulatedArm) -> None:
        self._arm = arm
        self.lost_share = self.corrupt_share = 0.0
        self.held_back = 0.0
        self.silent: set[int] = set()
        self.echoing = self.chained = False

    def by_name(self) -> dict[str, Fault]:
        faults: tuple[Fault, ...] = (
            *(self.loss, self.corrupt, self.silence, self.chain, self.echo, self.latency),
            *(self.alarm, self.voltage, self.temperature, self.power_cycle, self.delay, self.slew),
            *(self.block, self.obstacle, self.move, self.sweep, self.free),
            *(self.reverse, self.swap, self.uncalibrate, self.poke),
        )
        return {fault.__name__: fault for fault in faults}

    def loss(self, share: str) -> None:
        """lose this share of replies"""
        self.lost_share = number(share, 0, 1)

    def corrupt(self, share: str) -> None:
        """damage this share of replies"""
        self.corrupt_share = number(share, 0, 1)

    def silence(self, *id: str) -> None:
        """cut these servos off the bus; none brings all back"""
        self.silent = {self._servo(word).id for word in id}

    def chain(self) -> None:
        """in a sync read, an absent servo silences those after it"""
        self.chained = True

    def echo(self) -> None:
        """the adapter echoes each request"""
        self.echoing = True

    def latency(self, seconds: str) -> None:
        """the adapter holds back each reply for so long"""
        self.held_back = number(seconds, 0, 1)

    def alarm(self, id: str, bits: str) -> None:
        """set error bits: 1 voltage, 2 sensor, 4 heat, 8 current, 32 overload"""
        self._servo(id).forced_alarms = int(number(bits, 0, 127))

    def voltage(self, volts: str) -> None:
        """change the supply"""
        self._arm.volts = number(volts, 0.1, 25)

    def temperature(self, id: str, celsius: str) -> None:
        """heat or cool a servo"""
        self._servo(id).temperature = round(number(celsius, 0, 255))

    def power_cycle(self) -> None:
        """switch the servos off and on"""
        for servo in self._arm.servos:
            servo.power_up()
        self._arm.steer()

    def delay(self, seconds: str) -> None:
        """set the time from a goal's arrival to the servo acting on it"""
        for servo in self._arm.servos:
            servo.delay = number(seconds, 0, 1)

    def slew(self, rad_per_s: str) -> None:
        """slow the servos"""
        self._arm.max_slew = number(rad_per_s, 0.01, 100)

    def block(self, joint: str) -> None:
        """hold a joint where it is"""
        index = self._arm.robot.index(joint)
        self._arm.world.confine(index, *[self._arm.world.angle[index]] * 2)

    def obstacle(self, joint: str, rad: str) -> None:
        """put something in a joint's way"""
        index = self._arm.robot.index(joint)
        (lower, upper), angle = self._arm.stops[index], number(rad, *self._arm.stops[index])
        beyond = angle > self._arm.world.angle[index]
        self._arm.world.confine(index, *((lower, angle) if beyond else (angle, upper)))

    def move(self, joint: str, rad: str) -> None:
        """put a joint there by hand, and hold it"""
        index = self._arm.robot.index(joint)
        self._arm.world.confine(index, *[number(rad, *self._arm.stops[index])] * 2)

    def sweep(self) -> None:
        """take every joint to both its stops by hand, as for a calibration"""
        self._arm.hand = self._arm.sweep()

    def free(self) -> None:
        """take away all hands and obstacles"""
        self._arm.hand = iter(())
        self._arm.let_go()

    def reverse(self, joint: str) -> None:
        """mount a joint's servo the other way round, within the same range"""
        arm, index = self._arm, self._arm.robot.index(joint)
        arm.mounts[index] += round(arm.signs[index] * sum(arm.stops[index]) / sts.RAD_PER_TICK)
        arm.signs[index] *= -1

    def swap(self, id: str, other: str) -> None:
        """exchange two servos' IDs"""
        first, second = self._servo(id), self._servo(other)
        for servo, new in ((first, second.id), (second, first.id)):
            _store(servo, sts.ID.address, bytes((new,)))

    def uncalibrate(self) -> None:
        """erase the offsets and ranges, as in a new kit"""
        for servo in self._arm.servos:
            _store(servo, sts.HOMING_OFFSET.address, sts.HOMING_OFFSET.encode(0))
            _store(servo, sts.MIN_POSITION.address, sts.MIN_POSITION.encode(0))
            _store(servo, sts.MAX_POSITION.address, sts.MAX_POSITION.encode(sts.LAST_TICK))

    def poke(self, id: str, address: str, *byte: str) -> None:
        """put bytes in a servo's memory, even where it is read-only"""
        data = bytes(int(number(word, 0, 255)) for word in byte)
        _store(self._servo(id), int(number(address, 0, MEMORY_SIZE - len(data))), data)

    def _servo(self, word: str) -> EmulatedServo:
        for servo in self._arm.servos:
            if word == str(servo.id):
                return servo
        ids = ", ".join(str(servo.id) for servo in self._arm.servos)
        raise CommandRefused(f"no servo has the ID {word!r} (there are: {ids})")


def _store(servo: EmulatedServo, address: int, data: bytes) -> None:
    for at, byte in enumerate(data, address):
        servo.memory[at] = byte
        if at < len(servo.saved):
            servo.saved[at] = byte
