"""An arm of STS servos behind the hardware contract."""

import json
import logging
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ulna_core import Hardware, HardwareError, HardwareState, RobotConfig
from ulna_core.geometry import Array
from ulna_core.servo_model import AUTO, find_servo, with_servo
from ulna_hardware import sts
from ulna_hardware.arm import identity
from ulna_hardware.arm.fallen import FallenJoints
from ulna_hardware.arm.grasp import InheritedGrasp
from ulna_hardware.arm.motors import Motors
from ulna_hardware.arm.samples import Samples
from ulna_hardware.arm.settings import ArmSettings
from ulna_hardware.arm.transport import ServoInfo, ServoTransport, cut_out
from ulna_hardware.arm.watch import Watch
from ulna_hardware.calibration import search
from ulna_hardware.calibration.file import read_calibration
from ulna_hardware.calibration.record import LEADER, Calibration
from ulna_hardware.calibration.units import TickUnits, lerobot_units

UNNOTICED, MAX_OUTSIDE = 10, 57
"""ticks outside its range beyond which a joint is brought in slowly, and is refused."""
KEEP_GOAL_WITHIN = 0.25 / sts.RAD_PER_TICK
"""ticks. The goal of a servo that is already powered carries its load, and its grasp."""


class ServoArm(Hardware):
    """`calibration` is a file. Without one it is looked for, and then read from the servos.

    `servo` names the servos' model, if they are not to be recognised by their registers.
    """

    estimated = ("effort",)
    calibration: Calibration

    def __init__(
        self,
        robot: RobotConfig,
        transport: ServoTransport,
        calibration: str = "",
        servo: str = AUTO,
    ) -> None:
        robot = with_servo(robot, servo)
        super().__init__(robot)
        self.transport, self.settings = transport, ArmSettings.of(robot)
        self.period = 1 / self.settings.rate if self.settings.rate else transport.period
        self.stale_after = self.settings.stale_after
        self._nominal, self._chosen = robot, None if servo == AUTO else find_servo(servo)
        self.given = read_calibration(Path(calibration), robot) if calibration else None
        self.ids = self.given.ids if self.given else list(self.settings.servo_ids)
        self.passed_over: list[str] = []
        """Calibration files that were found and not used, with the reasons."""
        self._goal: Array | None = None
        """What the servos were last sent, while they are engaged."""
        self._cut_out: set[int] = set()
        self._caught: set[int] = set()
        self._dropouts = 0
        self._link_fault = ""
        self._trusts_far_end = False
        """The transport's own fault counts from `activate` until it is cleared."""

    def connect(self) -> dict[int, ServoInfo]:
        """Open the transport, and have every servo say who it is."""
        self.transport.open(self.ids, self.stale_after)
        servos = self.transport.describe()
        identity.require_all(servos, self.names, self.transport.name)
        return servos

    def configure(self) -> None:
        """Connect, find the calibration, and recognise the servos."""
        try:
            servos = self.connect()
            held = {servo: info.zeroing for servo, info in servos.items()}
            found = (self.given, []) if self.given else search.find(self._nominal, self.ids, held)
            self.calibration, self.passed_over = found
            self.ids = self.calibration.ids
            self._verify(servos)
            self.role = search.role_of(self.calibration, self._nominal)
            self.may_be_leader = self.role is None and identity.looks_like_leader(servos)
            self.robot = self.calibration.applied_to(self._nominal)
            self._units = TickUnits(self.calibration)
            self._watch = Watch(self.robot.names, self.robot.gripper_index, self.settings)
            self.samples = Samples(self.transport, self.names, self.stale_after)
            self.samples.require_fresh()
        except BaseException:
            self.transport.close()
            raise
        for reason in self.passed_over:
            logging.getLogger(__name__).warning("using %s: %s", self.calibration.source, reason)
        self.motors = Motors(self.robot, self.settings)
        self._tune(servos)
        self.stiffness, self._link_fault = self.motors.stiffness, ""
        self.holds_torque = any(info.powered for info in servos.values())
        self.read()

    def activate(self) -> None:
        """Check the arm again, and power each joint where it is."""
        if self.role == LEADER:
            raise HardwareError(
                f"the arm on {self.transport.name} is a leader, which is never powered: are the "
                "ports swapped? If it is a follower, say so with `ulna setup --role follower`"
            )
        if self.may_be_leader:
            logging.getLogger(__name__).warning(
                "the arm on %s looks like a leader, and is being powered: "
                "`ulna setup` records which it is",
                self.transport.name,
            )
        servos = self.connect()
        self._verify(servos)
        self.samples.require_fresh()
        goals = [self._first_goal(index, servos[servo]) for index, servo in enumerate(self.ids)]
        was_limp = not any(info.powered for info in servos.values())
        if was_limp:  # the supply may be another by now
            self._tune(servos)
        pairs = zip(self.ids, goals, self.samples.latest, strict=True)
        outside = [
            s
            for s, goal, x in pairs
            if not servos[s].powered and abs(goal - x.position) > UNNOTICED
        ]
        self.holds_torque = True
        try:
            self.transport.engage(dict(zip(self.ids, goals, strict=True)), outside)
        except HardwareError:
            if was_limp:  # half an arm must not be left powered
                self.holds_torque = bool(self.transport.release())
            raise
        self._goal = self._units.radians(np.array(goals, dtype=float))
        here = self._units.radians(np.array([s.position for s in self.samples.latest], dtype=float))
        self._grasp = InheritedGrasp(self.robot.gripper_index, here, self._goal)
        self._fallen, self._cut_out, self._caught = FallenJoints(self.robot.dof), set(), set()
        self.motors.restart()
        self._trusts_far_end = True
        self.samples.wait(2)  # so that a trip which has just been cleared does not count

    def read(self) -> HardwareState:
        """Poll the servos, and return their state with any fault."""
        if not self._link_fault:
            try:
                self.samples.refresh()
            except HardwareError as error:
                self._link_fault = str(error)
        samples, now = self.samples.latest, self.transport.clock.now()
        ticks, speed, load = np.array([sample[:3] for sample in samples], dtype=float).T
        position = self._position = self._units.radians(ticks % sts.TICKS_PER_TURN)
        velocity = self._velocity = speed * self._units.rad_per_tick
        if self._goal is None:
            duty, drive = load * self._units.sign / -1000, None
        else:
            # The sign of the load register is not documented; that of the lag is certain.
            lag = self._goal - position
            duty, drive = np.copysign(load / 1000, lag), self.motors.drive(lag).tolist()
        self._watch.update(samples, drive)
        if self._goal is not None:
            self._follow_falls(self._goal, position)
        far_end = ""
        if self._trusts_far_end:
            far_end = cut_out(self._cut_out) if self._cut_out else self.transport.fault()
        fault = self._link_fault or far_end or self.samples.silence(now) or self._watch.fault
        effort = self.motors.torque(duty, velocity)
        state = HardwareState(position, velocity, effort, now, self.samples.age(now), fault)
        state.stalled, state.dropouts = self._watch.stalled, self._dropouts
        return state

    def write(self, command: Array) -> None:
        """Send goals in rad, but none that would crush a grasp or lift a fallen joint."""
        if self._goal is None:
            raise HardwareError("the servos are released, and a goal would switch them on")
        command = self._grasp.kept(command, self._position)
        command = self._fallen.held(self.motors.against_friction(command))
        self._goal = self.motors.with_grip_capped(command, self._position, self._velocity)
        try:
            self.transport.send(dict(zip(self.ids, self._units.ticks(self._goal), strict=True)))
        except HardwareError as error:
            self._link_fault = str(error)
            raise

    def deactivate(self) -> None:
        """Switch every servo off, and name those that do not confirm."""
        self._goal, self._trusts_far_end = None, False
        self.transport.open(self.ids, self.stale_after)
        if doubtful := self.transport.release():
            raise HardwareError(
                f"{identity.name_servos(doubtful, self.names)} did not confirm being released: "
                "switch off the power supply"
            )
        self.holds_torque = False

    def cleanup(self) -> None:
        """Close the port. Powered servos keep holding."""
        self.transport.close()

    def clear_fault(self) -> None:
        """Forget latched faults, and reconnect."""
        self._link_fault, self._trusts_far_end = "", False
        self._watch.clear_fault()
        try:
            self.transport.open(self.ids, self.stale_after)
            self.samples.wait()
        except HardwareError as error:
            self._link_fault = str(error)

    def diagnostics(self) -> Mapping[str, str]:
        """Return the port, the calibration and the servos' health, for `status`."""
        units = lerobot_units(self.calibration, self.robot)
        return {
            "port": self.transport.name,
            "calibration": str(self.calibration.path or ""),
            "calibration_note": "; ".join(self.passed_over),
            "lerobot_units": json.dumps(units, separators=(",", ":")),
            "servo_models": ",".join(model.name for model in self.motors.models),
            **self.samples.diagnostics(),
            **self.transport.diagnostics(),
        }

    @property
    def names(self) -> dict[int, str]:
        """The joint of each servo ID."""
        return dict(zip(self.ids, self.robot.names, strict=True))

    @property
    def goal(self) -> Array | None:
        """What the servos were last sent, in rad, or None if they are released."""
        return self._goal

    def obstacle(self, index: int) -> str:
        """Why a joint cannot be powered now, if anything."""
        name, sample = self.robot.names[index], self.samples.latest[index]
        _, low, high = self.calibration.joints[name].zeroing
        if (outside := max(low - sample.position, sample.position - high)) > MAX_OUTSIDE:
            return (
                f"{name} is {math.degrees(outside * sts.RAD_PER_TICK):.1f}° outside its "
                "calibrated range and would jump: move it in by hand, or run `ulna calibrate`"
            )
        return self._watch.trouble(index, sample)

    def _verify(self, servos: Mapping[int, ServoInfo]) -> None:
        identity.models_of(servos, self.names)
        held = {servo: info.zeroing for servo, info in servos.items()}
        search.require_sound(self.calibration, self._nominal, held)
        identity.require_position_control(servos, self.names)

    def _tune(self, servos: Mapping[int, ServoInfo]) -> None:
        models = identity.models_of(servos, self.names, self._chosen)
        self.motors.tune(models, [servos[servo] for servo in self.ids], self.samples.latest)

    def _follow_falls(self, goal: Array, position: Array) -> None:
        """A servo that has restarted, cut out or weakened must not go back to its old goal."""
        limp, weak = [], []
        for index, (servo, sample) in enumerate(zip(self.ids, self.samples.latest, strict=True)):
            if sample.alarms & sts.CUT_OUT:
                limp.append(index)
                self._cut_out.add(servo)
            elif servo in self.transport.restarted and servo not in self._caught:
                limp.append(index)
                self._caught.add(servo)
            elif self._watch.fault and index != self.robot.gripper_index:
                starved = sample.voltage < 10 * self.settings.min_voltage
                if starved or sample.alarms & sts.Alarm.OVERLOAD:
                    weak.append(index)
        self._dropouts += bool(limp)
        falling = self._velocity * [servo in self._cut_out for servo in self.ids]
        self._fallen.update(goal, position, falling, limp, weak)

    def _first_goal(self, index: int, info: ServoInfo) -> int:
        if obstacle := self.obstacle(index):
            raise HardwareError(obstacle)
        position, (_, low, high) = self.samples.latest[index].position, info.zeroing
        cut = self.samples.latest[index].alarms & sts.CUT_OUT
        holding = info.powered and not cut and abs(info.goal - position) < KEEP_GOAL_WITHIN
        return min(max(info.goal if holding else position, low), high)
