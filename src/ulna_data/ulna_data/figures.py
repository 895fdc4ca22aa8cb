"""The pictures of `ulna plot` and `ulna compare`."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ulna_core.geometry import Array
from ulna_data.comparison import Comparison
from ulna_data.tracking import Tracking

BLUE, ORANGE, GREEN, RED, GREY = "#1f6fb2", "#e08214", "#2b8a5c", "#c0392b", "#555555"
MAX_POINTS = 4000


def tracking_figure(tracking: Tracking, title: str) -> Figure:
    """A row for each joint, with its position, error and torque, and one for the TCP."""
    names, tcp = tracking.names, tracking.tcp
    figure, axes = _grid(len(names) + (tcp is not None), 3)
    figure.suptitle(title, y=1 - 0.12 / figure.get_figheight(), parse_math=False)
    for row, name in enumerate(names):
        position, error, torque = axes[row]
        measured, goal, gap, effort = (tracking.joints.curve(4 * row + i) for i in range(4))
        position.plot(*goal, color=ORANGE, linestyle="--", label="command")
        position.plot(*measured, color=BLUE, label="measured")
        position.set_ylabel(_label(name, tracking.units[row]), parse_math=False)
        _plot_or_say(error, gap, RED, "no position commands")
        _plot_or_say(torque, effort, GREEN, "no torque recorded")
    _head(axes, "position, rad", "command − measured, rad", "torque, N m")
    if tcp is not None:
        position, error, unused = axes[-1]
        for axis, colour in enumerate((RED, GREEN, BLUE)):
            position.plot(*tcp.curve(3 + axis), color=colour, linestyle="--", alpha=0.6)
            position.plot(*tcp.curve(axis), color=colour, label="xyz"[axis])
        position.set_ylabel("TCP and target, m")
        position.legend(ncols=3, fontsize="small")
        times, distance = tcp.curve(6)
        _plot_or_say(error, (times, distance * 1e3), RED, "no target recorded")
        error.set_ylabel("from target, mm")
        unused.remove()
        axes[-2][2].tick_params(labelbottom=True)
    return _finished(figure)


def comparison_figure(comparison: Comparison) -> Figure:
    """A row for each joint, with both runs and their difference, and one for the TCP."""
    times, tcp = comparison.times, comparison.tcp_paths
    figure, axes = _grid(len(comparison.joints) + (tcp is not None), 2)
    first, second = comparison.positions
    for row, joint in enumerate(comparison.joints):
        both, difference = axes[row]
        both.plot(*_thinned(times, first[:, row]), color=BLUE, label="A")
        both.plot(*_thinned(times, second[:, row]), color=ORANGE, label="B")
        both.set_ylabel(_label(joint.name, joint.unit), parse_math=False)
        difference.plot(*_thinned(times, second[:, row] - first[:, row]), color=RED)
    _head(axes, "position, rad", "B − A, rad")
    if tcp is not None:
        both, difference = axes[-1]
        for path, colour in zip(tcp, (BLUE, ORANGE), strict=True):
            for axis in range(3):
                both.plot(*_thinned(times, path[:, axis]), color=colour)
        for axis, letter in enumerate("xyz"):
            both.annotate(f" {letter}", (times[-1], tcp[0][-1, axis]), color=GREY, va="center")
        both.set_ylabel("TCP, m")
        distance = np.linalg.norm(tcp[1] - tcp[0], axis=1) * 1e3
        difference.plot(*_thinned(times, distance), color=RED)
        difference.set_ylabel("distance, mm")
    return _finished(figure)


def _grid(rows: int, columns: int) -> tuple[Figure, Any]:
    height = 1.3 + 1.6 * rows
    figure = Figure(figsize=(14, height))
    figure.subplots_adjust(0.075, 0.6 / height, 0.985, 1 - 0.7 / height, wspace=0.24, hspace=0.15)
    return figure, figure.subplots(rows, columns, sharex=True, squeeze=False)


def _label(joint: str, unit: str) -> str:
    """The headings are for joints that turn."""
    return joint if unit == "rad" else f"{joint}\n(slides: m, N)"


def _head(axes: Any, *titles: str) -> None:
    for top, title in zip(axes[0], titles, strict=True):
        top.set_title(title, fontsize="medium")
    axes[0][0].legend(ncols=2, fontsize="small")


def _finished(figure: Figure) -> Figure:
    figure.align_ylabels()
    figure.supxlabel("time, s", fontsize="medium")
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.ticklabel_format(useOffset=False)
        axes.spines[["top", "right"]].set_visible(False)
        low, high = axes.get_ylim()
        if high - low < 0.002:  # rounding noise must not look like motion
            axes.set_ylim((low + high) / 2 - 0.001, (low + high) / 2 + 0.001)
        for line in axes.lines:
            line.set_linewidth(1.1)
    return figure


def _plot_or_say(axes: Any, curve: tuple[Array, Array], colour: str, absent: str) -> None:
    if len(curve[0]):
        axes.plot(*curve, color=colour)
    else:
        axes.text(0.5, 0.5, absent, color=GREY, ha="center", transform=axes.transAxes)
        axes.set_yticks([])


def _thinned(times: Array, values: Array) -> tuple[Array, Array]:
    """The least and greatest of each run of samples, so that no peak is lost."""
    if len(times) <= MAX_POINTS:
        return times, values
    starts = np.arange(0, len(times), 2 * len(times) // MAX_POINTS)
    edges = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    return np.repeat(times[starts], 2), np.column_stack(edges).ravel()
