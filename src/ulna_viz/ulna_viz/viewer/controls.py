"""The panel's inputs. Each shows what the robot says, not what was last asked of it."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import viser

from ulna_client.records import Description, State
from ulna_core.modes import Space
from ulna_viz.viewer.dragging import takes
from ulna_viz.viewer.remote import Remote

SETTLE = 1.0
"""Seconds for which an input keeps the user's value. If that was refused, it then goes back."""
BUTTONS = ("Home", "Hold", "Stop", "Enable", "Reset")


class Input:
    def __init__(self, widget: Any, remote: Remote, send: Callable[[Any], None]) -> None:
        self._widget, self._send = widget, send
        self._touched_at, self._unsent = -math.inf, None
        widget.on_update(remote.handler(lambda event: event.target.value, self._changed))

    def show(self, value: float | str | None, enabled: bool = True) -> None:
        """Also sends the user's newest value, if there is one. None is "not known"."""
        unsent, self._unsent = self._unsent, None
        if unsent is not None:
            self._send(unsent)
        self._widget.disabled = value is None or not enabled
        settled = time.monotonic() - self._touched_at > SETTLE
        if value is not None and settled and value != self._widget.value:
            self._widget.value = value

    def _changed(self, value: Any) -> None:
        self._touched_at, self._unsent = time.monotonic(), value


class ModeControls:
    def __init__(self, gui: viser.GuiApi, description: Description, remote: Remote) -> None:
        modes = gui.add_dropdown("Mode", description.modes)
        self._mode = Input(modes, remote, lambda name: remote.send("mode", name=name))
        buttons = gui.add_button_group("Robot", BUTTONS)
        buttons.on_click(remote.handler(lambda event: event.target.value.lower(), remote.send))

    def show(self, state: State | None) -> None:
        self._mode.show(state.mode if state else None)


class GainControls:
    def __init__(self, gui: viser.GuiApi, remote: Remote) -> None:
        def send(key: str, value: float) -> None:
            remote.send("gains", **{key: value})

        sliders = {
            "natural_frequency": gui.add_slider(
                "ωn, rad/s", 5, 100, 1, 50, hint="natural_frequency"
            ),
            "damping_ratio": gui.add_slider("Damping ζ", 0.1, 2, 0.05, 1.0, hint="damping_ratio"),
        }
        self._gains = {key: Input(s, remote, partial(send, key)) for key, s in sliders.items()}

    def show(self, state: State | None) -> None:
        for key, gain in self._gains.items():
            gain.show(getattr(state.status, key) if state else None)


class JointControls:
    def __init__(self, gui: viser.GuiApi, description: Description, remote: Remote) -> None:
        def send(name: str, value: float) -> None:
            remote.send("joints", joints={name: value})

        self._gripper, self._joints = description.gripper, {}
        for name, limits, home in zip(
            description.joint_names, description.joint_limits, description.home, strict=True
        ):
            low, high = _end(limits[0], -math.pi), _end(limits[1], math.pi)
            slider = gui.add_slider(name, low, high, 0.001, min(max(home, low), high))
            self._joints[name] = Input(slider, remote, partial(send, name))

    def show(self, state: State | None) -> None:
        for index, (name, joint) in enumerate(self._joints.items()):
            if state is None:
                joint.show(None)
                continue
            spaces = (Space.JOINT, Space.CUSTOM, *([Space.TASK] if name == self._gripper else []))
            joint.show(round((state.reference or state.q)[index], 3), takes(state, *spaces))


def _end(limit: float | None, otherwise: float) -> float:
    """A slider's end, on its grid and within the range. A continuous joint has no limit."""
    return (
        math.trunc(1000 * (limit if limit is not None and math.isfinite(limit) else otherwise))
        / 1000
    )
