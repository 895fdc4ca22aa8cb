"""A manager's `Status`: made anew when something in it changes, and once a second."""

import math
from typing import Any

from ulna_client import Contact, Lifecycle, Status
from ulna_control.manager import Manager

PERIOD = 1.0
CONTACT_PERIOD = 0.1
"""s. A near contact changes with every tick of a move, and each change is announced."""


class StatusReporter:
    """`state_rate` is the Hz at which the manager's states go out."""

    def __init__(self, manager: Manager, state_rate: float) -> None:
        self._manager, self._state_rate = manager, state_rate
        self._fields: dict[str, Any] = {}
        self._status, self._made_at = Status(), -math.inf
        self._window = (manager.clock.now(), manager.state.time)
        self._real_time_factor = math.nan
        self._contact: Contact | None = None
        self._contact_at = -math.inf

    def status(self) -> Status:
        """Return the status. It is the same object for as long as there is nothing new to tell."""
        fields, now = _fields(self._manager), self._manager.clock.now()
        if now - self._contact_at >= CONTACT_PERIOD:
            self._contact, self._contact_at = self._manager.contact(), now
        fields["contact"] = self._contact
        if fields != self._fields or now - self._made_at >= PERIOD:
            self._fields, self._made_at = fields, now
            self._status = Status(**fields, **self._measurements(now))
        return self._status

    def _measurements(self, now: float) -> dict[str, Any]:
        manager, state = self._manager, self._manager.state
        measured = {"state_rate": self._state_rate, "state_age": state.age}
        measured |= {"sim_time": state.time} if manager.hardware.simulated else {}
        if manager.hardware.simulated and manager.clock.real_time:
            since, sim_since = self._window
            if now - since >= PERIOD:
                self._real_time_factor = (state.time - sim_since) / (now - since)
                self._window = (now, state.time)
            measured["real_time_factor"] = self._real_time_factor
        return {**measured, "details": dict(manager.hardware.diagnostics())}


def status_values(manager: Manager) -> dict[str, str]:
    """Return the manager's own part of the status, as text."""
    return dict(Status(**_fields(manager)).values)


def _fields(manager: Manager) -> dict[str, Any]:
    """Those whose change is announced at once."""
    hardware, gains, lifecycle = manager.hardware, manager.drive.gains, manager.lifecycle
    powered = manager.powered
    source = manager.motion.source if powered and lifecycle is not Lifecycle.INACTIVE else "none"
    return {
        "robot": manager.robot.name,
        "lifecycle": lifecycle,
        "mode": manager.mode.name,
        "modes": tuple(manager.modes.names),
        "source": "override" if lifecycle is Lifecycle.OVERRIDDEN else source,
        "owner": manager.owner or "",
        "holding": manager.commanding and source in ("hold", "stop", "fault"),
        "powered": powered,
        "enabled_at": manager.enabled_at,
        "fault": manager.fault,
        "last_refusal": manager.last_refusal,
        "blocked": manager.motion.blocked if manager.commanding else "",
        "natural_frequency": gains.natural_frequency,
        "damping_ratio": gains.damping_ratio,
        "parameters": manager.user_code.parameters,
        "controller_error": manager.user_code.error,
        "simulated": hardware.simulated,
        "command_interface": hardware.command_interface,
        "estimated": hardware.estimated,
        "resets": manager.state.resets,
    }
