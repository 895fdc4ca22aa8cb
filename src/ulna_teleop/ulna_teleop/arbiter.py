"""The pages that are open, and which of them is the operator.

Any page may watch and call `stop`. The first on which something is pressed operates, until it
closes, pauses, falls silent or is left idle.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from ulna_core import CommandRefused
from ulna_teleop.protocol import (
    Call,
    Choose,
    InputFrame,
    MalformedInput,
    NameTask,
    Pause,
    Ping,
    RestoreDefaults,
    parse,
)
from ulna_teleop.report import report
from ulna_teleop.session import TeleopSession
from ulna_teleop.settings import CONTROLS
from ulna_teleop.stream import SILENCE

SEAT_KEPT = 2.0
"""s. After a drop, the old socket may look open long after the page has made a new one."""
IDLE_AFTER = 5.0
"""s without a press or a moving arm, after which another page may operate."""
TAKEN = "Someone else is operating"
Json = dict[str, Any]


class OperatorArbiter:
    """A page is any object. `choose` sets a parameter, and `on_frame` is shown each live frame."""

    def __init__(
        self,
        session: TeleopSession,
        choose: Callable[[str, Any], None],
        on_frame: Callable[[InputFrame], None],
    ) -> None:
        self.session, self._choose, self._on_frame = session, choose, on_frame
        self.operator: object | None = None
        """The page whose frames are followed. It keeps others out only until it is idle."""
        self.dropped, self.last_dropped = 0, ""
        self._now, self._seen_at, self._active_at = 0.0, 0.0, -math.inf
        self._last_operator: object | None = None
        self._waiting: dict[object, tuple[InputFrame, float]] = {}
        """Each other page's last idle frame, and when it came: a press counts only after one."""

    def receive(self, page: object, text: str | bytes, now: float) -> Json | None:
        """Act on one message, and return the answer to it, if it has one."""
        try:
            message = parse(text)
        except MalformedInput as error:
            self.drop(str(error))
            return None
        self._free_seat(now)
        try:
            match message:
                case Ping(time):
                    return {"type": "echo", "t": time * 1e3, "pulses": {}}
                case Pause():
                    self.leave(page, "the page was hidden or left")
                case Call("stop"):
                    self.session.interrupt("stop was pressed")
                    self.session.call("stop")
                case Call("enable") if not self.session.busy:
                    self.session.call("enable")
                case InputFrame(idle=True) if self.operator not in (None, page):
                    self._waiting[page] = (message, now)
                case _ if self.watching(page):
                    raise CommandRefused(TAKEN)
                case InputFrame():
                    return self._frame(page, message, now)
                case Choose(name, value):
                    self._choose(name, value)
                    settings = asdict(self.session.profile.settings)
                    return {"type": "chosen", "name": name, "settings": settings}
                case RestoreDefaults():
                    self._restore_defaults()
                case NameTask(task):
                    self.session.episodes.task = task
                case Call("enable"):
                    self.session.call("enable")
                case Call(op):
                    self.session.episodes.ask(op, now)
        except CommandRefused as refusal:
            setting = {"name": message.name} if isinstance(message, Choose) else {}
            return {"type": "refused", "reason": str(refusal), **setting}
        return None

    def watching(self, page: object) -> bool:
        """Return whether another page is operating, so that this one may only watch and stop."""
        return self.operator not in (None, page) and self._now - self._active_at < IDLE_AFTER

    def drop(self, why: str) -> None:
        """Count a message that could not be read."""
        self.dropped, self.last_dropped = self.dropped + 1, why

    def leave(self, page: object, reason: str) -> None:
        """Free the seat if `page` has it, and hold whatever it was moving."""
        self._waiting.pop(page, None)
        if page is self.operator:
            self.operator, self._active_at = None, -math.inf
            self.session.interrupt(reason)

    def tick(self, now: float) -> None:
        """Notice silence. `now` is in seconds, on the clock of `receive`."""
        self.session.tick(now)
        self._free_seat(now)

    def controls(self) -> Json:
        """Return the message that lists the settings, and the cameras whose heading is known."""
        defaults = asdict(self.session.profile.defaults)
        listed = [
            {"name": name, "default": defaults[name], **asdict(control)}
            for name, control in CONTROLS.items()
        ]
        return {"type": "controls", "controls": listed, "views": self.session.views.names}

    def status(self) -> Json:
        """Return the message that tells every page how things stand."""
        session = self.session
        return {
            "type": "status",
            "arms": [asdict(report(arm)) for arm in session.arms],
            "episode": session.episodes.values(),
            "simulated": session.episodes.simulated,
            "notice": session.notice,
            "settings": asdict(session.profile.settings),
        }

    def diagnostics(self) -> dict[str, str]:
        """Return `teleop/status`. With two arms, each one's keys begin with its name."""
        session = self.session
        values = {
            "operator": str(self.operator is not None).lower(),
            "dropped": str(self.dropped),
            "last_dropped": self.last_dropped,
            "late": str(session.late_frames),
            "notice": session.notice,
        }
        for arm in map(report, session.arms):
            prefix = f"{arm.name}/" if len(session.arms) > 1 else ""
            values |= {f"{prefix}clutch": arm.clutch, f"{prefix}text": arm.text}
        return values

    def _frame(self, page: object, frame: InputFrame, now: float) -> Json | None:
        # A page that comes back is still judged by its old clock, or its backlog would look live.
        if page is not self._last_operator:
            self.session.new_operator()
        if (before := self._waiting.pop(page, None)) and now - before[1] < SILENCE:
            self.session.frame(*before)
        self.operator = self._last_operator = page
        self._seen_at = now
        if not self.session.frame(frame, now):
            return None
        if self.session.busy or not frame.idle:
            self._active_at = now
        self._on_frame(frame)
        return {"type": "echo", "t": frame.time * 1e3, "pulses": self.session.pulses()}

    def _restore_defaults(self) -> None:
        """Twice over, since one setting may bound another."""
        profile = self.session.profile
        for name, default in [*asdict(profile.defaults).items()] * 2:
            if getattr(profile.settings, name) != default:
                with suppress(CommandRefused):
                    self._choose(name, default)

    def _free_seat(self, now: float) -> None:
        self._now = now
        if now - self._seen_at > SEAT_KEPT:
            self.leave(self.operator, "nothing came from the page")
