"""`ulna check`: from files to a task in five stages. A stage runs only if all before it passed."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ulna_hardware.emulation.emulator import Emulator
from ulna_hardware.tools import trials
from ulna_hardware.tools.base import Finding, MakeRig, Rig, Tools, collect, driven
from ulna_hardware.tools.direction_check import emulator_sees, person_sees
from ulna_hardware.tools.trials import MOVE_TOLERANCE, REST_TOLERANCE, Trace, Watch

MAX_SPEED = 1.0
"""rad/s, at which the limiter caps every joint throughout."""
JOINT_ENVELOPE, TCP_ENVELOPE = math.radians(4), 0.02
CONDITIONS = {
    "static review": "every joint is mapped to a servo by name, and the files can be believed",
    "simulation": (
        "on the emulator the moves of stages 4 and 5 pass, a target stays within its limits, "
        "a stale command holds, a pulled cable is a fault, and `enable` recovers from it"
    ),
    "state only": (
        "with no torque, identity and calibration agree with the robot, and a folded arm reads "
        f"within {math.degrees(REST_TOLERANCE):.0f}° of its rest pose"
    ),
    "small moves": (
        "each joint is seen to move the right way, and measures each step, with the others "
        f"still, within {math.degrees(MOVE_TOLERANCE):g}°"
    ),
    "constrained task": (
        f"at reduced speed the joints stay within {math.degrees(JOINT_ENVELOPE):.0f}° of the "
        f"simulation's, and the TCP within {TCP_ENVELOPE * 1000:.0f} mm"
    ),
}


@dataclass(frozen=True)
class CheckStage:
    """One stage's result."""

    name: str
    condition: str
    passed: bool
    findings: list[Finding]


class Check:
    """One run of the stages."""

    def __init__(self, tools: Tools, make_rig: MakeRig) -> None:
        self._tools, self._prompter, self._make_rig = tools, tools.prompter, make_rig
        slow = np.minimum(tools.device.robot.max_speed, MAX_SPEED)
        self._device = tools.device.with_max_speed(slow)
        self.simulated, self.real = Trace(), Trace()
        self.comparison: dict[str, object] = {}

    def stages(self) -> Iterator[CheckStage]:
        """Run the stages in turn, until one fails."""
        steps = (self.review, self.simulation, self.state_only, self.small_moves, self.task)
        for (name, condition), step in zip(CONDITIONS.items(), steps, strict=True):
            findings = collect(name, step())
            passed = all(finding.ok for finding in findings)
            yield CheckStage(name, condition, passed, findings)
            if not passed:
                return

    def review(self) -> Iterator[Finding]:
        """Stage 1: the files."""
        robot, hardware = self._device.robot, self._device.hardware()
        yield Finding("robot", True, f"{robot.name}, from {robot.path}; TCP {robot.tcp or 'none'}")
        estimated = ", ".join(hardware.estimated) or "nothing"
        yield Finding(
            "interface", True, f"takes {hardware.command_interface}; estimates {estimated}"
        )
        yield from self._tools.review()

    def simulation(self) -> Iterator[Finding]:
        """Stage 2: all motions and mishaps, on an emulator."""
        device = self._device.emulated()
        assert device.emulator is not None
        with driven(device, self._make_rig, self._prompter, park=False) as rig:
            moves = list(trials.small_moves(rig, self.simulated, _watch_by(device.emulator, rig)))
            yield from (finding for finding in moves if not finding.ok)
            trials.task(rig, self.simulated)
            error = np.abs(rig.state.position - rig.robot.home).max()
            text = f"the task ended {math.degrees(error):.2f}° from home"
            yield Finding("nominal", bool(error < MOVE_TOLERANCE), text)
            yield from trials.mishaps(rig, device.emulator)

    def state_only(self) -> Iterator[Finding]:
        """Stage 3: the limp robot."""
        yield from self._tools.diagnose()
        self._tools.confirm_role()
        with self._device.configured() as hardware:
            yield from self._tools.torque(hardware)
            if "position" not in hardware.estimated:
                yield from trials.resting(hardware.robot, hardware.read().position)

    def small_moves(self) -> Iterator[Finding]:
        """Stage 4: each joint a little way, and back."""
        prompter, emulator = self._prompter, self._device.emulator
        prompter.consent(
            "Each joint will move a little, and the robot will then be released where it lies. "
            "Keep a hand near the power switch."
        )
        # It ends where it lay limp. Parking would be a long move on joints that may be wrong.
        with driven(self._device, self._make_rig, prompter, park=False) as rig:
            watch = _watch_by(emulator, rig) if emulator else partial(person_sees, prompter, rig)
            yield from trials.small_moves(rig, self.real, watch)
            measured = "position" not in rig.hardware.estimated
        if measured:
            self.comparison["small_moves_deg"] = {
                move: {"simulated": self.simulated.moves.get(move), "real": degrees}
                for move, degrees in self.real.moves.items()
            }

    def task(self) -> Iterator[Finding]:
        """Stage 5: a path around home, beside the simulation's."""
        self._prompter.consent("The robot will go home, move around it, and come back to rest.")
        with driven(self._device, self._make_rig, self._prompter) as rig:
            trials.task(rig, self.real)
        if "position" in rig.hardware.estimated:
            yield Finding("task", True, "it ran without a fault; there are no encoders to compare")
            return
        joint, tcp = trials.deviation(rig, self.real, self.simulated)
        self.comparison["task"] = {"joint_deg": math.degrees(joint), "tcp_mm": tcp * 1000}
        text = "at most {} from the simulation"
        yield Finding("joints", joint < JOINT_ENVELOPE, text.format(f"{math.degrees(joint):.2f}°"))
        if rig.robot.tcp:
            yield Finding("TCP", tcp < TCP_ENVELOPE, text.format(f"{tcp * 1000:.1f} mm"))


def _watch_by(emulator: Emulator, rig: Rig) -> Watch:
    def watch(index: int, step: float) -> Callable[[], str]:
        return emulator_sees(emulator, rig.robot.names[index], step)

    return watch
