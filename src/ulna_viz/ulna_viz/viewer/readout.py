"""The panel's words and numbers: how the robot is."""

import math
from collections.abc import Sequence
from html import escape

import viser

from ulna_client import Status
from ulna_client.records import Description, State

_GOOD, _WARY, _BAD = "#15803d", "#b45309", "#b91c1c"
_PHASES = {"active": _GOOD, "fault": _BAD}


def banner(word: str, colour: str, facts: str, remarks: Sequence[str]) -> str:
    """Return HTML of one height, so that no input moves when a remark comes or goes."""
    pill = f"background:{colour};color:#fff;border-radius:1em;padding:.1em .7em;font-weight:600"
    lines = "".join(f'<div style="color:{_WARY}">{escape(text)}</div>' for text in remarks if text)
    return (
        '<div style="padding:.2em .9em;font-size:.8em;font-variant-numeric:tabular-nums">'
        f'<span style="{pill}">{escape(word)}</span>&ensp;{escape(facts)}'
        f'<div style="height:3.9em;line-height:1.3;margin-top:.3em;overflow:auto">{lines}</div>'
        "</div>"
    )


def no_data(reason: str) -> str:
    """Return the banner of a robot that gives no state."""
    return banner("no data", _BAD, "", [reason])


def status(description: Description, state: State, remarks: Sequence[str]) -> str:
    """Return the banner of a robot's phase, with whatever else the user should know."""
    now = state.status
    if description.simulated:
        facts = [description.name, "simulated", f"{now.sim_time or 0:.0f} s"]
    elif description.command_interface == "recording":
        facts = [description.name, "a recording", now.mode]
    else:
        facts = [description.name, "hardware, read-only", now.mode]
    word: str = now.phase
    if now.real_time_factor == 0:
        word, facts = "paused", [*facts, now.phase]
    estimated = "position" in now.estimated
    remarks = [
        now.fault,
        *remarks,
        now.controller_error,
        f"{now.owner} has taken over" if now.owner else "",
        _contact(now),
        "the joint positions are estimates, not measurements" if estimated else "",
    ]
    return banner(word, _PHASES.get(word, _WARY), " · ".join(facts), remarks)


def _contact(status: Status) -> str:
    if status.blocked:
        return f"blocked: {status.blocked}"
    if near := status.contact:
        return f"{near.bodies[0]} is {max(near.distance, 0) * 1e3:.0f} mm from {near.bodies[1]}"
    return ""


class JointTable:
    """Each joint's measured position and, where the hardware reports it, its temperature."""

    def __init__(self, gui: viser.GuiApi, description: Description) -> None:
        self._description, self._html = description, gui.add_html("")

    def show(self, state: State | None) -> None:
        """Follow the robot. Without a state the table is empty."""
        if state is None:
            self._html.content = ""
            return
        names, rows = self._description.joint_names, ""
        heats = state.status.details.get("temperature", "").split(",")
        for index, (name, q) in enumerate(zip(names, state.q, strict=True)):
            cells = [f"{q:.3f} rad", f"{math.degrees(q):.1f}°"]
            if self._description.sliding[index]:
                cells = [f"{q:.4f} m", ""]
            if len(heats) == len(names) and heats[index]:
                cells.append(f"{heats[index]} °C")
            numbers = "".join(f'<td align="right">{escape(cell)}</td>' for cell in cells)
            rows += f"<tr><td>{escape(name)}</td>{numbers}</tr>"
        style = "width:100%;padding:0 .9em .6em;font-size:.8em;font-variant-numeric:tabular-nums"
        self._html.content = f'<table style="{style}">{rows}</table>'
