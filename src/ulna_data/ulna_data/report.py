"""The HTML report of `ulna compare`: one file, with no script and nothing to fetch."""

import base64
import io
from collections.abc import Iterable, Mapping
from html import escape

from ulna_data import tables
from ulna_data.bag.storage import Window
from ulna_data.comparison import Comparison
from ulna_data.figures import comparison_figure
from ulna_data.recording import clock_time
from ulna_data.run import Run

_STATUS_KEYS = (
    *("robot", "simulated", "command_interface", "calibration"),
    *("mode", "natural_frequency", "damping_ratio"),
)
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
  body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff;
         max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
  table { border-collapse: collapse; font-variant-numeric: tabular-nums }
  th, td { padding: .25rem 1.5rem .25rem 0; border-bottom: 1px solid #ddd; text-align: left;
           vertical-align: top; white-space: pre-line; overflow-wrap: anywhere }
  .figures tr > * + * { text-align: right }
  img { width: 100% }
</style>
"""


def html_report(
    comparison: Comparison, runs: tuple[Run, Run], windows: tuple[Window, Window]
) -> str:
    title = escape(" and ".join(run.path.resolve().name for run in runs))
    a, b = map(_facts, runs, windows)
    facts = [(key, a[key], b[key]) for key in a if a[key] or b[key]]
    picture = io.BytesIO()
    comparison_figure(comparison).savefig(picture, format="png", dpi=110)
    return "\n".join(
        (
            f"{_HEAD}<title>{title}</title>\n<h1>{title}</h1>",
            f"<ul>{_each('li', tables.summary(comparison))}</ul>",
            "<h2>Difference</h2>",
            _table(tables.difference_table(comparison), "figures"),
            "<h2>Motion</h2>",
            '<img alt="Each joint and the TCP in both runs, and their difference" '
            f'src="data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}">',
            "<h2>The runs</h2>",
            _table([("", "A", "B"), *facts], "facts"),
            "</html>\n",
        )
    )


def _facts(run: Run, window: Window) -> dict[str, str]:
    """The settings are the last in force, since a replay begins by setting its mode."""
    status: Mapping[str, str] = {}
    for sample in run.statuses(window):
        status = sample.value.values
    tasks = dict.fromkeys(e.task for e in run.episodes if window.meets(*e.window))
    return {
        "bag": str(run.path),
        "recorded": clock_time(max(run.bag.contents.start, window.start)),
        **{key.replace("_", " "): status.get(key, "") for key in _STATUS_KEYS},
        "tasks": "\n".join(tasks),
        "notes": "\n".join(run.notes),
    }


def _table(table: tables.Table, kind: str) -> str:
    rows = [_each("th", table[0]), *(_each("td", row) for row in table[1:])]
    return f'<table class="{kind}">' + "\n".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)
