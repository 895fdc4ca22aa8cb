"""Figures as rows of text, for the terminal and the HTML report alike."""

from collections.abc import Sequence
from typing import TypeAlias

from ulna_core.steps import StepResponse
from ulna_data.comparison import Comparison

Table: TypeAlias = list[tuple[str, ...]]
"""The first row is the heading."""


def step_table(steps: Sequence[StepResponse]) -> Table:
    """Return a row for each step."""
    rows: Table = [("signal", "at", "step", "ramp", "rise time", "overshoot", "steady error")]
    for step in steps:
        unit = f"m{step.unit}"
        rows.append(
            (
                step.signal,
                f"{step.time:.2f} s",
                _milli(step.size, unit, 0),
                _milli(step.ramp_time, "ms", 0),
                _milli(step.rise_time, "ms", 0),
                "-" if step.overshoot is None else f"{step.overshoot * 100:.1f} %",
                _milli(step.steady_error, unit, 2),
            )
        )
    return rows


def difference_table(comparison: Comparison) -> Table:
    """Return a row for each joint and the TCP."""
    rows: Table = [
        ("B - A", "rms", "peak", "mean", "B's delay", "A lags command", "B lags command")
    ]
    for each in (*comparison.joints, *filter(None, [comparison.tcp])):
        errors = (_milli(value, f"m{each.unit}", 2) for value in (each.rms, each.peak, each.mean))
        delays = (_milli(value, "ms", 1) for value in (each.delay, *each.response_delays))
        rows.append((each.name, *errors, *delays))
    return rows


def summary(comparison: Comparison) -> list[str]:
    """Return the findings that concern the whole run, a line each."""
    lines = [
        f"{comparison.duration:.1f} s compared, aligned by {comparison.aligned_by}: "
        f"A's start is {comparison.offset:.3f} s into B"
    ]
    if comparison.delay is not None:
        order = "after" if comparison.delay >= 0 else "before"
        lines.append(f"B moves {_milli(abs(comparison.delay), 'ms', 1)} {order} A")
    if comparison.command_rms is not None:
        lines.append(f"the commands differ by {_milli(comparison.command_rms, 'mrad', 2)} rms")
    return lines + comparison.notes


def as_text(table: Table) -> str:
    """Return a table in aligned columns."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in table
    )


def _milli(value: float | None, unit: str, decimals: int) -> str:
    return "-" if value is None else f"{value * 1e3:z.{decimals}f} {unit}"
