"""What the terminal UI shows, as Rich text and tables."""

import math
from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from ulna_client.records import Connection, Description, Episode, State, Status
from ulna_client.report import describe_episode, printable

MODE_KEYS = {
    "1": ("gravity_comp", "float"),
    "2": ("task_pd_compensated", "task"),
    "3": ("task_pd_raw", "task raw"),
    "4": ("joint_pd_compensated", "joint"),
    "5": ("joint_pd_raw", "joint raw"),
    "6": ("position", "position"),
}
_GOOD, _WARN, _BAD, _ACCENT = "#5fd787", "#ffd75f", "#ff5f5f", "#5fafff"
_PHASES = {"active": _GOOD, "stopped": _WARN, "fault": _BAD}
_BAR = 13
_SHOWN_ABOVE = (
    "robot",
    "state",
    "mode",
    "modes",
    "sim_time",
    "fault",
    "last_refusal",
    "lifecycle",
    "can_command",
    "reason",
)


def plain(text: str, style: str = "") -> Text:
    """Return text from the robot or its users, with its control characters spelt out."""
    return Text(printable(text), style)


def _badge(text: str, colour: str) -> Text:
    return Text(f" {text} ", f"bold #101010 on {colour}", end="")


def header(
    url: str, link: Connection, robot: Description | None, status: Status | None, now: float | None
) -> Text:
    """Draw the top line: the connection, the robot and what it is doing."""
    parts = [_badge("STREAMING", _GOOD) if link.streaming else _badge("DISCONNECTED", _BAD)]
    if robot and status:
        parts.append(plain(f"{robot.name} {robot.namespace}".strip(), "bold"))
        parts.append(Text("simulated" if robot.simulated else "hardware"))
        parts.append(_badge(status.phase.upper(), _PHASES.get(status.phase, "#b2b2b2")))
    if now is not None:
        parts.append(Text(f"t = {now:.1f} s"))
    return Text("  ").join([*parts, Text(url, "dim")])


def modes(robot: Description, status: Status) -> Text:
    """Draw the modes on offer with their keys, and mark the one in use."""
    chips = [
        _badge(f"{key} {label}", _ACCENT) if mode == status.mode else Text(f" {key} {label} ")
        for key, (mode, label) in MODE_KEYS.items()
        if mode in robot.modes
    ]
    if all(mode != status.mode for mode, _ in MODE_KEYS.values()):
        chips.append(_badge(status.mode, _ACCENT))
    return Text(" ").join(chips)


def alert(link: Connection, status: Status | None, episode: Episode | None) -> Text:
    """The one thing that the user most needs to know."""
    if status and status.fault:
        return plain(f"fault: {status.fault}", _BAD)
    if not link.streaming:
        return plain(link.detail, _BAD)
    if status and not status.can_command:
        return plain(status.reason.replace("call `enable`", "press e to enable it"), _WARN)
    if status and status.blocked:
        return plain(f"blocked: {status.blocked}", _WARN)
    urgent = episode and (episode.recording or episode.error)
    return plain(describe_episode(episode), _BAD if urgent else "dim")


def joints(robot: Description, state: State, selected: int) -> Table:
    """Draw the table of joints, with row `selected` marked."""
    table = _table("joint", "position", "range", "reference", "error", "speed", "effort")
    for index, name in enumerate(robot.joint_names):
        q, wanted = state.q[index], _at(state.reference, index)
        table.add_row(
            _name(name, index == selected),
            _number(q),
            _bar(q, *robot.joint_limits[index]),
            _number(wanted),
            _number(None if wanted is None else wanted - q),
            _number(_at(state.v, index), 2),
            _number(_at(state.effort, index), 2),
        )
    table.caption = f"in rad, rad/s and N m{'; sliding joints in m and N' * any(robot.sliding)}"
    table.caption_justify, table.caption_style = "right", "dim"
    return table


