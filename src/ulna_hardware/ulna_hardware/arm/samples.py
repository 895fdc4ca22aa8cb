"""The newest feedback of each servo, and how old it is."""

from collections import deque
from collections.abc import Mapping

from ulna_core import HardwareError
from ulna_hardware.arm.identity import name_servos
from ulna_hardware.arm.transport import Feedback, ServoTransport
from ulna_hardware.sts import alarm_names

WINDOW = 5
"""Samples of which the median voltage and temperature count, since single readings spike."""


class Samples:
    """`names` has the joint of each ID, in joint order. `latest` is in that order too."""

    def __init__(
        self, transport: ServoTransport, names: Mapping[int, str], stale_after: float
    ) -> None:
        self._transport, self._names, self._stale_after = transport, names, stale_after
        self._by_id: dict[int, Feedback] = {}
        self._recent: dict[int, deque[Feedback]] = {s: deque(maxlen=WINDOW) for s in names}
        self.latest: list[Feedback] = []

    def refresh(self) -> None:
        """Poll once, or twice if this host was held up meanwhile."""
        clock = self._transport.clock
        began = clock.now()
        self._poll()
        if clock.now() - began > self._stale_after / 2:  # this host was held up, not the servos
            self._poll()

    def wait(self, count: int = WINDOW // 2 + 1) -> list[int]:
        """Poll until every servo has been read anew `count` times. Returns those never heard."""
        clock = self._transport.clock
        began = clock.now()
        while True:
            overdue = clock.now() - began > self._stale_after
            self._poll()
            fresh = {s: sum(x.taken_at >= began for x in xs) for s, xs in self._recent.items()}
            if overdue or min(fresh.values()) >= count:
                return [servo for servo, heard in fresh.items() if not heard]
            clock.sleep(self._transport.period)

    def require_fresh(self, count: int = WINDOW // 2 + 1) -> None:
        """As `wait`, but raises `HardwareError` if a servo is silent."""
        if silent := self.wait(count):
            raise HardwareError(self._no_answer(silent))

    def age(self, now: float) -> float:
        """Return the oldest sample's age, in seconds."""
        return now - min(sample.taken_at for sample in self.latest)

    def silence(self, now: float) -> str:
        """Names the servos that have gone quiet, once any has been so for too long."""
        if self.age(now) <= self._stale_after:
            return ""
        since = now - self._stale_after / 2
        return self._no_answer([i for i in self._names if self._by_id[i].taken_at < since])

    def diagnostics(self) -> dict[str, str]:
        """Return voltages, temperatures and alarms, for `status`."""
        named = list(zip(self._names.values(), self.latest, strict=True))
        alarms = [f"{name}: {alarm_names(s.alarms)}" for name, s in named if s.alarms]
        return {
            "voltage": ",".join(f"{sample.voltage / 10:.1f}" for sample in self.latest),
            "temperature": ",".join(str(sample.temperature) for sample in self.latest),
            "servo_errors": "; ".join(alarms),
        }

    def _poll(self) -> None:
        for servo, sample in self._transport.poll().items():
            recent = self._recent[servo]
            alarms = sample.alarms & (recent[-1].alarms if recent else sample.alarms)
            recent.append(sample)
            volts = sorted([each.voltage for each in recent])[len(recent) // 2]
            heat = sorted([each.temperature for each in recent])[len(recent) // 2]
            self._by_id[servo] = Feedback(*sample[:3], volts, heat, alarms, sample.taken_at)
        if self._by_id.keys() >= self._names.keys():
            self.latest = [self._by_id[servo] for servo in self._names]

    def _no_answer(self, silent: list[int]) -> str:
        if len(silent) == len(self._names):
            return f"no state from any servo on {self._transport.name}: check power and cables"
        return f"no state from {name_servos(silent, self._names)}: check the cables"
