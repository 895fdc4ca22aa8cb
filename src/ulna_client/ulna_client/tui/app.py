"""The terminal UI. No key waits for the network, so the stop key is never held up."""

import logging
import time
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Input, Sparkline, Static, Tab, Tabs

from ulna_client.errors import ClientError, Refused
from ulna_client.observer import Which
from ulna_client.protocol import Command
from ulna_client.records import Answer, Description, State, Status
from ulna_client.robot import Robot
from ulna_client.tui import pages
from ulna_client.tui.jog import Jog

PAGES = {"joints": "Joints", "task": "Task space", "health": "Health"}
REFRESH_RATE, HISTORY = 10, 100
REPLY_LIFE = 6.0
KEYS = (
    "space:stop e:enable tab:page j/k:select -/+:jog 1-5:mode h:home r:reset n:robot "
    "s:record c:keep x:discard t:task q:quit"
)


class Console(App[str]):
    """The terminal UI: state in pages, and keys for modes, jogging and episodes."""

    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    CSS = """
    #header { height: 1; background: $panel; }
    #modes, #alert, #reply, #error, #body { padding: 0 1; }
    #modes { margin: 1 0; height: 1; }
    #body { height: 1fr; scrollbar-size-vertical: 1; }
    #alert, #reply { height: auto; max-height: 2; }
    #error { height: 1; color: $text-muted; }
    Sparkline { height: 3; margin: 0 1; }
    #task-text { display: none; }
    #keys { height: auto; padding: 0 1; background: $panel; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "stop"),
        Binding("escape", "stop", priority=True),
        Binding("tab", "page(1)", priority=True),
        Binding("shift+tab", "page(-1)", priority=True),
        Binding("j,down", "select(1)"),
        Binding("k,up", "select(-1)"),
        Binding("plus,equals_sign,right", "jog(1)"),
        Binding("minus,underscore,left", "jog(-1)"),
        *(Binding(key, f"mode('{mode}')") for key, (mode, _) in pages.MODE_KEYS.items()),
        *(Binding(op[0], f"send('{op}')") for op in ("enable", "home", "reset")),
        Binding("s", "send('start_episode')"),
        Binding("c", "send('keep_episode')"),
        Binding("x", "send('discard_episode')"),
        Binding("t", "edit_task"),
        Binding("n", "next_robot"),
        Binding("q,ctrl+c", "quit"),
    ]

    def __init__(self, robot: Robot, which: Which = 0) -> None:
        super().__init__()
        self._client, self._which = robot, which
        self._page, self._selected = "joints", dict.fromkeys(PAGES, 0)
        self._jog, self._task_text = Jog(), ""
        self._errors: deque[float] = deque([0.0] * HISTORY, HISTORY)
        self._error_name = ""
        self._shown: dict[str, RenderableType] = {}
        self._reply = (0.0, Text())
        logging.getLogger("ulna_client").addHandler(logging.NullHandler())  # the header says it

    def compose(self) -> ComposeResult:
        """Lay out the widgets."""
        tabs = Tabs(*(Tab(title, id=name) for name, title in PAGES.items()))
        body = VerticalScroll(Static(id="page"), id="body")
        tabs.can_focus = body.can_focus = False
        yield from (Static(id="header"), Static(id="modes"), tabs, body)
        yield from (Static(id="error"), Sparkline(), Static(id="alert"), Static(id="reply"))
        yield Input(placeholder="the task of the next episode", id="task-text", disabled=True)
        yield Static(id="keys")

    def on_mount(self) -> None:
        """Start redrawing at REFRESH_RATE."""
        self.set_interval(1 / REFRESH_RATE, self._show)

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        """Show the page whose tab was clicked."""
        self._page = event.tab.id or "joints"

    def on_input_submitted(self, event: Input.Submitted) -> None:
        """Take the typed text as the next episode's task."""
        self._task_text = event.value.strip()
        self._close_input()
        self._say(pages.plain(f"the next episode's task: {self._task_text or 'as before'}"))

    def action_page(self, step: int) -> None:
        """Go `step` pages on."""
        names = list(PAGES)
        self._page = self.query_one(Tabs).active = names[(names.index(self._page) + step) % 3]

    def action_select(self, step: int) -> None:
        """Move the selection, or scroll, by `step` rows."""
        robot = self._now()[0]
        if self._page == "health":
            self.query_one("#body").scroll_relative(y=step, animate=False)
        elif robot:
            rows = robot.dof if self._page == "joints" else 3 + bool(robot.gripper)
            self._selected[self._page] = (self._selected[self._page] + step) % rows

    def action_jog(self, sign: int) -> None:
        """Jog the selected joint or axis one step in the direction of `sign`."""
        (robot, _, state), row, now = self._now(), self._selected[self._page], time.monotonic()
        if not (robot and state):
            self._say(pages.plain("not jogging without fresh state", "red"))
        elif self._page == "joints":
            self._send(self._jog.joint(robot, state, row % robot.dof, sign, now))
        elif self._page == "task" and state.tcp and row < 3:
            self._send(self._jog.tcp(robot, state, row, sign, now))
        elif self._page == "task" and state.tcp and robot.gripper:
            gripper = robot.joint_names.index(robot.gripper)
            self._send(self._jog.joint(robot, state, gripper, sign, now))

    def action_mode(self, mode: str) -> None:
        """Switch the mode, and show the page that suits it."""
        self._jog.forget()
        self._send(Command("mode", self._index, name=mode))
        if mode != "gravity_comp" and self._page != "health":
            self._page = "task" if mode.startswith("task") else "joints"
            self.query_one(Tabs).active = self._page

    def action_send(self, op: str) -> None:
        """Send a command that takes no argument."""
        self._jog.forget()
        task = self._task_text if op == "start_episode" else ""
        self._send(Command(op, self._index, task=task or None))

    def action_stop(self) -> None:
        """Every robot, not only the one that is shown."""
        self._close_input()
        self._jog.forget()
        for index in range(len(self._client.namespaces) or 1):
            self._send(Command("stop", index))

    def action_edit_task(self) -> None:
        """Open the field for the next episode's task."""
        field = self.query_one(Input)
        field.display, field.disabled, field.value = True, False, self._task_text
        self.set_focus(field)

    def action_next_robot(self) -> None:
        """Show and command the next robot."""
        self._jog.forget()
        self._which = (self._index + 1) % (len(self._client.namespaces) or 1)
        self._error_name = ""

    @property
    def _index(self) -> int:
        names, which = self._client.namespaces, self._which
        if isinstance(which, str):
            return names.index(which.strip("/")) if which.strip("/") in names else len(names)
        return which

    def _close_input(self) -> None:
        field = self.query_one(Input)
        field.display, field.disabled = False, True
        self.set_focus(None)

    def _send(self, command: Command) -> None:
        def answered(future: Future[Answer]) -> None:
            if error := future.exception():
                self._say(pages.plain(str(error), "red"))
            else:
                self._say(pages.plain(future.result().reason))

        try:
            self._client.send(command).add_done_callback(answered)
        except ClientError as error:
            self._say(pages.plain(str(error), "red"))

    def _say(self, text: Text) -> None:
        self._reply = (time.monotonic(), text)

    def _now(self) -> tuple[Description | None, Status | None, State | None]:
        robot = status = state = None
        with suppress(ClientError):
            robot = self._client.description(self._which, timeout=0)
            status = self._client.status(self._which, timeout=0)
            state = self._client.state(self._which, timeout=0)
        return robot, status, state

    def _show(self) -> None:
        try:
            link, episode = self._client.connection(self._which), self._client.episode(self._which)
        except Refused as error:  # there is no such robot
            return self.exit(str(error), return_code=1)
        if not self.query("#keys"):  # the timer may fire once more as the app closes
            return None
        robot, status, state = self._now()
        sim_time = status.sim_time if status else None
        page: RenderableType = Text("no fresh state", "dim")
        if robot and status and self._page == "health":
            page = pages.health(link, robot, status, state)
        elif robot and state:
            draw = pages.joints if self._page == "joints" else pages.task
            page = draw(robot, state, self._selected[self._page])
        said_at, reply = self._reply
        shown: dict[str, RenderableType] = {
            "header": pages.header(self._client.url, link, robot, status, sim_time),
            "modes": pages.modes(robot, status) if robot and status else "",
            "page": page,
            "error": self._plot(state) if state else "",
            "alert": pages.alert(link, status, episode),
            "reply": reply if time.monotonic() - said_at < REPLY_LIFE else "",
            "keys": self._keys(robot, episode is not None),
        }
        for name, content in shown.items():
            if content != self._shown.get(name):  # each update lays the whole screen out
                self.query_one(f"#{name}", Static).update(content)
        self._shown = shown
        return None

    def _plot(self, state: State) -> str:
        name, value = pages.error(state, state.mode.startswith("task"))
        if name != self._error_name:
            self._error_name = name
            self._errors.extend([0.0] * HISTORY)
        self._errors.append(round(value, 1))
        self.query_one(Sparkline).data = list(self._errors)
        span = HISTORY / REFRESH_RATE
        return f"{name}: {value:.1f}    peak in the last {span:g} s: {max(self._errors):.1f}"

    def _keys(self, robot: Description | None, can_record: bool) -> Text:
        if self.focused:
            return pages.keys([("enter", "set the task"), ("esc", "stop")])
        hidden = {
            "r": not (robot and robot.simulated),
            "n": len(self._client.namespaces) < 2,
            **dict.fromkeys("scxt", not can_record),
        }
        pairs = (entry.split(":") for entry in KEYS.split())
        return pages.keys([(key, label) for key, label in pairs if not hidden.get(key)])
