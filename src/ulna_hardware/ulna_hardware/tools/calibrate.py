"""`ulna calibrate` for an arm. Nothing is written until the whole result has been judged."""

import math
import signal
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ulna_core import ConfigError, HardwareError, RobotConfig, UlnaError
from ulna_core.files import write_atomically
from ulna_core.process import ENDINGS, handling
from ulna_hardware import sts
from ulna_hardware.arm import identity
from ulna_hardware.arm.samples import Samples
from ulna_hardware.arm.servo_arm import ServoArm
from ulna_hardware.arm.transport import ServoInfo
from ulna_hardware.calibration import search
from ulna_hardware.calibration.file import left_out, write_calibration
from ulna_hardware.calibration.judge import WHOLE_TURN, disagreements, flaws, in_words
from ulna_hardware.calibration.record import Calibration, JointCalibration
from ulna_hardware.calibration.sweep import Sweep
from ulna_hardware.tools.prompter import Prompter

SAMPLE_PERIOD = 0.02


def calibrate(arm: ServoArm, prompter: Prompter, adopt: bool, output: Path | None) -> Path:
    """With `adopt`, the arm's given file is written to the servos. Else it is swept anew."""
    robot, servos = arm.robot, arm.connect()
    identity.models_of(servos, arm.names)
    if any(info.powered for info in servos.values()):
        prompter.consent("The arm is powered, and will be released. Support it, or it will fall.")
        arm.deactivate()
    held = {servo: info.zeroing for servo, info in servos.items()}
    known = arm.given or search.find(robot, arm.ids, held).calibration
    new = known if adopt else _swept(arm, known, servos, prompter)
    if found := flaws(new, robot):
        raise UlnaError(f"this looks like a bad sweep ({in_words(found)}); nothing was written")
    prompter.consent("The offsets and ranges will now be written to the servos' EEPROM.")

    if disagreements(new, held) and any(zeroing[1:] != WHOLE_TURN for zeroing in held.values()):
        old = known if known.zeroings == held else search.in_servos(robot, known.ids, held)
        kept = next(iter(search.own_records(robot, held)), None) or _keep(old, robot, prompter)
        prompter.say(f"What they held before is kept in {kept}")
    if output is not None:
        _replace(output, new, prompter)
    lost = left_out(output, new, robot) if output else ""
    path = output if output and not lost else _keep(new, robot, prompter)
    if lost:
        prompter.say(f"Warning: {lost}, so {output} lacks that. All of it is in {path}")
    try:
        with handling(ENDINGS, signal.SIG_IGN):  # no file fits half an arm
            for joint in new.joints.values():
                arm.transport.store(joint.id, joint.zeroing)
        stored = {servo: info.zeroing for servo, info in arm.connect().items()}
        if found := disagreements(new, stored):
            raise HardwareError(in_words(found))
    except HardwareError as error:
        raise HardwareError(f"{error}; finish with `ulna calibrate --from {path}`") from None
    return path


def _swept(
    arm: ServoArm, known: Calibration, servos: Mapping[int, ServoInfo], prompter: Prompter
) -> Calibration:
    """A new zero and range for each joint. Signs, frames, payload and cameras stay as known."""
    names = {joint.id: name for name, joint in known.joints.items()}
    samples, clock = Samples(arm.transport, names, arm.stale_after), arm.transport.clock
    offsets = [0 if servos[i].mode else servos[i].zeroing.homing_offset for i in names]

    def encoders() -> list[int]:
        samples.require_fresh()
        return [s.position + offset for s, offset in zip(samples.latest, offsets, strict=True)]

    def follow() -> None:
        for sweep, encoder in zip(sweeps, encoders(), strict=True):
            sweep.add(encoder)
        spans = (math.degrees(sweep.span * sts.RAD_PER_TICK) for sweep in sweeps)
        prompter.show("  ".join(f"{span:3.0f}°" for span in spans))
        clock.sleep(SAMPLE_PERIOD)

    prompter.ask("Turn the wrist so that the jaws are straight, then press Enter.")
    sweeps = [Sweep(encoder) for encoder in encoders()]
    prompter.ask(
        "Move each joint gently to both of its stops, the gripper too. Then press Enter.\n"
        f"Travel so far, of {', '.join(names.values())}:",
        meanwhile=follow,
    )
    joints = {
        name: JointCalibration.usual(arm.robot, name, joint.id, sweep.zeroing(), joint.sign)
        for (name, joint), sweep in zip(known.joints.items(), sweeps, strict=True)
    }
    return replace(known, joints=joints, path=None)


def _keep(calibration: Calibration, robot: RobotConfig, prompter: Prompter) -> Path:
    """Make it the one record that is found for these servo values. No other is destroyed."""
    values = [(joint.id, *joint.zeroing) for joint in calibration.joints.values()]
    records = search.own_records(robot, calibration.zeroings)
    same = [path for path, record in records.items() if record == calibration]
    usual = search.own_folder() / f"{calibration.robot}-{_digest(repr(values).encode())}.yaml"
    path = same[0] if same else usual
    for rival in (*records, path):
        if rival not in same and rival.exists():
            aside = rival.rename(_aside(rival, rival.read_bytes()))
            prompter.say(f"The record that this one replaces is kept in {aside}")
    if not same:
        write_calibration(path, calibration)
    return path


def _replace(path: Path, calibration: Calibration, prompter: Prompter) -> None:
    """The file that is there may hold signs and frames that were measured by hand."""
    try:
        old = path.read_bytes() if path.is_file() else b""
    except OSError as error:
        raise ConfigError(f"cannot keep a copy of {path}: {error.strerror}") from None
    if old:
        aside = _aside(path, old)
        write_atomically(aside, old)
        prompter.say(f"The file that this one replaces is kept in {aside}")
    write_calibration(path, calibration)


def _aside(path: Path, content: bytes) -> Path:
    """Where a replaced file is kept. Named by its content, it overwrites no other."""
    return path.with_suffix(f".{_digest(content)}.replaced")


def _digest(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"
