"""The pictures of `ulna plot` and `ulna compare`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ulna_core.geometry import Array
from ulna_data.comparison import Comparison
from ulna_data.tracking import Tracking

BLUE, ORANGE, GREEN, RED, GREY = "#1f6fb2", "#e08214", "#2b8a5c", "#c0392b", "#555555"
_LEGEND: dict[str, Any] = {"ncols": 3, "fontsize": "small", "frameon": False, "borderaxespad": 0}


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
        position.legend(loc="upper left", bbox_to_anchor=(0, -0.2), **_LEGEND)
        times, distance = tcp.curve(6)
        _plot_or_say(error, (times, distance * 1e3), RED, "no target recorded")
        error.set_ylabel("from target, mm")
        unused.remove()
        axes[-2][2].tick_params(labelbottom=True)
    return _finished(figure)


def comparison_panels(
    comparison: Comparison, labels: Sequence[str]
) -> Iterator[tuple[str, Figure, Figure]]:
    """Yield for each joint, and the TCP, its name, a plot of both runs, and their difference.

    Joints of one unit share their scales, so that their plots can be compared by eye.
    """
    joints, curves, count = comparison.joints, comparison.joint_curves, len(comparison.joints)
    values = [np.append(curves.curve(i)[1], curves.curve(count + i)[1]) for i in range(count)]
    spans = [float(np.nanmax(each) - np.nanmin(each)) for each in values]
    for index, joint in enumerate(joints):
        alike = [i for i, other in enumerate(joints) if other.unit == joint.unit]
        reach = max(0.55 * max(spans[i] for i in alike), 1e-3)
        peak = max(1.1e3 * max(joints[i].peak for i in alike), 1.0)
        both, difference = _panel(joint.unit), _panel(f"B − A, m{joint.unit}")
        for run, colour in enumerate((BLUE, ORANGE)):
            both.plot(*curves.curve(run * count + index), color=colour, linewidth=1.8 - 0.8 * run)
        middle = np.nanmin(values[index]) + spans[index] / 2
        both.set_ylim(middle - reach, middle + reach)
        times, errors = curves.curve(2 * count + index)
        difference.plot(times, errors * 1e3, color=RED, linewidth=1.1)
        difference.set_ylim(-peak, peak)
        yield joint.name, _with_key(both, labels), difference.figure
    if comparison.tcp is not None:
        both, difference, paths = _panel("m"), _panel("distance, mm"), comparison.tcp_curves
        for axis, letter in enumerate("xyz"):
            for run, colour in enumerate((BLUE, ORANGE)):
                times, path = paths.curve(3 * run + axis)
                both.plot(times, path, color=colour, linewidth=1.8 - 0.8 * run)
            both.annotate(f" {letter}", (times[-1], path[-1]), color=GREY, va="center")
        times, distance = paths.curve(6)
        difference.plot(times, distance * 1e3, color=RED, linewidth=1.1)
        difference.set_ylim(0, max(1.1e3 * comparison.tcp.peak, 1.0))
        yield "TCP", _with_key(both, labels), difference.figure


def _panel(label: str) -> Any:
    """Small enough that its text can be read on a phone."""
    figure = Figure(figsize=(4.8, 2.1))
    axes = figure.add_axes((0.15, 0.22, 0.82, 0.65), xlabel="time, s", ylabel=label)
    axes.grid(alpha=0.25)
    axes.ticklabel_format(useOffset=False)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _with_key(axes: Any, labels: Sequence[str]) -> Any:
    short = [text if len(text) <= 20 else f"{text[:3]}…{text[-16:]}" for text in labels]
    place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0, "borderpad": 0.1}
    key = axes.legend(axes.lines[:2], short, ncols=2, frameon=False, handlelength=1, **place)
    for text in key.get_texts():
        text.set_parse_math(False)
    return axes.figure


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
        top.set_title(title, fontsize="medium", loc="right")
    axes[0][0].legend(loc="lower left", bbox_to_anchor=(0, 1.01), **_LEGEND)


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
