"""Live plots of a robot's error and torques, and the response to its last step."""

from collections import deque
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import viser

from ulna_client.records import Description, State
from ulna_core.steps import StepFinder
from ulna_viz.viewer import look

SPAN = 10.0
"""Seconds in a plot."""
_AXIS = {"stroke": "#64748b", "font": "10px sans-serif", "gap": 2, "ticks": {"show": False}}


class Plot:
    """Hidden until it has something to show."""

    def __init__(
        self, gui: viser.GuiApi, title: str, unit: str, names: Sequence[str], least_span: float
    ) -> None:
        self._title, self._unit, self._names = title, unit, names
        self._rows: deque[tuple[float, ...]] = deque()
        self._least_span, self._top = least_span, 0.0
        single = len(names) == 1
        colours = ["#dc2626"] if single else [look.SERIES[i % 8] for i in range(len(names))]
        fill = {"fill": "#dc262618"} if single else {}
        series: Any = [
            {"stroke": c, "width": 1.5, "points": {"show": False}, **fill} for c in colours
        ]
        axes: Any = (_AXIS | {"size": 18}, _AXIS | {"size": 34, "space": 22})
        keys = "".join(
            f'<span style="white-space:nowrap"><b style="color:{c}">━</b> {escape(name)}</span> '
            for name, c in zip(names, colours, strict=True)
        )
        self._heading = gui.add_html("", visible=False)
        self._chart = gui.add_uplot(
            tuple(np.zeros((len(names) + 1, 1))),
            ({}, *series),
            scales=self._scales(-least_span, least_span),
            axes=axes,
            legend={"show": False},
            cursor={"show": False},
            height=105,
            padding=(6, 8, 0, 0),
            visible=False,
        )
        legend = f'<div style="padding:0 1em .6em;font-size:.7em;color:#475569">{keys}</div>'
        self._legend = gui.add_html("" if single else legend, visible=False)

    def add(self, now: float, values: Sequence[float] | None) -> None:
        """None is a gap, after which the plot starts afresh rather than bridge it."""
        if values is None or (self._rows and now < self._rows[-1][0]):
            self._rows.clear()
        elif not self._rows or now > self._rows[-1][0]:
            self._rows.append((now, *values))
            while now - self._rows[0][0] > SPAN:
                self._rows.popleft()

    def draw(self) -> None:
        """Send the last `SPAN` seconds to the page."""
        for element in (self._heading, self._chart, self._legend):
            element.visible = bool(self._rows)
        if not self._rows:
            return
        times, *curves = np.array(self._rows).T
        self._chart.data = (times - times[-1], *curves)
        peak = float(np.abs(curves).max())
        top = self._least_span * 2 ** np.ceil(np.log2(max(peak / self._least_span, 1)))
        single = len(curves) == 1
        if top != self._top:
            self._top, self._chart.scales = top, self._scales(0 if single else -top, top)
        figure = f"{curves[0][-1]:.1f} {self._unit}" if single else self._unit
        self._heading.content = (
            '<div style="padding:0 .9em;font-size:.8em;display:flex;justify-content:space-between">'
            f"<b>{self._title}</b><span>{figure}</span></div>"
        )

    @staticmethod
    def _scales(low: float, high: float) -> Any:
        return {
            "x": {"time": False, "range": (-SPAN, 0)},
            "y": {"range": (float(low), float(high))},
        }


class LastStep:
    """Rise time, overshoot and steady error, as `ulna plot` measures them."""

    def __init__(self, gui: viser.GuiApi, unit: str) -> None:
        self._unit, self._html = unit, gui.add_html("")
        self._rows: deque[tuple[float, Sequence[float], Sequence[float]]] = deque()

    def add(self, now: float, goal: Sequence[float] | None, measured: Sequence[float]) -> None:
        """Take a sample, at a time in seconds. A goal of None is a gap."""
        if goal is None or (self._rows and now < self._rows[-1][0]):
            self._rows.clear()
        elif not self._rows or now > self._rows[-1][0]:
            self._rows.append((now, goal, measured))
            while now - self._rows[0][0] > SPAN:
                self._rows.popleft()

    def draw(self) -> None:
        """Show the newest step. It stays until there is another."""
        finder = StepFinder("", self._unit)
        for row in self._rows:
            finder.add(*row)
        steps = finder.finish()
        text = steps[-1] if steps else "move the target to measure one"
        if steps or not self._html.content:
            style = "padding:0 .9em .4em;font-size:.8em;height:3.2em"
            self._html.content = f'<div style="{style}"><b>Last step</b>: {text}</div>'


class Plots:
    """The error, the last step and the torques. A robot without a TCP is judged by its joints."""

    def __init__(self, gui: viser.GuiApi, description: Description) -> None:
        self._has_tcp = description.tcp is not None
        title, unit = ("TCP error", "mm") if self._has_tcp else ("Largest joint error", "mrad")
        self._error = Plot(gui, title, unit, [title], least_span=1.25)
        self._step = LastStep(gui, "m" if self._has_tcp else "rad")
        self._torque = Plot(gui, "Torque", "N m", description.joint_names, least_span=0.125)

    def add(self, state: State | None) -> None:
        """Take a sample. None is a gap."""
        error = None
        if state and self._has_tcp:
            error = state.tcp_error
        elif state and state.reference:
            error = float(np.abs(np.subtract(state.reference, state.q)).max())
        now = state.time if state else 0.0
        self._error.add(now, None if error is None else [1000 * error])
        if state is None:
            self._step.add(now, None, ())
        elif self._has_tcp:
            self._step.add(state.time, state.target, state.tcp or ())
        else:
            self._step.add(state.time, state.reference, state.q)
        self._torque.add(now, state.effort if state else None)

    def draw(self) -> None:
        """Send them all to the page."""
        self._error.draw()
        self._step.draw()
        self._torque.draw()
