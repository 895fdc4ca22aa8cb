"""The operator's two hands and the arms that they drive. The caller passes in the time."""

import math
from collections.abc import Sequence
from concurrent.futures import Future

from ulna_client import Answer, Command
from ulna_core import CommandRefused
from ulna_teleop import pivot
from ulna_teleop.arm import Arm, Clutch
from ulna_teleop.controller import HandController
from ulna_teleop.episodes import EpisodeControls
from ulna_teleop.mapping import heading
from ulna_teleop.profile import Profile
from ulna_teleop.protocol import SIDES, Button, Hand, InputFrame, Tracked
from ulna_teleop.stream import SILENCE, Punctuality
from ulna_teleop.vectors import ZERO
from ulna_teleop.views import CameraViews

MAX_STEP = 0.1
"""s of motion that one frame may stand for."""
DISCARD_AFTER = 1.0
NOTICE_LIFE = 6.0


class TeleopSession:
    """One arm answers to either hand. Of two, the first is the left hand's."""

    def __init__(self, arms: Sequence[Arm], profile: Profile) -> None:
        self.arms, self.profile = list(arms), profile
        self.late_frames = 0
        self.notice = ""
        self.episodes = EpisodeControls([arm.port for arm in arms], profile, self.notify)
        self.views = CameraViews(arms)
        self._arm_of = {"left": self.arms[0], "right": self.arms[-1]}
        self._controllers = {side: HandController() for side in SIDES}
        self._twists: dict[str, tuple[float, list[Tracked]]] = {}
        self._now = self._noticed_at = self._heard_at = self._facing = 0.0
        self.new_operator()

    @property
    def busy(self) -> bool:
        """Whether an arm is being moved, or a wrist calibrated."""
        return bool(self._twists) or any(arm.moving for arm in self.arms)

    def new_operator(self) -> None:
        """Forget the last page's clock and buttons."""
        self.interrupt("the operator changed")
        self._punctuality = Punctuality()
        self._last: InputFrame | None = None

    def interrupt(self, reason: str) -> None:
        """Hold every arm that is moving, until a new squeeze."""
        for arm in self.arms:
            arm.hold(reason)
        for controller in self._controllers.values():
            controller.forget()
        if self._twists:
            self._twists.clear()
            self.notify(f"Calibration was cut short: {reason}")

    def tick(self, now: float) -> None:
        """Notice what does not come with a frame."""
        self._advance(now)
        for arm in self.arms:
            arm.watch()

    def frame(self, frame: InputFrame, now: float) -> bool:
        """Act on a frame at once. Returns False if it was dropped as stale."""
        self._advance(now)
        last = self._last
        if last is not None and frame.time <= last.time:
            self.late_frames += 1
            return False
        if self._punctuality.is_late(frame.time, now):
            self.late_frames += 1
            self.interrupt(f"{self._sender}'s frames came late")
            return False
        self._last, self._heard_at = frame, now
        dt = frame.time - last.time if last else math.inf
        if dt > SILENCE:
            self.interrupt(f"nothing came from {self._sender} for {SILENCE:g} s")
        elif last is not None and (frame.epoch, frame.desktop) != (last.epoch, last.desktop):
            self.interrupt("the view was recentred")
        if frame.head is not None:
            self._facing = heading(frame.head.rotation)
        for side in SIDES:
            self._hand(side, frame, min(dt, MAX_STEP))
        self._episode_buttons()
        return True

    def pulses(self) -> dict[str, float]:
        """Return, by hand, how strongly to vibrate: from 0 to 1."""
        return {arm.side: round(arm.pulse, 3) for arm in self.arms if arm.pulse}

    def call(self, op: str) -> None:
        """Send each robot a command that has no fields, and show a failure."""

        def answered(future: Future[Answer]) -> None:
            if not (answer := future.result()).carried_out:
                self.notify(f"{op.replace('_', ' ')}: {answer.reason}")

        for arm in self.arms:
            arm.port.send(Command(op)).add_done_callback(answered)

    def notify(self, text: str) -> None:
        """Show the operator a line for a few seconds."""
        self.notice, self._noticed_at = text, self._now

    @property
    def _sender(self) -> str:
        return "the page" if self._last and self._last.desktop else "the headset"

    def _advance(self, now: float) -> None:
        self._now = now
        if now - self._heard_at > SILENCE:
            self.interrupt(f"nothing came from {self._sender} for {SILENCE:g} s")
        if now - self._noticed_at > NOTICE_LIFE:
            self.notice = ""

    def _hand(self, side: str, frame: InputFrame, dt: float) -> None:
        arm, controller, hand = self._arm_of[side], self._controllers[side], frame.hands.get(side)
        settings = self.profile.settings
        doubt = controller.update(hand, dt, settings.follow_estimated)
        if side in self._twists:
            self._calibrate(side, None if doubt else hand)
            return
        if doubt or hand is None:
            if arm.side == side:
                arm.hold(doubt)
            if Button.GRIP in controller.pressed:
                self.notify(f"Not following: {doubt}")
            return
        if arm.clutch is Clutch.FOLLOWING and arm.side != side:
            return
        if Button.GRIP in controller.pressed:
            arm.squeeze(side, tracked=not frame.desktop)
        elif Button.STICK in controller.pressed:
            self._stick_click(side, arm, frame.desktop)
        if arm.moving and arm.side == side:
            if Button.GRIP not in controller.held:
                arm.let_go()
            offset = ZERO if frame.desktop else self.profile.pivots[side]
            arm.move(hand, self._facing, offset, settings, dt, self.views.axes(frame.view))

    def _stick_click(self, side: str, arm: Arm, desktop: bool) -> None:
        if Button.LOWER not in self._controllers[side].held:
            arm.go_home(side, self.profile.settings)
        elif not (arm.moving or desktop):
            self._twists[side] = (self._now, [])
            self.notify(f"Calibrating: keep your {side} wrist still, and turn the hand every way")

    def _calibrate(self, side: str, hand: Hand | None) -> None:
        began, poses = self._twists[side]
        if hand is not None and hand.pose is not None:
            poses.append(hand.pose)
        if self._now - began < pivot.SECONDS:
            return
        del self._twists[side]
        try:
            offset, residual = pivot.fit_pivot(poses)
        except CommandRefused as refusal:
            self.notify(f"Calibration refused: {refusal}")
            return
        self.profile.set_pivot(side, offset)
        found = (
            f"{math.hypot(*offset) * 100:.1f} cm from the grip, still to {residual * 1e3:.0f} mm"
        )
        self.notify(f"Calibrated: your {side} wrist is {found}")

    def _episode_buttons(self) -> None:
        """B starts and keeps. Y discards, and must be held, since that cannot be undone."""
        left, right = (self._controllers[side] for side in SIDES)
        if Button.UPPER in right.pressed:
            self.episodes.toggle(self._now)
        if left.held.get(Button.UPPER, 0.0) >= DISCARD_AFTER:
            left.held[Button.UPPER] = -math.inf  # once for each press
            self.episodes.ask("discard_episode", self._now)
