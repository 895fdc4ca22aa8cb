"""The controller manager's state machine. docs/control.md draws it."""

from enum import Enum, auto

from ulna_client import Lifecycle


class Event(Enum):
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

_TRANSITIONS: dict[Event, dict[Lifecycle, Lifecycle]] = {
    Event.ENABLE: dict.fromkeys(Lifecycle, Lifecycle.ACTIVE),
    Event.TAKE_OVER: {Lifecycle.ACTIVE: Lifecycle.OVERRIDDEN},
    Event.HAND_BACK: {Lifecycle.OVERRIDDEN: Lifecycle.ACTIVE},
    Event.PARK: {Lifecycle.ACTIVE: Lifecycle.PARKING},
    Event.STOP: dict.fromkeys(RUNNING, Lifecycle.STOPPED),
    Event.FAULT: {
        **dict.fromkeys(WRITING, Lifecycle.FAULT_HOLDING),
        Lifecycle.INACTIVE: Lifecycle.FAULT_INACTIVE,
    },
    Event.LOSE_STATE: {
        **dict.fromkeys(WRITING, Lifecycle.FAULT_SILENT),
        Lifecycle.INACTIVE: Lifecycle.FAULT_INACTIVE,
    },
    Event.RELEASE: {
        **dict.fromkeys((*RUNNING, Lifecycle.STOPPED), Lifecycle.INACTIVE),
        Lifecycle.FAULT_HOLDING: Lifecycle.FAULT_INACTIVE,
        Lifecycle.FAULT_SILENT: Lifecycle.FAULT_INACTIVE,
    },
}


def after(state: Lifecycle, event: Event) -> Lifecycle:
    """Return the state to which `event` leads. One that the table lacks changes nothing."""
    return _TRANSITIONS[event].get(state, state)
