"""`ulna calibrate` for an arm. Nothing is written until the whole result has been judged."""

import math
import signal
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ulna_core import HardwareError, RobotConfig, UlnaError
from ulna_core.process import ENDINGS, handling
from ulna_hardware import sts
from ulna_hardware.arm import identity
from ulna_hardware.arm.samples import Samples
from ulna_hardware.arm.servo_arm import ServoArm
from ulna_hardware.arm.transport import ServoInfo, Zeroing
from ulna_hardware.calibration import search, store
from ulna_hardware.calibration.file import left_out
from ulna_hardware.calibration.judge import (
    NEARLY_A_TURN,
    SPAN_SLACK,
    WHOLE_TURN,
    disagreements,
    doubts,
    flaws,
    in_words,
    usual_spans,
)
from ulna_hardware.calibration.record import Calibration, JointCalibration
from ulna_hardware.calibration.sweep import Sweep
from ulna_hardware.tools.prompter import Prompter

SAMPLE_PERIOD = 0.02
LIMP_PATIENCE = 3.0
"""s for which an arm that is moved by hand may be silent, as when its cable is tugged."""


def calibrate(arm: ServoArm, prompter: Prompter, adopt: bool, output: Path | None) -> Path:
    """With `adopt`, the arm's given file is written to the servos. Else it is swept anew."""
    robot, servos = arm.robot, released(arm, prompter)
    held = {servo: info.zeroing for servo, info in servos.items()}
    known = arm.given or search.find(robot, arm.ids, held).calibration
    new = known if adopt else swept(arm, known, robot.names, prompter)
    judge(new, robot, prompter)
    prompter.consent("The offsets and ranges will now be written to the servos' EEPROM.")
    keep_old(known, new, held, robot, prompter)
    if output is not None:
        store.overwrite(output, new, prompter.say)
    lost = left_out(output, new, robot) if output else ""
    path = output if output and not lost else store.keep(new, robot, prompter.say)
    if lost:
        prompter.say(f"Warning: {lost}, so {output} lacks that. All of it is in {path}")
    try:
        write_to_servos(arm, new)
    except HardwareError as error:
        raise HardwareError(f"{error}; finish with `ulna calibrate --from {path}`") from None
    return path


def released(arm: ServoArm, prompter: Prompter) -> dict[int, ServoInfo]:
    """Connect, and have the arm limp. Returns its servos."""
    servos = arm.connect()
    identity.models_of(servos, arm.names)
    if any(info.powered for info in servos.values()):
        prompter.consent("The arm is powered, and will be released. Support it, or it will fall.")
        arm.deactivate()
    return servos


def judge(calibration: Calibration, robot: RobotConfig, prompter: Prompter) -> None:
    """Warn of doubtful zeros. Raises `UlnaError` if it cannot be driven with."""
    if found := flaws(calibration, robot):
        raise UlnaError(f"this looks like a bad sweep ({in_words(found)}); nothing was written")
    for name, doubt in doubts(calibration, robot).items():
        prompter.say(f"Warning: {name}: {doubt}.")


def keep_old(
    known: Calibration,
    new: Calibration,
    held: Mapping[int, Zeroing],
    robot: RobotConfig,
    prompter: Prompter,
) -> None:
    """Save what the servos hold, if `new` is about to replace it."""
    if disagreements(new, held) and any(zeroing[1:] != WHOLE_TURN for zeroing in held.values()):
        old = known if known.zeroings == held else search.in_servos(robot, known.ids, held)
        kept = next(iter(search.own_records(robot, held)), None)
        prompter.say(
            f"What they held before is kept in {kept or store.keep(old, robot, prompter.say)}"
        )


def write_to_servos(arm: ServoArm, calibration: Calibration) -> None:
    """Write each servo's offset and range to its EEPROM, and read them back."""
    with handling(ENDINGS, signal.SIG_IGN):  # no file fits half an arm
        for joint in calibration.joints.values():
            arm.transport.store(joint.id, joint.zeroing)
    stored = {servo: info.zeroing for servo, info in arm.connect().items()}
    if found := disagreements(calibration, stored):
        raise HardwareError(in_words(found))


def swept(
    arm: ServoArm, known: Calibration, names: Sequence[str], prompter: Prompter
) -> Calibration:
    """Return `known` with a new zero and range for these joints. All else stays."""
    joints = dict(known.joints)
    for name, sweep in follow_hand(arm, known, names, prompter).items():
        old = joints[name]
        joints[name] = JointCalibration.usual(arm.robot, name, old.id, sweep.zeroing(), old.sign)
    return replace(known, joints=joints, path=None)


def follow_hand(
    arm: ServoArm, known: Calibration, names: Sequence[str], prompter: Prompter
) -> dict[str, Sweep]:
    """Have these joints taken to both their stops, under a live table of their travel."""
    servos, usual, ids = arm.connect(), usual_spans(arm.robot), known.ids
    samples = Samples(arm.transport, dict(zip(ids, known.joints, strict=True)), LIMP_PATIENCE)
    offsets = [0 if servos[i].mode else servos[i].zeroing.homing_offset for i in ids]

    def encoders() -> dict[str, int]:
        samples.require_fresh(1)
        rows = zip(known.joints, samples.latest, offsets, strict=True)
        return {name: sample.position + offset for name, sample, offset in rows if name in names}

    def follow() -> None:
        table = [f"{'joint':<16}{'swept':>6}{'usual':>12}"]
        for name, encoder in encoders().items():
            sweeps[name].add(encoder)
            span, (least, most) = sweeps[name].span * sts.RAD_PER_TICK, usual[name]
            wanted = f"{math.degrees(least):.0f}-{math.degrees(most):.0f}°"
            verdict = "ok" if span >= least - SPAN_SLACK else "further"
            table.append(f"{name:<16}{math.degrees(span):5.0f}°{wanted:>12}  {verdict}")
        prompter.show("\n".join(table))
        arm.transport.clock.sleep(SAMPLE_PERIOD)

    if any(usual[name][1] > NEARLY_A_TURN for name in names):
        prompter.ask("Turn the wrist so that the jaws are straight, then press Enter.")
    sweeps = {name: Sweep(encoder) for name, encoder in encoders().items()}
    which = "each joint, the gripper too," if len(names) == len(ids) else " and ".join(names)
    prompter.ask(f"Move {which} gently to both of its stops. Then press Enter.", meanwhile=follow)
    return sweeps
