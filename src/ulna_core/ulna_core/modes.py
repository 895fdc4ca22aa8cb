"""The control modes: which targets each takes, and whether it cancels the arm's own weight."""

from dataclasses import dataclass
from enum import Enum


class Space(Enum):
    """The kind of target that a mode takes."""

    NONE = "no targets"
    TASK = "TCP targets"
    JOINT = "joint targets"
    EFFORT = "efforts"
    CUSTOM = "what its controller takes"


@dataclass(frozen=True)
class Mode:
    """A control mode: the space of its targets, and whether it compensates for gravity."""

    name: str
    space: Space
    compensated: bool = True


MODES = {
    mode.name: mode
    for mode in (
        Mode("gravity_comp", Space.NONE),
        Mode("task_pd_compensated", Space.TASK),
        Mode("task_pd_raw", Space.TASK, compensated=False),
        Mode("joint_pd_compensated", Space.JOINT),
        Mode("joint_pd_raw", Space.JOINT, compensated=False),
        Mode("position", Space.JOINT, compensated=False),
        Mode("effort", Space.EFFORT),
        Mode("custom", Space.CUSTOM),
    )
}
