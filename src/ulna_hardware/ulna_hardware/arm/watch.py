"""Telling a servo in trouble from a passing reading."""

from collections.abc import Sequence

from ulna_hardware.arm.settings import ArmSettings
from ulna_hardware.arm.transport import Feedback
from ulna_hardware.sts import RAD_PER_TICK, Alarm, alarm_names

DEBOUNCE = 0.3
"""s. A supply dips when a move starts, and one corrupt reply in 256 passes its check."""
STALL_SPEED = 0.15 / RAD_PER_TICK
"""ticks/s."""
_UNDER_LOAD = int(Alarm.OVERLOAD | Alarm.OVER_CURRENT)


class Watch:
    """Latches the first trouble that lasts. Time is the samples' own, so silence is no stall."""

    def __init__(self, names: Sequence[str], gripper: int | None, settings: ArmSettings) -> None:
        self._names, self._gripper, self._settings = names, gripper, settings
        self._since: dict[tuple[int, str], float] = {}
        self.fault, self.stalled = "", False

    def clear_fault(self) -> None:
        """Clear the latch. A stall is timed afresh, since the last goal may never have arrived."""
        self.fault, self.stalled = "", False
        self._since = {key: start for key, start in self._since.items() if key[1] != "stall"}

    def update(self, samples: Sequence[Feedback], drive: Sequence[float] | None) -> None:
        """`drive` is how hard each servo is being asked to push, or None if they are released."""
        settings, since = self._settings, {}
        for index, sample in enumerate(samples):
            troubles = []
            if text := self.trouble(index, sample, powered=drive is not None):
                troubles.append(("health", text, DEBOUNCE))
            pushing = drive is not None and drive[index] > settings.stall_load
            if pushing and index != self._gripper and abs(sample.speed) < STALL_SPEED:
                text = f"{self._names[index]} has stalled: it is blocked, or the load is too heavy"
                troubles.append(("stall", text, settings.stall_time))
            for kind, text, patience in troubles:
                start = since[index, kind] = self._since.get((index, kind), sample.taken_at)
                if sample.taken_at - start >= patience and not self.fault:
                    self.fault, self.stalled = text, kind == "stall"
        self._since = since

    def trouble(self, index: int, sample: Feedback, powered: bool = False) -> str:
        """What is wrong with one servo in this one sample."""
        settings, name, volts = self._settings, self._names[index], sample.voltage / 10
        if not settings.min_voltage <= volts <= settings.max_voltage:
            return (
                f"{name} has {volts:.1f} V, outside {settings.min_voltage:g} to "
                f"{settings.max_voltage:g} V: check the power supply"
            )
        if sample.temperature > settings.max_temperature:
            return (
                f"{name} is at {sample.temperature} °C, above {settings.max_temperature:g}: "
                "let it cool"
            )
        # These alarms may stand until the next goal, and a gripper that has one still grips.
        excused = _UNDER_LOAD if not powered or index == self._gripper else 0
        alarms = sample.alarms & ~excused
        if alarms & Alarm.VOLTAGE.value:
            return f"{name}'s servo is not made for {volts:.1f} V: check the power supply"
        return f"{name}'s servo reports {alarm_names(alarms)}" if alarms else ""
