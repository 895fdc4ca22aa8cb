"""The manager's state in words, for the `status` topic."""

from ulna_control.manager import Manager, Phase


def status_values(manager: Manager) -> dict[str, str]:
    """The keys whose change is announced at once."""
    hardware, gains = manager.hardware, manager.drive.gains
    source = (
        manager.motion.source if manager.phase is not Phase.INACTIVE and manager.powered else "none"
    )
    overridden = manager.owner is not None and source in ("override", "hold")
    return {
        "robot": manager.robot.name,
        "state": manager.phase.value,
        "mode": manager.mode.name,
        "source": "override" if overridden else source,
        "owner": manager.owner or "",
        "holding": _flag(manager.commanding and source in ("hold", "stop", "fault")),
        "powered": _flag(manager.powered),
        "enabled_at": f"{manager.enabled_at:.6f}" if manager.enabled_at else "",
        "fault": manager.fault,
        "last_refusal": manager.last_refusal,
        "modes": ",".join(manager.modes.names),
        "natural_frequency": f"{gains.natural_frequency:g}",
        "damping_ratio": f"{gains.damping_ratio:g}",
        "simulated": _flag(hardware.simulated),
        "command_interface": hardware.command_interface,
        "estimated": ",".join(hardware.estimated),
        "resets": str(manager.state.resets),
    }


def _flag(value: bool) -> str:
    return str(value).lower()
