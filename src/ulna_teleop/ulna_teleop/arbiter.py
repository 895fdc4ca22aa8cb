"""The pages that are open, and which of them is the operator.

Any page may watch and call `stop`. The first to send frames operates, until it closes, pauses or
falls silent.
"""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from ulna_core import CommandRefused
from ulna_teleop.protocol import Call, Choose, InputFrame, MalformedInput, Pause, Ping, parse
from ulna_teleop.report import report
from ulna_teleop.session import TeleopSession
from ulna_teleop.settings import CONTROLS

SEAT_KEPT = 2.0
"""s. After a drop, the old socket may look open long after the page has made a new one."""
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
        self.dropped, self.last_dropped = 0, ""
        self._seen_at = 0.0
        self._last_operator: object | None = None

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
                    self.leave(page, "the page was hidden or left VR")
                case Call("stop"):
                    self.session.interrupt("stop was pressed")
                    self.session.call("stop")
                case _ if self.operator not in (None, page):
                    raise CommandRefused(TAKEN)
                case InputFrame():
                    return self._frame(page, message, now)
                case Choose(name, value):
                    self._choose(name, value)
                case Call(service):
                    self.session.call(service)
        except CommandRefused as refusal:
            return {"type": "refused", "reason": str(refusal)}
        return None

    def drop(self, why: str) -> None:
        self.dropped, self.last_dropped = self.dropped + 1, why

    def leave(self, page: object, reason: str) -> None:
        if page is self.operator:
            self.operator = None
            self.session.interrupt(reason)

    def tick(self, now: float) -> None:
        self.session.tick(now)
        self._free_seat(now)

    def controls(self) -> Json:
        listed = [{"name": name, **asdict(control)} for name, control in CONTROLS.items()]
        return {"type": "controls", "controls": listed}

    def status(self) -> Json:
        session = self.session
        episodes = [each.values for arm in session.arms if (each := arm.port.view.episode)]
        return {
            "type": "status",
            "arms": [asdict(report(arm)) for arm in session.arms],
            "episode": next(iter(episodes), {}),
            "notice": session.notice,
            "settings": asdict(session.profile.settings),
        }

    def diagnostics(self) -> dict[str, str]:
        """With two arms, each one's keys begin with its name: `left/clutch`."""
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
        self.operator = self._last_operator = page
        self._seen_at = now
        if not self.session.frame(frame, now):
            return None
        self._on_frame(frame)
        return {"type": "echo", "t": frame.time * 1e3, "pulses": self.session.pulses()}

    def _free_seat(self, now: float) -> None:
        if now - self._seen_at > SEAT_KEPT:
            self.leave(self.operator, "nothing came from the headset")
