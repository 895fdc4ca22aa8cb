"""The controller manager's state machine. docs/control.md draws it."""

from enum import Enum, auto

from ulna_client import Lifecycle


class LifecycleEvent(Enum):
    """What can move the manager from one state to another."""

    ENABLE = auto()
    TAKE_OVER = auto()
    HAND_BACK = auto()
    PARK = auto()
    STOP = auto()
    FAULT = auto()
    LOSE_STATE = auto()
    RELEASE = auto()


RUNNING = (Lifecycle.ACTIVE, Lifecycle.OVERRIDDEN, Lifecycle.PARKING)
"""The states in which the robot may move."""
WRITING = (*RUNNING, Lifecycle.STOPPED, Lifecycle.FAULT_HOLDING)
"""The states in which commands reach the hardware."""
ACTIVATED = (*WRITING, Lifecycle.FAULT_SILENT)
"""The states in which this manager has powered the hardware."""

_TRANSITIONS: dict[LifecycleEvent, dict[Lifecycle, Lifecycle]] = {
    LifecycleEvent.ENABLE: dict.fromkeys(Lifecycle, Lifecycle.ACTIVE),
    LifecycleEvent.TAKE_OVER: {Lifecycle.ACTIVE: Lifecycle.OVERRIDDEN},
    LifecycleEvent.HAND_BACK: {Lifecycle.OVERRIDDEN: Lifecycle.ACTIVE},
    LifecycleEvent.PARK: {Lifecycle.ACTIVE: Lifecycle.PARKING},
    LifecycleEvent.STOP: dict.fromkeys(RUNNING, Lifecycle.STOPPED),
    LifecycleEvent.FAULT: {
        **dict.fromkeys(WRITING, Lifecycle.FAULT_HOLDING),
        Lifecycle.INACTIVE: Lifecycle.FAULT_INACTIVE,
    },
    LifecycleEvent.LOSE_STATE: {
        **dict.fromkeys(WRITING, Lifecycle.FAULT_SILENT),
        Lifecycle.INACTIVE: Lifecycle.FAULT_INACTIVE,
    },
    LifecycleEvent.RELEASE: {
        **dict.fromkeys((*RUNNING, Lifecycle.STOPPED), Lifecycle.INACTIVE),
        Lifecycle.FAULT_HOLDING: Lifecycle.FAULT_INACTIVE,
        Lifecycle.FAULT_SILENT: Lifecycle.FAULT_INACTIVE,
    },
}


def after(state: Lifecycle, event: LifecycleEvent) -> Lifecycle:
    """Return the state to which `event` leads. One that the table lacks changes nothing."""
    return _TRANSITIONS[event].get(state, state)
