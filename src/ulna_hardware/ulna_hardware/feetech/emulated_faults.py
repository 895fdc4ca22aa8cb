"""What can be made to go wrong with an emulated arm. Each docstring is that fault's help."""

from dataclasses import replace

from ulna_core import CommandRefused
from ulna_core.servo_model import find_servo
from ulna_hardware import sts
from ulna_hardware.emulation.emulator import Fault, number
from ulna_hardware.feetech.emulated_arm import BROWNOUT, EmulatedArm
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
        """Return the faults, for `inject`."""
        faults: tuple[Fault, ...] = (
            *(self.loss, self.corrupt, self.silence, self.chain, self.echo, self.latency),
            *(self.alarm, self.voltage, self.temperature, self.power_cycle, self.delay, self.slew),
            *(self.block, self.obstacle, self.move, self.sweep, self.free, self.load),
            *(self.reverse, self.swap, self.uncalibrate, self.poke),
            *(self.factory, self.renew, self.connect, self.model, self.motor),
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
        if self._arm.volts < BROWNOUT:
            self.power_cycle()
        self._arm.steer()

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

    def load(self, kg: str) -> None:
        """hang an unknown weight at the TCP; 0 takes it off"""
        self._arm.world.hang(number(kg, 0, 10))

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
            servo.store(sts.ID, new)

    def uncalibrate(self) -> None:
        """erase the offsets and ranges, as in a new kit"""
        for servo in self._arm.servos:
            servo.store(sts.HOMING_OFFSET, 0)
            servo.store(sts.MIN_POSITION, 0)
            servo.store(sts.MAX_POSITION, sts.LAST_TICK)

    def factory(self) -> None:
        """make it a new kit: every servo as it leaves the factory, and none connected"""
        for servo in self._arm.servos:
            servo.make_new()
            servo.connected = False

    def renew(self, joint: str) -> None:
        """put a new servo in a joint, with its horn on at another angle"""
        index = self._arm.robot.index(joint)
        self._arm.servos[index].make_new()
        self._arm.mounts[index] += sts.TICKS_PER_TURN // 5

    def connect(self, *joint: str) -> None:
        """wire only these joints' servos to the adapter; none wires all"""
        chosen = [self._arm.robot.index(name) for name in joint or self._arm.robot.names]
        for index, servo in enumerate(self._arm.servos):
            servo.connected = index in chosen
            if not servo.connected:
                servo.power_up()

    def model(self, joint: str, name: str) -> None:
        """put another model of servo in a joint"""
        index, model = self._arm.robot.index(joint), find_servo(name)
        self._arm.servos[index].become(model)
        self._arm.world.refit(index, model)

    def motor(self, joint: str, strength: str, friction: str) -> None:
        """scale a joint's torque and friction from its model's"""
        index = self._arm.robot.index(joint)
        servo, scale = self._arm.servos[index], number(friction, 0, 3)
        servo.strength = number(strength, 0.3, 3)
        self._arm.world.refit(index, replace(servo.model, friction=scale * servo.model.friction))

    def poke(self, id: str, address: str, *byte: str) -> None:
        """put bytes in a servo's memory, even where it is read-only"""
        data = bytes(int(number(word, 0, 255)) for word in byte)
        self._servo(id).poke(int(number(address, 0, MEMORY_SIZE - len(data))), data)

    def _servo(self, word: str) -> EmulatedServo:
        for servo in self._arm.servos:
            if word == str(servo.id):
                return servo
        ids = ", ".join(str(servo.id) for servo in self._arm.servos)
        raise CommandRefused(f"no servo has the ID {word!r} (there are: {ids})")
