"""One hand's controller from frame to frame: its buttons' edges, and whether to believe it."""

from math import dist, hypot

from ulna_teleop.protocol import Button, Hand, Tracked
from ulna_teleop.vectors import between

DOWN_ABOVE, UP_BELOW = 0.6, 0.4
MAX_SHIFT, MAX_TURN = 0.25, 1.75
"""m and rad in one frame. More is the tracking, not the hand."""


class HandController:
    """A press counts only if the button was seen up first. So a grip that stays held through a
    loss of any kind is not a new squeeze.
    """

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """Drop all that was seen, so that no button counts until it has been up."""
        self.pressed: set[Button] = set()
        """The buttons that went down in this frame."""
        self.held: dict[Button, float] = {}
        """For how many seconds each counted press has lasted."""
        self._up: set[Button] = set()
        self._pose: Tracked | None = None

    def update(self, hand: Hand | None, dt: float, follow_estimated: bool) -> str:
        """Returns why the pose cannot be followed, if it cannot."""
        if hand is None or hand.pose is None:
            self.forget()
            return "tracking was lost"
        self._read_buttons(hand, dt)
        last, pose = self._pose, hand.pose
        if hand.estimated and not follow_estimated:
            self._pose = None
            return "the controller is out of the headset's view"
        self._pose = pose
        if last is None:
            self.pressed.discard(Button.GRIP)
        if last is not None and (
            dist(last.position, pose.position) > MAX_SHIFT
            or hypot(*between(last.rotation, pose.rotation)) > MAX_TURN
        ):
            return "the controller jumped"
        return ""

    def _read_buttons(self, hand: Hand, dt: float) -> None:
        self.pressed = set()
        for button in _BUTTONS:
            value = hand.value(button)
            if value < UP_BELOW:
                self._up.add(button)
                self.held.pop(button, None)
            elif button in self.held:
                self.held[button] += dt
            elif value > DOWN_ABOVE and button in self._up:
                self.pressed.add(button)
                self.held[button] = 0.0


_BUTTONS = tuple(Button)
