"""The bring-up tools of any back end whose hardware is a `ServoArm`."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ulna_core import ConfigError, Hardware
from ulna_hardware.arm.servo_arm import ServoArm
from ulna_hardware.arm.settings import ArmSettings
from ulna_hardware.calibration import search, store
from ulna_hardware.calibration.file import left_out, read_calibration, write_calibration
from ulna_hardware.calibration.judge import doubts, flaws, in_words
from ulna_hardware.calibration.record import ROLES, Calibration
from ulna_hardware.tools import calibrate, sysid
from ulna_hardware.tools.base import Finding, Identified, MakeRig, Tools
from ulna_hardware.tools.trim import Trimmed, trim_zeros

LINK_TEST_READS = 100
POOR_LINK = 0.75
"""The least share of the best servo's answers that each other one must give."""


class ArmTools(Tools):
    """For either link."""

    def review(self) -> Iterator[Finding]:
        """Judge the calibration file, joint by joint."""
        robot, settings = self.device.robot, ArmSettings.of(self.device.robot)
        if not self.device.calibration:
            ids = ", ".join(
                f"{n} {i}" for n, i in zip(robot.names, settings.servo_ids, strict=True)
            )
            yield Finding("servo IDs", True, ids)
            return
        calibration = self._given()
        found, doubted = flaws(calibration, robot), doubts(calibration, robot)
        for name, joint in calibration.joints.items():
            low, high = map(math.degrees, joint.travel)
            text = f"ID {joint.id}, sign {joint.sign:+d}, zero {joint.zero:g}"
            text = f"{text}, from {low:.0f}° to {high:.0f}°"
            yield Finding(
                name, name not in found, (found | doubted).get(name, text), name in doubted
            )
        if not found:
            calibration.applied_to(robot)

    def diagnose(self) -> Iterator[Finding]:
        """Check the servos, the calibration and the link."""
        with self._arm(self.device.calibration) as arm:
            servos = arm.connect()
            yield Finding("servos", True, f"all {len(servos)} answer on {arm.transport.name}")
            versions = sorted({"{}.{}".format(*info.firmware) for info in servos.values()})
            mixed = "; LeRobot refuses a mixture, and Ulna does not" if versions[1:] else ""
            yield Finding("firmware", True, ", ".join(versions) + mixed)
            arm.configure()
            yield Finding(
                "calibration", True, "; ".join((arm.calibration.source, *arm.passed_over))
            )
            for name, doubt in doubts(arm.calibration, self.device.robot).items():
                yield Finding(name, True, doubt, warning=True)
            models = ", ".join(dict.fromkeys(model.name for model in arm.motors.models))
            yield Finding("arm", True, f"{arm.role or 'leader or follower'}, with {models}")
            yield self._link_quality(arm)
            for index, name in enumerate(arm.robot.names):
                sample, obstacle = arm.samples.latest[index], arm.obstacle(index)
                angle = math.degrees(arm.calibration.joints[name].radians(sample.position))
                text = f"{angle:.1f}°, {sample.voltage / 10:.1f} V, {sample.temperature} °C"
                powered = ", still powered" if servos[arm.ids[index]].powered else ""
                yield Finding(name, not obstacle, obstacle or text + powered)

    def calibrate(self, output: Path | None, source: Path | None) -> Path:
        """Sweep the arm or adopt a file, and write the servos."""
        with self._arm(str(source or self.device.calibration)) as arm:
            return calibrate.calibrate(arm, self.prompter, source is not None, output)

    def identify(self, make_rig: MakeRig) -> Identified:
        """Measure stiffness, friction, delay, slew and ramp."""
        self.confirm_role()
        return sysid.identify(self.device, make_rig, self.prompter)

    def confirm_role(self) -> None:
        """At a terminal, ask about an unknown arm that looks like a leader, and remember."""
        with self._arm(self.device.calibration) as arm:
            arm.configure()
            if not (arm.may_be_leader and sys.stdin and sys.stdin.isatty()):
                return
            question = f"The arm on {arm.transport.name} looks like a leader. Which is it?"
            role, robot = self.prompter.choose(question, ROLES), self.device.robot
            own = search.own_records(robot, arm.calibration.zeroings).values()
            record = replace(next(iter(own), arm.calibration), role=role)
            self.prompter.say(
                f"That is remembered in {store.update(record, robot, self.prompter.say)}"
            )

    def save_rest(self) -> Path:
        """Keep the pose that the limp arm lies in as the one that it parks in."""
        with self._arm(self.device.calibration) as arm:
            calibrate.released(arm, self.prompter)
            self.prompter.ask("Fold the arm so that it lies still by itself, then press Enter.")
            arm.configure()
            position, robot = arm.read().position, self.device.robot
            rest = {robot.names[index]: round(float(position[index]), 3) for index in robot.arm}
            return store.update(replace(arm.calibration, rest=rest), robot, self.prompter.say)

    def trim(self, touches: bool) -> Trimmed:
        """Find the zeros from the stops and, with `touches`, from the printed sheet."""
        with self._arm(self.device.calibration) as arm:
            return trim_zeros(arm, self.device.robot, self.prompter, touches)

    def torque(self, hardware: Hardware) -> Iterator[Finding]:
        """Name the servos that are still powered."""
        assert isinstance(hardware, ServoArm)
        servos = hardware.connect()
        if powered := [name for servo, name in hardware.names.items() if servos[servo].powered]:
            cure = "support the arm, switch its supply off and on, and fold it into its rest pose"
            yield Finding("torque", False, f"still on in {', '.join(powered)}: {cure}")
        else:
            yield Finding("torque", True, "off in every servo")

    def convert(self, output: Path) -> list[str]:
        """Write the calibration in the other format, and say what that lacks."""
        given, warnings = self._given(), []
        if output.suffix not in (".json", ".yaml", ".yml"):
            raise ConfigError(f"{output} must end in .json, for LeRobot, or .yaml, for Ulna")
        write_calibration(output, given)
        if lost := left_out(output, given, self.device.robot):
            warnings.append(f"{lost}. Keep {given.source}, which has all of it.")
        if found := flaws(given, self.device.robot):
            warnings.append(f"no arm will start with this calibration ({in_words(found)}).")
        return warnings

    def _given(self) -> Calibration:
        return read_calibration(Path(self.device.calibration), self.device.robot)

    @contextmanager
    def _arm(self, calibration: str) -> Iterator[ServoArm]:
        arm = replace(self.device, calibration=calibration).hardware()
        if not isinstance(arm, ServoArm):
            raise ConfigError(f"{self.device.backend.hardware} is not a ServoArm")
        try:
            yield arm
        finally:
            arm.cleanup()

    def _link_quality(self, arm: ServoArm) -> Finding:
        """One servo that is heard far less than the rest has a bad cable, or a twin."""
        heard: dict[str, set[float]] = {name: set() for name in arm.robot.names}
        for _ in range(LINK_TEST_READS):
            arm.transport.clock.sleep(arm.period)
            arm.samples.refresh()
            for times, sample in zip(heard.values(), arm.samples.latest, strict=True):
                times.add(sample.taken_at)
        counts = {name: len(times) for name, times in heard.items()}
        text = f"each servo answered {min(counts.values())} of {LINK_TEST_READS} reads or more"
        if poor := [name for name, n in counts.items() if n < POOR_LINK * max(counts.values())]:
            cure = "check the cable, and that no two servos have one ID"
            return Finding("link", False, f"{', '.join(poor)} often failed to answer: {cure}")
        return Finding("link", True, text)
