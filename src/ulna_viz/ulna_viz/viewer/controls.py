"""The panel's inputs. Each shows what the robot says, not what was last asked of it."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import viser

from ulna_client import Phase
from ulna_client.records import Description, State
from ulna_core.modes import Space
from ulna_viz.viewer.dragging import takes
from ulna_viz.viewer.remote import Remote

SETTLE = 1.0
"""Seconds for which an input keeps the user's value. If that was refused, it then goes back."""
SOFT = 10.0
"""rad/s. Sag goes as 1 / ωn², so the SO-101's 1.6 mm at the default become some 4 cm."""


class Input:
    """A widget whose value is sent when the user changes it."""

    def __init__(self, widget: Any, remote: Remote, send: Callable[[Any], None]) -> None:
        self.widget, self._remote, self._send = widget, remote, send
        self._touched_at, self._unsent = -math.inf, None
        widget.on_update(remote.handler(lambda event: event.target.value, self._changed))

    def show(self, value: float | str | None, enabled: bool = True) -> None:
        """Show the robot's value, None if it is not known. Also send the user's newest."""
        unsent, self._unsent = self._unsent, None
        if unsent is not None:
            self._send(unsent)
        self.widget.disabled = value is None or not enabled
        settled = time.monotonic() - self._touched_at > SETTLE
        if value is not None and settled and value != self.widget.value:
            self.widget.value = value

    def _changed(self, value: Any) -> None:
        widget = self.widget
        if isinstance(value, str) or widget.min <= value <= widget.max:
            self._touched_at, self._unsent = time.monotonic(), value
        else:  # a slip in a box must not run the arm to its limit
            span = f"{widget.min:g} to {widget.max:g}"
            self._remote.tell(f"{widget.label} must be from {span}, not {value:g}")


class ModeControls:
    """The mode, and the commands that have no fields."""

    def __init__(self, gui: viser.GuiApi, description: Description, remote: Remote) -> None:
        self._remote, self._stopped = remote, False
        buttons = gui.add_button_group("Robot", ("Enable", "Home", "Hold", "Reset"))
        buttons.on_click(remote.handler(lambda event: event.target.value.lower(), self._pressed))
        modes = gui.add_dropdown("Mode", description.modes)
        self._mode = Input(modes, remote, lambda name: remote.send("mode", name=name))

    def show(self, state: State | None) -> None:
        """Follow the robot."""
        self._stopped = bool(state and state.status.phase is Phase.STOPPED)
        self._mode.show(state.mode if state else None)

    def _pressed(self, op: str) -> None:
        if op == "reset" and self._stopped:
            self._remote.tell("a reset would move the stopped arm: press Enable first")
        else:
            self._remote.send(op)


class GainControls:
    """The gains of the built-in torque law."""

    def __init__(self, gui: viser.GuiApi, remote: Remote) -> None:
        def send(key: str, value: float) -> None:
            remote.send("gains", **{key: value})

        sliders = {
            "natural_frequency": gui.add_slider("ωn, rad/s", 5, 100, 1, 50),
            "damping_ratio": gui.add_slider("Damping ζ", 0.1, 2, 0.05, 1.0),
        }
        self._gains = {key: Input(s, remote, partial(send, key)) for key, s in sliders.items()}

    def show(self, state: State | None) -> None:
        """Follow the robot. A user's controller that has parameters takes their place."""
        for key, gain in self._gains.items():
            gain.show(getattr(state.status, key) if state else None)
            gain.widget.visible = not (state and state.mode == "custom" and state.status.parameters)


class SagButton:
    """Takes gravity compensation away, with gains soft enough to see it, and puts both back."""

    def __init__(self, gui: viser.GuiApi, description: Description, remote: Remote) -> None:
        self._remote, self._modes = remote, description.modes
        self._soften = description.command_interface == "effort"
        self._button = gui.add_button("Show sag", color="gray")
        self._button.on_click(remote.handler(lambda _: None, self._pressed))
        self._state: State | None = None
        self._other_mode = ""
        self._frequency: float | None = None

    def show(self, state: State | None) -> None:
        """Offer the other of a mode's two laws, if it has two."""
        mode = state.mode if state else ""
        law, _, kind = mode.rpartition("_")
        self._state, self._other_mode = state, f"{law}_{'compensated' if kind == 'raw' else 'raw'}"
        self._button.visible = self._other_mode in self._modes
        self._button.label = "Compensate for gravity" if kind == "raw" else "Show sag"

    def _pressed(self, _: None) -> None:
        if self._state is None or self._other_mode not in self._modes:
            return
        if self._soften and self._other_mode.endswith("raw"):
            self._frequency = self._state.status.natural_frequency
            self._remote.send("gains", natural_frequency=SOFT)
        elif self._frequency:
            self._remote.send("gains", natural_frequency=self._frequency)
            self._frequency = None
        self._remote.send("mode", name=self._other_mode)


class ParameterControls:
    """A slider for each parameter of the user's controller, made anew at a reload."""

    def __init__(self, gui: viser.GuiApi, remote: Remote) -> None:
        self._gui, self._remote = gui, remote
        self._folder = gui.add_folder("Your controller", visible=False)
        self._sliders: dict[tuple[str, float, float, str], Input] = {}

    def show(self, state: State | None) -> None:
        """Follow the robot."""
        values: dict[tuple[str, float, float, str], float | None] = dict.fromkeys(self._sliders)
        if state:
            values = {(p.name, p.low, p.high, p.unit): p.value for p in state.status.parameters}
        if list(values) != list(self._sliders):
            for slider in self._sliders.values():
                slider.widget.remove()
            with self._folder:
                self._sliders = {key: self._slider(*key) for key in values}
            self._folder.visible = bool(values)
        for key, slider in self._sliders.items():
            slider.show(values[key])

    def _slider(self, name: str, low: float, high: float, unit: str) -> Input:
        step = 10.0 ** math.floor(math.log10((high - low) / 200))
        slider = self._gui.add_slider(f"{name}, {unit}" if unit else name, low, high, step, low)
        return Input(
            slider, self._remote, lambda v: self._remote.send("parameter", name=name, value=v)
        )


class JointControls:
    """A slider for each joint, in rad or m."""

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
        """Follow each joint's reference, and enable those that the mode would move."""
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
