"""The two kinds of action that a recording may hold, and the modes that reproduce each."""

from collections import Counter
from collections.abc import Iterable

from ulna_client import Status
from ulna_core.modes import MODES
from ulna_data.bag.storage import Window
from ulna_data.run import Run
from ulna_data.track import Sample

REFERENCE = "reference"
"""Where the joints should be. The controller adds what carries the arm's weight."""
SERVO_GOAL = "servo_goal"
"""What the servos were sent. It already leads the joints by their sag, as LeRobot's actions do."""
KINDS = (REFERENCE, SERVO_GOAL)
_BRIEF = 100_000_000
"""ns. A kind that was in force for less, such as while a mode was being set, does not count."""


def modes_for(kind: str) -> tuple[str, ...]:
    """Return the modes in which a kind of action does what it did, in order of preference."""
    return ("position", "joint_pd_raw") if kind == SERVO_GOAL else ("joint_pd_compensated",)


def recorded(statuses: Iterable[Sample[Status]], start: int, end: int) -> list[str]:
    """Return the kinds that were in force from `start` to `end` (ns), from the longest down."""
    spans: Counter[str] = Counter()
    kind, since = None, start
    for sample in statuses:
        if sample.stamp > end:
            break
        if kind is not None and sample.stamp > since:
            spans[kind] += sample.stamp - since
            since = sample.stamp
        kind = _kind(sample.value)
    if kind is not None:
        spans[kind] += end - since
    return [k for rank, (k, span) in enumerate(spans.most_common()) if not rank or span > _BRIEF]


def of_run(run: Run, window: Window) -> list[str]:
    """As `recorded`, for a span of a bag."""
    stamps = run.stamps("joint_states", window)
    start = next(stamps, 0)
    return recorded(run.statuses(window.widened()), start, max(stamps, default=start))


def _kind(status: Status) -> str | None:
    if status.mode not in MODES:
        return None
    can_compensate = not status.modes or "joint_pd_compensated" in status.modes
    compensated = MODES[status.mode].compensated or bool(status.owner)  # as an override always is
    return REFERENCE if compensated and can_compensate else SERVO_GOAL
