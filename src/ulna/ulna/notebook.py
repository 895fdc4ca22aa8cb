"""A `Robot` in a notebook: its 3D view, and a run as arrays and a plot."""

import sys
from dataclasses import dataclass, field

from ulna_client import Robot
from ulna_core import UlnaError
from ulna_core.errors import one_line
from ulna_viz.history import History, capture

__all__ = ["History", "View3D", "capture", "register_display", "view"]


@dataclass(frozen=True)
class View3D:
    """HTML that a notebook shows."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        return self.html


def view(subject: Robot | History) -> View3D:
    """Return the 3D view of a robot as it is now, or of a history as a film."""
    from ulna_viz.viewer.embed import embed  # slow to import

    if isinstance(subject, History):
        return View3D(embed(subject.description, subject.states, subject.scenes))
    return View3D(embed(subject.description(), [subject.state()], [subject.scene()]))


def register_display() -> None:
    """If this is a notebook, have it show a `Robot` as its 3D view."""
    if shell := "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
        shell.display_formatter.formatters["text/html"].for_type(Robot, _html)


def _html(robot: Robot) -> str | None:
    try:
        return view(robot).html
    except UlnaError as error:  # the notebook then shows plain text
        print(one_line(error), file=sys.stderr)
        return None
