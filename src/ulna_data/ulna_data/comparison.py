"""Two runs on one time line: their difference at each joint and at the TCP, and their delay."""

from dataclasses import dataclass

import numpy as np

from ulna_core.geometry import Array
from ulna_data.bag.storage import BagError, Window
from ulna_data.run import Run
from ulna_data.series import Series, best_shift, lag
from ulna_data.timeline import WALL_CLOCK


@dataclass(frozen=True)
class Difference:
    """B less A, in `unit`: rad or m. Delays are seconds, and None without motion.

    `delay` is how much later B moves than A. `response_delays` are from command to motion.
    """

    name: str
    unit: str
    rms: float
    peak: float
    mean: float
    delay: float | None
    response_delays: tuple[float | None, float | None] = (None, None)


@dataclass(frozen=True, eq=False)
class Comparison:
    """`offset` is the time in B, from its first state, that was laid on A's first state."""

    aligned_by: str
    offset: float
    delay: float | None
    command_rms: float | None
    joints: list[Difference]
    tcp: Difference | None
    notes: list[str]
    times: Array
    positions: tuple[Array, Array]
    tcp_paths: tuple[Array, Array] | None


class _Signals:
    """In seconds from the run's first state, and for the joints in `names` alone."""

    def __init__(self, run: Run, window: Window, names: list[str]) -> None:
        self.origin = next(run.stamps("joint_states", window), 0)
        states, commands = (
            Series.of(run.positions(topic, window), self.origin, len(run.names))
            for topic in ("joint_states", "joint_commands")
        )
        if states is None:
            raise BagError(f"{run.path} has too few joint_states with time stamps to compare")
        self.tcp = Series.of(run.points("tcp_pose", window), self.origin, 3)
        self.tcp = self.tcp or _tcp_from_joints(run, states)
        shared = [run.names.index(name) for name in names]
        self.states = states.columns(shared)
        self.commands = commands and commands.columns(shared)

    def shift(self, seconds: float) -> None:
        self.states = self.states.shifted(seconds)
        self.commands = self.commands and self.commands.shifted(seconds)
        self.tcp = self.tcp and self.tcp.shifted(seconds)

    def response_delay(self, joint: int) -> float | None:
        if self.commands is None:
            return None
        return lag(self.commands.columns([joint]), self.states.columns([joint]))


def compare(
    runs: tuple[Run, Run], windows: tuple[Window, Window], align: str | float = "auto"
) -> Comparison:
    """`align` is auto, stamps, commands, states, start, or the offset itself."""
    first, second = runs
    names = [name for name in first.names if name in second.names]
    if not names:
        raise BagError(f"{first.path} and {second.path} have no joint in common")
    notes = []
    if odd := sorted(set(first.names) ^ set(second.names)):
        notes.append(f"left out, being in one bag only: {', '.join(odd)}")
    a, b = (_Signals(run, window, names) for run, window in zip(runs, windows, strict=True))
    for label, signals in (("A", a), ("B", b)):
        if silent := signals.states.gaps.sum():
            notes.append(f"{label} has no states for {silent:.1f} s, which are left out")
    aligned_by, offset = _align(a, b, align)
    b.shift(-offset)
    times = a.states.shared_times(b.states)
    if len(times) < 2:
        raise BagError(f"aligned by {aligned_by}, the bags share no time; try another --align")
    timed = aligned_by != "states"
    if not timed:
        notes.append("aligned by their own motion, the runs cannot show a delay between them")
    positions = a.states.at(times), b.states.at(times)
    joints = [
        _difference(
            name,
            first.unit(name),
            positions[1][:, index] - positions[0][:, index],
            lag(a.states.columns([index]), b.states.columns([index])) if timed else None,
            (a.response_delay(index), b.response_delay(index)),
        )
        for index, name in enumerate(names)
    ]
    tcp = paths = command_rms = None
    if a.tcp and b.tcp:
        paths = a.tcp.at(times), b.tcp.at(times)
        distance = np.linalg.norm(paths[1] - paths[0], axis=1)
        tcp = _difference("tcp", "m", distance, lag(a.tcp, b.tcp) if timed else None)
    if a.commands and b.commands and len(both := a.commands.shared_times(b.commands)):
        command_rms = _rms(b.commands.at(both) - a.commands.at(both))
    delay = lag(a.states, b.states) if timed else None
    return Comparison(
        aligned_by, offset, delay, command_rms, joints, tcp, notes, times, positions, paths
    )


def _align(a: _Signals, b: _Signals, align: str | float) -> tuple[str, float]:
    """Runs that were made together share a clock. Others are laid command on command."""
    if not isinstance(align, str):
        return "the given offset", align
    apart = (a.origin - b.origin) / 1e9
    together = a.origin > WALL_CLOCK and -a.states.times[-1] < apart < b.states.times[-1]
    if align == "stamps" or (align == "auto" and together):
        return "stamps", apart
    for way, first, second in (
        ("commands", a.commands, b.commands),
        ("states", a.states, b.states),
    ):
        if align in (way, "auto"):
            if first and second and (shift := best_shift(first, second)) is not None:
                return way, shift
            if align == way:
                raise BagError(f"the bags cannot be aligned by {way}: both need {way} that move")
    return "start", 0.0


def _difference(
    name: str,
    unit: str,
    errors: Array,
    delay: float | None,
    response_delays: tuple[float | None, float | None] = (None, None),
) -> Difference:
    peak, mean = float(np.abs(errors).max()), float(errors.mean())
    return Difference(name, unit, _rms(errors), peak, mean, delay, response_delays)


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _tcp_from_joints(run: Run, states: Series) -> Series | None:
    if run.robot is None or run.robot.tcp is None:
        return None
    from ulna_core.model import Model  # Pinocchio is slow to load, and seldom needed here

    model, order = Model(run.robot), [run.names.index(name) for name in run.robot.names]
    return Series(states.times, np.array([model.pose(q[order]).position for q in states.values]))
