"""`ulna setup`: from a box of servos to a calibrated arm, on a USB bus adapter.

The servos themselves show most of what has been done. The rest is noted in a file as it happens,
so that a run that is cut off anywhere can be taken up again.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ulna_core import HardwareError, RobotConfig
from ulna_core.files import read_json, write_atomically
from ulna_core.paths import user_dir
from ulna_core.schema import Section, Text, Version, Whole, parse
from ulna_core.servo_model import USUAL_P_GAIN, servo_models
from ulna_hardware import sts
from ulna_hardware.arm.servo_arm import ServoArm
from ulna_hardware.arm.transport import Zeroing
from ulna_hardware.calibration import search, store
from ulna_hardware.calibration.file import read_calibration, write_calibration
from ulna_hardware.calibration.judge import flaws
from ulna_hardware.calibration.record import FOLLOWER, ROLES, Calibration
from ulna_hardware.feetech.packets import BAUD
from ulna_hardware.feetech.scan import Sighting, scan
from ulna_hardware.feetech.transport import BusTransport
from ulna_hardware.tools import calibrate
from ulna_hardware.tools.prompter import Prompter

_EVERY_SERVO = {sts.RETURN_DELAY: 0, sts.MODE: 0, sts.MAX_ACCELERATION: sts.FASTEST_RAMP}
_A_FOLLOWERS = {sts.P_GAIN: USUAL_P_GAIN, sts.I_GAIN: 0, sts.D_GAIN: 32}
_SILENCE = "check the power supply and the cable. On Waveshare's adapter, both jumpers must be on B"


class _Progress(Section):
    version: Version = 1
    numbered: tuple[Text, ...] = ()
    """The joints whose servos have been given their IDs."""
    replacing: Text | None = None
    record: Text | None = None
    """The calibration that is being written to the servos."""
    before: tuple[tuple[Whole, ...], ...] = ()
    """What they held until then."""


class ArmSetup:
    """One run of `ulna setup`. No servo is ever powered."""

    def __init__(self, arm: ServoArm, prompter: Prompter) -> None:
        assert isinstance(arm.transport, BusTransport)
        self._arm, self._bus, self._prompter = arm, arm.transport, prompter
        self._robot: RobotConfig = arm.robot
        self._path = user_dir() / "setup-progress.json"
        noted = read_json(self._path) if self._path.exists() else {}
        self._progress = parse(_Progress, noted, self._path)

    def run(
        self, role: str | None = None, replacing: str | None = None, name: str = ""
    ) -> Calibration:
        """Do whatever remains, and return the saved record.

        `replacing` is a joint whose servo is new. `name` is LeRobot's ID for the arm.
        """
        arm, robot, say = self._arm, self._robot, self._prompter.say
        self._bus.open(arm.ids, arm.stale_after)
        if replacing and replacing != self._progress.replacing:
            robot.index(replacing)
            others = tuple(joint for joint in robot.names if joint != replacing)
            self._progress = _Progress()
            self._note(numbered=others, replacing=replacing)
        self._give_ids()
        servos = calibrate.released(arm, self._prompter)
        record = self._calibrated({servo: info.zeroing for servo, info in servos.items()})
        role = role or search.role_of(record, robot)
        role = role or self._prompter.choose(
            "Is this arm moved by hand (leader), or by its motors (follower)?", ROLES
        )
        for servo, joint in arm.names.items():
            settings = _EVERY_SERVO | (_A_FOLLOWERS if role == FOLLOWER else {})
            gripping = role == FOLLOWER and joint == robot.gripper
            self._bus.save(servo, settings | (sts.GRIPPER_LIMITS if gripping else {}))
        if record.role != role:
            record = replace(record, role=role)
            if record.path and str(record.path) == self._progress.record:
                write_calibration(record.path, record)  # this setup's own, so no copy is kept
            else:
                record = replace(record, path=store.update(record, robot, say))
        self._tell_lerobot(record, role, name)
        self._path.unlink(missing_ok=True)
        return record

    def _note(self, **changes: object) -> None:
        self._progress = self._progress.model_copy(update=changes)
        write_atomically(self._path, json.dumps(self._progress.model_dump()) + "\n")

    def _give_ids(self) -> None:
        """The gripper is first, so that the base's servo is the last with the factory's ID."""
        joints, whole = dict(reversed(self._arm.names.items())), False
        while True:
            seen = scan(self._bus.port)
            sound = {s.id for s in seen if s.baud == BAUD and not s.crowded}
            missing = [joint for servo, joint in joints.items() if servo not in sound]
            done = self._progress.numbered
            if not missing and (whole or not self._progress.replacing or len(done) == len(joints)):
                return
            if not whole and len(done) == len(joints) and self._is_another_arm(missing):
                self._progress = _Progress()
            if whole:
                self._prompter.say(f"No clear answer from {', '.join(missing)}: {_SILENCE}.")
                if self._prompter.yes("Give those servos their IDs again?"):
                    self._note(numbered=tuple(j for j in joints.values() if j not in missing))
            for servo, joint in joints.items():
                if joint not in self._progress.numbered:
                    self._give_id(joint, servo)
                    self._note(numbered=(*self._progress.numbered, joint))
            self._prompter.ask("Connect all the servos in their chain, then press Enter.")
            whole = True

    def _is_another_arm(self, missing: list[str]) -> bool:
        return self._prompter.yes(
            f"An unfinished setup gave every servo its ID, but {', '.join(missing)} do not "
            "answer. Is this another arm?"
        )

    def _give_id(self, joint: str, servo: int) -> None:
        while True:
            self._prompter.ask(
                f"Connect only the servo of {joint} to the adapter, then press Enter."
            )
            seen = scan(self._bus.port)
            if not (problem := self._objection(seen, joint)):
                break
            self._prompter.say(problem)
        self._bus.renumber(seen[0].id, seen[0].baud, servo)
        self._prompter.say(f"{joint} has the ID {servo}.")

    def _objection(self, seen: list[Sighting], joint: str) -> str:
        """Why what answers is not to be given this joint's ID."""
        if not seen:
            return f"No servo answers: {_SILENCE}."
        if len(seen) > 1 or seen[0].crowded:
            return "More than one servo answers, or the cable is bad. Nothing was written."
        if seen[0].model not in {model.number for model in servo_models().values()}:
            return f"That is a servo of model {seen[0].model}, which Ulna does not know."
        other = self._arm.names.get(seen[0].id, joint)
        if other != joint and other in self._progress.numbered and seen[0].id != sts.FACTORY_ID:
            question = f"That servo has the ID of {other}. Is it really the servo of {joint}?"
            return "" if self._prompter.yes(question) else "Nothing was written."
        return ""

    def _calibrated(self, held: Mapping[int, Zeroing]) -> Calibration:
        """Return the arm's record, once it is saved and in the servos."""
        arm, robot, prompter = self._arm, self._robot, self._prompter
        record = self._half_written(held)
        if record is None:
            known, joints = self._to_sweep(held)
            if not joints:
                prompter.say(f"The arm is calibrated already: {known.source}.")
                return known
            record = calibrate.swept(arm, known, joints, prompter)
            calibrate.judge(record, robot, prompter)
            if len(joints) == robot.dof:
                calibrate.keep_old(known, record, held, robot, prompter)
            record = replace(record, path=store.keep(record, robot, prompter.say))
            self._note(record=str(record.path), before=tuple(held[servo] for servo in record.ids))
        try:
            calibrate.write_to_servos(arm, record)
        except HardwareError as error:
            raise HardwareError(f"{error}; run `ulna setup` again to finish") from None
        return record

    def _half_written(self, held: Mapping[int, Zeroing]) -> Calibration | None:
        """The record that an earlier run began to write to these very servos."""
        if not (self._progress.record and Path(self._progress.record).is_file()):
            return None
        record = read_calibration(Path(self._progress.record), self._robot)
        rows = zip(record.zeroings.items(), self._progress.before, strict=True)
        values = [row for (s, new), old in rows for row in zip(held[s], old, new, strict=True)]
        begun = any(has != old for has, old, _ in values)
        return record if begun and all(has in either for has, *either in values) else None

    def _to_sweep(self, held: Mapping[int, Zeroing]) -> tuple[Calibration, list[str]]:
        """What is known of the arm, and the joints that it lacks."""
        robot, ids, new = self._robot, self._arm.ids, self._progress.replacing
        if new is None:
            known = search.find(robot, ids, held).calibration
            return known, robot.names if flaws(known, robot) else []
        known, changed = search.in_servos(robot, ids, held), ids[robot.index(new)]
        records = sorted(search.all_own(robot).items(), key=lambda each: each[0].stat().st_mtime)
        for _, record in records:
            if {**record.zeroings, changed: held[changed]} == held:
                known = record
        return known, [name for name in robot.names if name == new or name in flaws(known, robot)]

    def _tell_lerobot(self, record: Calibration, role: str, name: str) -> None:
        """Leave the file with which LeRobot takes this arm for calibrated."""
        folder = search.lerobot_folder() / search.LEROBOT_FOLDERS[role][0]
        for number in range(1, 1000):
            path = folder / f"{name or role + (f'_{number}' if number > 1 else '')}.json"
            theirs = read_calibration(path, self._robot).zeroings if path.exists() else {}
            alike = sum(record.zeroings.get(servo) == held for servo, held in theirs.items())
            if name or not theirs or alike >= len(theirs) - 1:  # else it is another arm's
                break
        if theirs != record.zeroings:
            store.overwrite(path, record, self._prompter.say)
        self._prompter.say(f"LeRobot knows this arm by the ID {path.stem}.")
