"""The HTML report of `ulna compare`."""

import gc
import io
from collections.abc import Iterator, Mapping
from html import escape
from itertools import zip_longest
from typing import Any

from matplotlib.figure import Figure

from ulna_core.files import read_yaml
from ulna_core.schema import OpenSection, Text, parse
from ulna_data import pages, tables
from ulna_data.bag.storage import ALWAYS, Window
from ulna_data.comparison import Comparison
from ulna_data.figures import BLUE, ORANGE, comparison_panels
from ulna_data.recording import clock_time
from ulna_data.run import Run
from ulna_data.timeline import WALL_CLOCK

_STATUS_KEYS = (
    *("robot", "simulated", "command_interface", "calibration"),
    *("mode", "natural_frequency", "damping_ratio"),
)
_SET_UP = {"plant": "plant", "hardware_type": "hardware", "payload": "payload", "scene": "scene"}
_STYLE = f"""
  .runs {{ list-style: none; padding: 0 }}
  .runs li {{ border-left: .4rem solid {BLUE}; padding-left: .6rem; margin: .4rem 0 }}
  .runs li + li {{ border-color: {ORANGE} }}
  .numbers {{ font-size: min(14px, 3.1vw) }}
  .numbers td + td {{ white-space: nowrap; padding: .25rem 0 .25rem .4rem }}
  .numbers th + th {{ padding: .25rem 0 .25rem .6rem }}
  .numbers tr > :first-child {{ min-width: 7.5em; padding-right: 0 }}
  .numbers tr > * + * {{ text-align: right; overflow-wrap: normal }}
"""


class _Settings(OpenSection):
    launch: Mapping[Text, Any] = {}
    controller_manager: Mapping[Text, Any] = {}


def run_names(runs: tuple[Run, Run], windows: tuple[Window, Window]) -> list[str]:
    """Return the shortest names that tell two runs apart, with their robots and episodes."""
    ends = zip_longest(*(reversed(run.path.resolve().parts) for run in runs))
    depth = next((count for count, (a, b) in enumerate(ends, 1) if a != b), 1)
    names = []
    for run, window in zip(runs, windows, strict=True):
        parts = ["/".join(run.path.resolve().parts[-depth:])]
        parts += [run.prefix] * (runs[0].prefix != runs[1].prefix)
        parts += [f"episode {e.number}" for e in run.episodes if e.window == window != ALWAYS]
        names.append(", ".join(parts))
    return names


def set_up(run: Run) -> str:
    """Return a run's plant or hardware, payload and scene, as far as its settings tell."""
    found: dict[str, dict[str, None]] = {label: {} for label in _SET_UP.values()}
    for path in sorted(run.path.glob("settings*.yaml"), reverse=True):
        settings = parse(_Settings, read_yaml(path), path)
        for key, label in _SET_UP.items():
            value = settings.launch.get(key, settings.controller_manager.get(f"hardware.{key}"))
            if value is not None:
                found[label][f"{value} kg" if key == "payload" else str(value)] = None
    told = (f"{label} {' or '.join(values)}" for label, values in found.items() if values)
    return ", ".join(told) or "its set-up is not recorded"


def html_report(
    comparison: Comparison, runs: tuple[Run, Run], windows: tuple[Window, Window]
) -> str:
    """Return the whole report."""
    names = run_names(runs, windows)
    labels = [f"{letter}: {name}" for letter, name in zip("AB", names, strict=True)]
    a, b = map(_facts, runs, windows)
    facts = [(key, a[key], b[key]) for key in a if a[key] or b[key]]
    rows = tables.difference_table(comparison)
    halves = [row[:4] for row in rows], [(row[0], *row[4:]) for row in rows]
    halves[1][0] = ("Delay", *halves[1][0][1:])
    keys = (
        f"<li><strong>{escape(label)}</strong><br>{escape(set_up(run))}</li>"
        for label, run in zip(labels, runs, strict=True)
    )
    body = (
        f'<ul class="runs">{"".join(keys)}</ul>',
        f"<ul>{pages.each('li', tables.summary(comparison))}</ul>",
        "<h2>Difference</h2>",
        f'<div class="grid">{"".join(pages.table(half, "numbers") for half in halves)}</div>',
        "<h2>Motion</h2>",
        "<p>The joints share one scale for their positions, and one for their differences.</p>",
        *_panels(comparison, labels),
        "<h2>The runs</h2>",
        pages.table([("", *labels), *facts], "facts"),
    )
    return pages.page(" and ".join(names), body, _STYLE)


def _panels(comparison: Comparison, labels: list[str]) -> Iterator[str]:
    """Each plot is a picture of its own, so that a narrow screen can stack them."""
    for name, both, difference in comparison_panels(comparison, labels):
        yield f'<h3>{escape(name)}</h3><div class="grid">'
        yield _picture(both, f"{name} in both runs")
        yield _picture(difference, f"The difference at {name}") + "</div>"
        gc.collect()  # a figure refers to itself, and so would keep its renderer's memory


def _picture(figure: Figure, text: str) -> str:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=200)
    return f'<img alt="{escape(text)}" src="{pages.data_url("image/png", file.getvalue())}">'


def _facts(run: Run, window: Window) -> dict[str, str]:
    """The settings are the last in force, since a replay begins by setting its mode."""
    status: Mapping[str, str] = {}
    for sample in run.statuses(window):
        status = sample.value.values
    tasks = dict.fromkeys(e.task for e in run.episodes if window.meets(*e.window))
    start = max(run.bag.contents.start, window.start)
    return {
        "bag": str(run.path),
        "recorded": clock_time(start) if start > WALL_CLOCK else "in simulated time",
        **{key.replace("_", " "): status.get(key, "") for key in _STATUS_KEYS},
        "tasks": "\n".join(tasks),
        "notes": "\n".join(run.notes),
    }
