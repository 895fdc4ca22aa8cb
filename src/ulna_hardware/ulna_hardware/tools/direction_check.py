"""Who sees a joint move. A servo that is mounted backwards agrees with its own encoder."""

import math
from collections.abc import Callable

import numpy as np

from ulna_core.geometry import Array
from ulna_hardware.emulation.emulator import Emulator
from ulna_hardware.tools.base import Rig
from ulna_hardware.tools.prompter import Prompter

_VIEWS = ("from the front", "from the robot's left", "from above")


def emulator_sees(emulator: Emulator, name: str, step: float) -> Callable[[], str]:
    """Call it before a move, and its result after. That returns what was wrong, if anything."""
    before = emulator.truth().position

    def verdict() -> str:
        moved = {joint: q - before[joint] for joint, q in emulator.truth().position.items()}
        most = max(moved, key=lambda joint: abs(moved[joint]))
        if abs(moved[most]) < abs(step) / 4:
            return "nothing moved"
        if most != name:
            return f"{most} moved instead, so their IDs are swapped"
        return "" if moved[name] * step > 0 else "it moved the wrong way, so it is reversed"

    return verdict


def person_sees(prompter: Prompter, rig: Rig, index: int, step: float) -> Callable[[], str]:
    """As `emulator_sees`, by asking."""
    name, motion = rig.robot.names[index], _motion(rig, index, step)

    def keep_fed() -> None:
        rig.run(0.05)

    def verdict() -> str:
        if prompter.yes(f"Did {name} {motion}?", keep_fed):
            return ""
        if prompter.yes(f"Was it {name} that moved?", keep_fed):
            return "it moved the wrong way, so it is reversed"
        return "another joint moved instead, so IDs are swapped"

    prompter.ask(f"Watch {name}: it should {motion}. Press Enter.", keep_fed)
    return verdict


def _motion(rig: Rig, index: int, step: float) -> str:
    amount = f"by {math.degrees(abs(step)):.0f}°"
    if index == rig.robot.gripper_index:
        return f"{'open' if step > 0 else 'close'} {amount}"
    axis: Array = rig.axis(rig.state.position, index) * step
    if not axis.any():
        return f"turn {amount} in its {'positive' if step > 0 else 'negative'} direction"
    along = int(np.abs(axis).argmax())
    sense = "anticlockwise" if axis[along] > 0 else "clockwise"
    return f"turn {sense} {amount}, seen {_VIEWS[along]}"
