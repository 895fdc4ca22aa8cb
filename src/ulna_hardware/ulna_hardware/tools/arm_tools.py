"""The bring-up tools of any back end whose hardware is a `ServoArm`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ulna_core import ConfigError, Hardware
from ulna_hardware.arm.servo_arm import ServoArm
from ulna_hardware.arm.settings import ArmSettings
from ulna_hardware.calibration.file import left_out, read_calibration, write_calibration
from ulna_hardware.calibration.judge import flaws, in_words
from ulna_hardware.calibration.record import Calibration
from ulna_hardware.tools import calibrate, sysid
from ulna_hardware.tools.base import Finding, Identified, MakeRig, Tools

LINK_TEST_READS = 100
POOR_LINK = 0.75
"""The least share of the best servo's answers that each other one must give."""


class ArmTools(Tools):
    def review(self) -> Iterator[Finding]:
        robot, settings = self.device.robot, ArmSettings.of(self.device.robot)
        if not self.device.calibration:
            ids = ", ".join(
                f"{n} {i}" for n, i in zip(robot.names, settings.servo_ids, strict=True)
            )
            yield Finding("servo IDs", True, ids)
            return
        calibration = self._given()
        found = flaws(calibration, robot)
        for name, joint in calibration.joints.items():
            low, high = map(math.degrees, joint.travel)
            text = f"ID {joint.id}, sign {joint.sign:+d}, zero {joint.zero:g}"
            text = f"{text}, from {low:.0f}° to {high:.0f}°"
            yield Finding(name, name not in found, found.get(name, text))
        if not found:
            calibration.applied_to(robot)

    def diagnose(self) -> Iterator[Finding]:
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
            yield self._link_quality(arm)
            for index, name in enumerate(arm.robot.names):
                sample, obstacle = arm.samples.latest[index], arm.obstacle(index)
                angle = math.degrees(arm.calibration.joints[name].radians(sample.position))
                text = f"{angle:.1f}°, {sample.voltage / 10:.1f} V, {sample.temperature} °C"
                powered = ", still powered" if servos[arm.ids[index]].powered else ""
                yield Finding(name, not obstacle, obstacle or text + powered)

    def calibrate(self, output: Path | None, source: Path | None) -> Path:
        with self._arm(str(source or self.device.calibration)) as arm:
            return calibrate.calibrate(arm, self.prompter, source is not None, output)

    def identify(self, make_rig: MakeRig) -> Identified:
        return sysid.identify(self.device, make_rig, self.prompter)

    def torque(self, hardware: Hardware) -> Iterator[Finding]:
        assert isinstance(hardware, ServoArm)
        servos = hardware.connect()
        if powered := [name for servo, name in hardware.names.items() if servos[servo].powered]:
            cure = "support the arm, switch its supply off and on, and fold it into its rest pose"
            yield Finding("torque", False, f"still on in {', '.join(powered)}: {cure}")
        else:
            yield Finding("torque", True, "off in every servo")

    def convert(self, output: Path) -> list[str]:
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
