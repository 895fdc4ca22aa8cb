"""An arm of STS3215 servos behind the hardware contract."""

import json
import logging
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ulna_core import Hardware, HardwareError, HardwareState, RobotConfig
from ulna_core.geometry import Array
from ulna_hardware import sts3215 as sts
from ulna_hardware.arm import identity
from ulna_hardware.arm.grasp import InheritedGrasp
from ulna_hardware.arm.motors import Motors
from ulna_hardware.arm.samples import Samples
from ulna_hardware.arm.settings import ArmSettings
from ulna_hardware.arm.transport import ServoInfo, ServoTransport
from ulna_hardware.arm.watch import Watch
from ulna_hardware.calibration import search
from ulna_hardware.calibration.file import read_calibration
from ulna_hardware.calibration.record import Calibration
from ulna_hardware.calibration.units import TickUnits, lerobot_units

OUTSIDE_MARGIN = 10
"""ticks. A powered servo drives into its range at once, so it may start only this far outside."""
KEEP_GOAL_WITHIN = 0.25 / sts.RAD_PER_TICK
"""ticks. The goal of a servo that is already powered carries its load, and its grasp."""


class ServoArm(Hardware):
    """`calibration` is a file. Without one it is looked for, and then read from the servos."""

    estimated = ("effort",)
    calibration: Calibration

    def __init__(
        self, robot: RobotConfig, transport: ServoTransport, calibration: str = ""
    ) -> None:
        super().__init__(robot)
        self.transport, self.settings = transport, ArmSettings.of(robot)
        self.period = 1 / self.settings.rate if self.settings.rate else transport.period
        self.stale_after = self.settings.stale_after
        self._nominal = robot
        self.given = read_calibration(Path(calibration), robot) if calibration else None
        self.ids = self.given.ids if self.given else list(self.settings.servo_ids)
        self.passed_over: list[str] = []
        """Calibration files that were found and not used, with the reasons."""
        self._goal: Array | None = None
        """What the servos were last sent, while they are engaged."""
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
        try:
            servos = self.connect()
            held = {servo: info.zeroing for servo, info in servos.items()}
            found = (self.given, []) if self.given else search.find(self._nominal, self.ids, held)
            self.calibration, self.passed_over = found
            self.ids = self.calibration.ids
            self._verify(servos)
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
        self._motors = Motors(self.robot.dof, self.robot.gripper_index, self.settings)
        self._motors.tune([servos[servo] for servo in self.ids], self.samples.latest)
        self.stiffness, self._link_fault = self._motors.stiffness, ""
        self.holds_torque = any(info.powered for info in servos.values())
        self.read()

    def activate(self) -> None:
        servos = self.connect()
        self._verify(servos)
        self.samples.require_fresh()
        goals = [self._first_goal(index, servos[servo]) for index, servo in enumerate(self.ids)]
        was_limp = not any(info.powered for info in servos.values())
        if was_limp:  # the supply may be another by now
            self._motors.tune([servos[servo] for servo in self.ids], self.samples.latest)
        self.holds_torque = True
        try:
            self.transport.engage(dict(zip(self.ids, goals, strict=True)))
        except HardwareError:
            if was_limp:  # half an arm must not be left powered
                self.holds_torque = bool(self.transport.release())
            raise
        self._goal = self._units.radians(np.array(goals, dtype=float))
        here = self._units.radians(np.array([s.position for s in self.samples.latest], dtype=float))
        self._grasp = InheritedGrasp(self.robot.gripper_index, here, self._goal)
        self._trusts_far_end = True

    def read(self) -> HardwareState:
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
            duty, drive = np.copysign(load / 1000, lag), self._motors.drive(lag).tolist()
        self._watch.update(samples, drive)
        far_end = self.transport.fault() if self._trusts_far_end else ""
        fault = self._link_fault or far_end or self.samples.silence(now) or self._watch.fault
        effort = self._motors.torque(duty, velocity)
        state = HardwareState(position, velocity, effort, now, self.samples.age(now), fault)
        state.stalled, state.dropouts = self._watch.stalled, self.transport.dropouts
        return state

    def write(self, command: Array) -> None:
        if self._goal is None:
            raise HardwareError("the servos are released, and a goal would switch them on")
        command = self._grasp.kept(command, self._position)
        self._goal = self._motors.with_grip_capped(command, self._position, self._velocity)
        try:
            self.transport.send(dict(zip(self.ids, self._units.ticks(self._goal), strict=True)))
        except HardwareError as error:
            self._link_fault = str(error)
            raise

    def deactivate(self) -> None:
        self._goal, self._trusts_far_end = None, False
        self.transport.open(self.ids, self.stale_after)
        if doubtful := self.transport.release():
            raise HardwareError(
                f"{identity.name_servos(doubtful, self.names)} did not confirm being released: "
                "switch off the power supply"
            )
        self.holds_torque = False

    def cleanup(self) -> None:
        self.transport.close()

    def clear_fault(self) -> None:
        self._link_fault, self._trusts_far_end = "", False
        self._watch.clear_fault()
        try:
            self.transport.open(self.ids, self.stale_after)
            self.samples.wait()
        except HardwareError as error:
            self._link_fault = str(error)

    def diagnostics(self) -> Mapping[str, str]:
        units = lerobot_units(self.calibration, self.robot)
        return {
            "port": self.transport.name,
            "calibration": str(self.calibration.path or ""),
            "calibration_note": "; ".join(self.passed_over),
            "lerobot_units": json.dumps(units, separators=(",", ":")),
            **self.samples.diagnostics(),
            **self.transport.diagnostics(),
        }

    @property
    def names(self) -> dict[int, str]:
        """The joint of each servo ID."""
        return dict(zip(self.ids, self.robot.names, strict=True))

    def obstacle(self, index: int) -> str:
        """Why a joint cannot be powered now, if anything."""
        name, sample = self.robot.names[index], self.samples.latest[index]
        _, low, high = self.calibration.joints[name].zeroing
        if (outside := max(low - sample.position, sample.position - high)) > OUTSIDE_MARGIN:
            return (
                f"{name} is {math.degrees(outside * sts.RAD_PER_TICK):.1f}° outside its "
                "calibrated range and would jump: move it in by hand, or run `ulna calibrate`"
            )
        return self._watch.trouble(index, sample)

    def _verify(self, servos: Mapping[int, ServoInfo]) -> None:
        identity.require_model(servos, self.names, self.calibration.servo_model)
        held = {servo: info.zeroing for servo, info in servos.items()}
        search.require_sound(self.calibration, self._nominal, held)
        identity.require_position_control(servos, self.names)

    def _first_goal(self, index: int, info: ServoInfo) -> int:
        if obstacle := self.obstacle(index):
            raise HardwareError(obstacle)
        position, (_, low, high) = self.samples.latest[index].position, info.zeroing
        holding = info.powered and abs(info.goal - position) < KEEP_GOAL_WITHIN
        return min(max(info.goal if holding else position, low), high)