def task(robot: Description, state: State, selected: int) -> Table | Text:
    """Draw the TCP against its target, with row `selected` marked."""
    if not (state.tcp and state.target):
        return Text(f"{robot.name} has no TCP", "dim")
    table = _table(f"in {robot.base}", "position, m", "target, m", "error, mm")
    for index, (here, wanted) in enumerate(zip(state.tcp, state.target, strict=True)):
        numbers = (_number(here, 4), _number(wanted, 4), _number((wanted - here) * 1e3, 1))
        table.add_row(_name("xyz"[index], index == selected), *numbers)
    if robot.gripper:
        index = robot.joint_names.index(robot.gripper)
        grip = (_number(state.q[index]), _number(_at(state.reference, index)))
        unit = "m" if robot.sliding[index] else "rad"
        table.add_row(_name(f"{robot.gripper}, {unit}", selected == 3), *grip)
    return table


def health(link: Connection, robot: Description, status: Status, state: State | None) -> Table:
    """Draw the connection's figures and the robot's diagnostics."""
    rows = {"stream": f"{robot.rate:g} Hz, {link.outages} outages"}
    if state:
        rows["age of this state"] = f"{state.age * 1e3:.0f} ms"
        if state.battery:
            rows["battery"] = f"{_number(state.battery.voltage, 2)} V"
        if state.latch is not None:
            rows["latch"] = str(state.latch).lower()
        for name, imu in state.imus.items():
            rows[f"imu {name}"] = " ".join(_number(value, 1) for value in imu.acceleration)
    rows |= {key: text for key, text in status.values.items() if text and key not in _SHOWN_ABOVE}
    cells = [[plain(key.replace("_", " "), "dim"), plain(text)] for key, text in rows.items()]
    half = math.ceil(len(cells) / 2)
    columns = Table.grid(padding=(0, 2))
    for row in range(half):
        columns.add_row(*(cell for pair in cells[row::half] for cell in pair))
    page = Table.grid()
    page.add_row(columns)
    if status.last_refusal:
        page.add_row(Text.assemble(("\nlast refusal: ", "dim"), printable(status.last_refusal)))
    return page


def keys(pairs: Sequence[tuple[str, str]]) -> Text:
    """Rich wraps at any white space, so a key and its label are joined by a blank that is none."""
    return Text("  ").join(
        Text.assemble((key, f"bold {_WARN}"), "\N{BRAILLE PATTERN BLANK}", label)
        for key, label in pairs
    )


def error(state: State, in_task_space: bool) -> tuple[str, float]:
    """A name with its unit, and the value."""
    if in_task_space and state.tcp_error is not None:
        return "TCP error, mm", state.tcp_error * 1e3
    gaps = (abs(r - q) for r, q in zip(state.reference or state.q, state.q, strict=True))
    return "largest joint error, mrad", max(gaps) * 1e3


def _table(first: str, *others: str) -> Table:
    table = Table(box=None, header_style="dim", pad_edge=False)
    table.add_column(f"  {first}", no_wrap=True)
    for title in others:
        table.add_column(title, justify="center" if title == "range" else "right", no_wrap=True)
    return table


def _name(name: str, selected: bool) -> Text:
    return Text(f"▸ {name}", f"bold {_ACCENT}") if selected else Text(f"  {name}")


def _at(values: Sequence[float] | None, index: int) -> float | None:
    return None if values is None else values[index]


def _number(value: float | None, digits: int = 3) -> str:
    return "·" if value is None else f"{value: z.{digits}f}"


def _bar(value: float, low: float, high: float) -> Text:
    if not 0 < high - low < math.inf:
        return Text("")
    share = (value - low) / (high - low)
    place = min(max(round(share * (_BAR - 1)), 0), _BAR - 1)
    dot = ("●", _ACCENT if 0.02 < share < 0.98 else _WARN)
    return Text.assemble(("─" * place, "dim"), dot, ("─" * (_BAR - 1 - place), "dim"))
