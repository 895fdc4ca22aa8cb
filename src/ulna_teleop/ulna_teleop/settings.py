"""What the operator can tune. Each field is a ROS parameter and a control on the page."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from ulna_core import CommandRefused
from ulna_core.errors import unknown
from ulna_core.schema import (
    fail,
    to_number,
)


@dataclass(frozen=True)
class Control:
    """A slider or, without a range, a switch."""

    label: str
    unit: str = ""
    low: float = 0.0
    high: float = 0.0
    step: float = 0.0


def _tunable(default: float | bool, *control: Any) -> Any:
    return field(default=default, metadata={"control": Control(*control)})


@dataclass(frozen=True)
class Settings:
    """The operator's settings. docs/teleop.md describes each."""

    translation_gain: float = _tunable(1.0, "Translation gain", "", 0.1, 3.0, 0.05)
    rotation_gain: float = _tunable(1.0, "Rotation gain", "", 0.0, 3.0, 0.05)
    precision_factor: float = _tunable(0.3, "Gain for fine moves", "", 0.05, 1.0, 0.05)
    standpoint: float = _tunable(0.0, "Your place round the robot", "°", -180.0, 180.0, 15.0)
    arm_speed: float = _tunable(4.0, "Speed cap, joints 1 to 3", "rad/s", 0.1, 10.0, 0.1)
    wrist_speed: float = _tunable(4.0, "Speed cap, wrist", "rad/s", 0.1, 10.0, 0.1)
    position_lead: float = _tunable(0.05, "Reach limit, position", "m", 0.01, 0.25, 0.01)
    rotation_lead: float = _tunable(0.35, "Reach limit, rotation", "rad", 0.05, 1.0, 0.05)
    haptic_strength: float = _tunable(1.0, "Vibration", "", 0.0, 1.0, 0.05)
    grasp_threshold: float = _tunable(0.35, "Grasp felt from", "N m", 0.0, 5.0, 0.05)
    grasp_full: float = _tunable(1.0, "Grasp felt fully at", "N m", 0.05, 10.0, 0.05)
    grasp_speed_term: float = _tunable(0.6, "Threshold's rise with speed", "N m s/rad", 0, 3, 0.05)
    follow_estimated: bool = _tunable(False, "Follow a controller whose position is estimated")
    reset_between_episodes: bool = _tunable(False, "Reset a simulated scene after each episode")

    def changed(self, name: str, value: object) -> "Settings":
        """Return these with one value changed. Raises `CommandRefused` if it is unfit."""
        if name not in CONTROLS:
            raise CommandRefused(unknown("setting", name, CONTROLS))
        control = CONTROLS[name]
        checked: Any = value
        if control.step:
            checked = to_number(value)
            if checked is None or not control.low <= checked <= control.high:
                span = f"{control.low:g} to {control.high:g}"
                raise CommandRefused(f"{name} must be a number from {span}, not {value!r:.40}")
        elif not isinstance(value, bool):
            raise CommandRefused(f"{name} must be true or false, not {value!r:.40}")
        return replace(self, **{name: checked})

    def overlaid(self, section: Mapping[str, object], where: object, key: str) -> "Settings":
        """Return these with the values that stand at `key` in the file `where`."""
        settings = self
        for name in CONTROLS:
            if section.get(name) is not None:
                try:
                    settings = settings.changed(name, section[name])
                except CommandRefused as refusal:
                    fail(where, (key, name), str(refusal).removeprefix(f"{name} "))
        return settings


CONTROLS: dict[str, Control] = {item.name: item.metadata["control"] for item in fields(Settings)}
