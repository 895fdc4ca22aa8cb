"""Which modes a robot and its hardware offer between them."""

from ulna_control.drive import Drive
from ulna_core import CommandRefused, Hardware
from ulna_core.errors import unknown
from ulna_core.modes import MODES, Mode, Space


class AvailableModes:
    """The modes that this robot and its hardware can run, and why not the others."""

    def __init__(
        self, hardware: Hardware, drive: Drive, has_custom: bool, allow_gravity_comp: bool
    ) -> None:
        robot, lacks = hardware.robot, {}
        if drive.takes_effort:
            lacks["position"] = "it needs position servos; use joint_pd_compensated"
        else:
            lacks["effort"] = "position servos take no torque"
        if not (hardware.simulated or allow_gravity_comp):
            lacks["gravity_comp"] = "a real arm can sink in it; start with allow_gravity_comp:=true"
        if not drive.can_compensate:
            remedy = f"add `servo` to {robot.path.name}"
            if robot.servo is not None:
                remedy = f"set `stiffness` in {type(hardware).__name__}"
            for name in ("gravity_comp", "task_pd_compensated", "joint_pd_compensated"):
                lacks[name] = f"it needs the servos' stiffness: {remedy}"
        if not has_custom:
            lacks["custom"] = "start with controller:=file.py:Class"
        for name in MODES.keys() - robot.modes:
            lacks[name] = f"{robot.name} does not have it"
        self._lacks = lacks
        self.names = [name for name in MODES if name not in lacks]
        preferred = ("custom", robot.default_mode, "task_pd_raw", "position", *self.names)
        self.default = next((name for name in preferred if name in self.names), robot.default_mode)

    def mode(self, name: str) -> Mode:
        """Return the mode of that name, or raise CommandRefused with what it lacks."""
        if name not in MODES:
            raise CommandRefused(unknown("mode", name, self.names))
        if name in self._lacks:
            offered = ", ".join(self.names)
            raise CommandRefused(
                f"mode {name} is not on offer: {self._lacks[name]} (on offer: {offered})"
            )
        return MODES[name]

    def wrong_kind(self, mode: Mode, wanted: Space) -> CommandRefused:
        """The refusal of a target that another mode would take."""
        takers = " or ".join(name for name in self.names if MODES[name].space is wanted)
        if wanted is Space.EFFORT and not takers:
            return CommandRefused(f"no mode takes efforts here: {self._lacks['effort']}")
        advice = f"set the mode to {takers}" if takers else "no mode of this robot does"
        return CommandRefused(f"mode {mode.name} does not take {wanted.value}; {advice}")
