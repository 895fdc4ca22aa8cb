"""Two runs on one time line: their difference at each joint and at the TCP, and their delay."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from ulna_core.geometry import Array
from ulna_data.bag.storage import BagError, Window
from ulna_data.envelope import Envelope
from ulna_data.run import Run
from ulna_data.spool import Spool
from ulna_data.timeline import WALL_CLOCK
from ulna_data.track import Sample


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
    duration: float
    joint_curves: Envelope
    """Every joint in A, then in B, then B less A."""
    tcp_curves: Envelope
    """x, y and z in A, then in B, then the distance."""


class _Signals:
    """In seconds from the run's first state, and for the joints in `names` alone."""

    def __init__(self, stack: ExitStack, run: Run, window: Window, names: list[str]) -> None:
        self.origin = next(run.stamps("joint_states", window), 0)
        shared = [run.names.index(name) for name in names]

        def joints(topic: str) -> Spool:
            samples = (Sample(s.stamp, s.value[shared]) for s in run.positions(topic, window))
            return Spool(stack, samples, self.origin)

        self.states, self.commands = joints("joint_states"), joints("joint_commands")
        if not self.states:
            raise BagError(f"{run.path} has too few joint_states to compare")
        self.tcp = Spool(stack, run.points("tcp_pose", window), self.origin)
        self.tcp = self.tcp or Spool(stack, _tcp_from_joints(run, window), self.origin)

    def shift(self, seconds: float) -> None:
        self.states.shift = self.commands.shift = self.tcp.shift = seconds

    def response_delay(self, joint: int) -> float | None:
        return self.commands.lag_of(self.states, [joint]) if self.commands else None


class _Errors:
    """The running figures of each column."""

    def __init__(self, columns: int) -> None:
        self.count = 0
        self._sum, self._squares, self._peak = np.zeros((3, columns))

    def add(self, rows: Array) -> None:
        self.count += len(rows)
        self._sum += rows.sum(axis=0)
        self._squares += (rows**2).sum(axis=0)
        self._peak = np.maximum(self._peak, np.abs(rows).max(axis=0))

    @property
    def rms(self) -> float | None:
        return float(np.sqrt(self._squares.mean() / self.count)) if self.count else None

    def of(self, column: int) -> tuple[float, float, float]:
        """Rms, peak and mean."""
        rms, mean = np.sqrt(self._squares[column] / self.count), self._sum[column] / self.count
        return float(rms), float(self._peak[column]), float(mean)


def compare(
    runs: tuple[Run, Run], windows: tuple[Window, Window], align: str | float = "auto"
) -> Comparison:
    """Compare two runs. `align` is auto, stamps, commands, states, start, or the offset in s."""
    try:
        with ExitStack() as stack:
            return _compare(stack, runs, windows, align)
    except OSError as error:
        raise BagError(f"cannot compare the runs: {error.strerror or error}") from None


def _compare(
    stack: ExitStack, runs: tuple[Run, Run], windows: tuple[Window, Window], align: str | float
) -> Comparison:
    first, second = runs
    names = [name for name in first.names if name in second.names]
    if not names:
        raise BagError(f"{first.path} and {second.path} have no joint in common")
    notes = []
    if odd := sorted(set(first.names) ^ set(second.names)):
        notes.append(f"left out, being in one bag only: {', '.join(odd)}")
    a, b = (_Signals(stack, run, window, names) for run, window in zip(runs, windows, strict=True))
    for label, signals in (("A", a), ("B", b)):
        if silent := sum(part.gaps.sum() for part in signals.states.blocks(linked=True)):
            notes.append(f"{label} has no states for {silent:.1f} s, which are left out")
    aligned_by, offset = _align(a, b, align)
    b.shift(-offset)
    errors, curves, edges = _Errors(len(names)), Envelope(3 * len(names)), list[float]()
    for times, own, its in _paired(a.states, b.states):
        errors.add(its - own)
        curves.extend(times - a.states.start, np.hstack((own, its, its - own)))
        edges = [edges[0] if edges else times[0], times[-1]]
    if errors.count < 2:
        raise BagError(f"aligned by {aligned_by}, the bags share no time; try another --align")
    timed = aligned_by != "states"
    if not timed:
        notes.append("aligned by their own motion, the runs cannot show a delay between them")
    joints = [
        Difference(
            name,
            first.unit(name),
            *errors.of(index),
            a.states.lag_of(b.states, [index]) if timed else None,
            (a.response_delay(index), b.response_delay(index)),
        )
        for index, name in enumerate(names)
    ]
    distances, paths, commands, tcp = _Errors(1), Envelope(7), _Errors(len(names)), None
    for times, own, its in _paired(a.tcp, b.tcp):
        distances.add(distance := np.linalg.norm(its - own, axis=1, keepdims=True))
        paths.extend(np.maximum(times - a.states.start, 0), np.hstack((own, its, distance)))
    if distances.count:
        tcp = Difference("tcp", "m", *distances.of(0), a.tcp.lag_of(b.tcp) if timed else None)
    for _, own, its in _paired(a.commands, b.commands):
        commands.add(its - own)
    delay, duration = a.states.lag_of(b.states) if timed else None, float(edges[1] - edges[0])
    return Comparison(
        aligned_by, offset, delay, commands.rms, joints, tcp, notes, duration, curves, paths
    )


def _paired(first: Spool, second: Spool) -> Iterator[tuple[Array, Array, Array]]:
    """In blocks: the first's times at which both have values, and the values of each."""
    for own in first.blocks() if first and second else ():
        its = second.around(own.times[0], own.times[-1])
        if len(times := own.shared_times(its)):
            yield times, own.at(times), its.at(times)


def _align(a: _Signals, b: _Signals, align: str | float) -> tuple[str, float]:
    """Runs that were made together share a clock. Others are laid command on command."""
    if not isinstance(align, str):
        return "the given offset", align
    apart = (a.origin - b.origin) / 1e9
    together = a.origin > WALL_CLOCK and -a.states.end < apart < b.states.end
    if align == "stamps" or (align == "auto" and together):
        return "stamps", apart
    for way, first, second in (
        ("commands", a.commands, b.commands),
        ("states", a.states, b.states),
    ):
        if align in (way, "auto"):
            if first and second and (shift := first.best_shift(second)) is not None:
                return way, shift
            if align == way:
                raise BagError(f"the bags cannot be aligned by {way}: both need {way} that move")
    return "start", 0.0


def _tcp_from_joints(run: Run, window: Window) -> Iterator[Sample[Array]]:
    if run.robot is None or run.robot.tcp is None:
        return
    from ulna_core.model import Model  # Pinocchio is slow to load, and seldom needed here

    model, order = Model(run.robot), [run.names.index(name) for name in run.robot.names]
    for state in run.positions("joint_states", window):
        yield Sample(state.stamp, model.pose(state.value[order]).position)
