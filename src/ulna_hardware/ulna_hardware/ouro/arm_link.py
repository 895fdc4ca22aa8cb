"""A session with the `ouro_arm` firmware: commands in order, states in order and dated."""

import math
import secrets
from collections import deque
from collections.abc import Sequence

from ulna_core import HardwareError
from ulna_hardware.arm.transport import Feedback
from ulna_hardware.ouro import packets
from ulna_hardware.ouro.link import Link, ahead
from ulna_hardware.ouro.packets import ArmCommand, ArmState, RegisterReply, RegisterRequest, Want
from ulna_hardware.ouro.settings import LinkSettings
from ulna_hardware.port import Port

_WRAP = 1 << 16
_REMEMBERED = 1 << 10
"""Commands whose time of sending is kept. It divides `_WRAP`."""
_LONGEST_WAY = 0.05
"""Seconds. More is not put down to the way there, so that late state shows as old."""
_OTHER_CAUSES = (
    ". A stock dongle cannot carry an arm: flash firmware/ouro_dongle"
    ". For an arm on a USB bus adapter, use hardware_type:=feetech"
)


class ArmLink(Link):
    """Every command repeats `want`, `permit` and `goals`, so that losing one loses nothing."""

    magic = packets.ARM_STATE
    period = 0.01

    def __init__(self, port: Port, settings: LinkSettings) -> None:
        super().__init__(port, settings)
        self.ids: Sequence[int] = ()
        self.want, self.permit = Want.WATCH, 0
        self.goals: Sequence[int] = ()
        self.state: ArmState | None = None
        """The newest state that echoes this session."""
        self.feedback: dict[int, Feedback] = {}
        self.lost_replies = 0
        """Samples that the board asked its servos for and did not get."""
        self._session = secrets.randbits(32) | 1  # a board that has met no host says 0
        self._sequence = self._requests = 0
        self._sent = [-math.inf] * _REMEMBERED
        self._round_trips: deque[float] = deque(maxlen=100)
        self._request = RegisterRequest()
        self._obstacle = ""

    def connect(self, ids: Sequence[int]) -> None:
        """Open the port, and wait until the board echoes this session."""
        if len(ids) > packets.SERVOS:
            raise HardwareError(f"the link carries {packets.SERVOS} servos, not {len(ids)}")
        self.ids, self._obstacle = ids, ""
        self.port.open()
        began = self.clock.now()
        if not self.until(lambda: self.echoed_at >= began):
            raise HardwareError(self._obstacle or self.silence("ouro_arm") + _OTHER_CAUSES)

    def ask(self, request: RegisterRequest) -> RegisterReply:
        """Have the board make one register access."""
        self._requests += 1
        number = self._requests % 255 + 1
        self._request = request._replace(number=number)
        try:
            if not self.until(lambda: self.state and self.state.answer.number == number):
                raise self.lost()
        finally:
            self._request = RegisterRequest()
        assert self.state is not None
        return self.state.answer

    def lost(self) -> HardwareError:
        """Return the error for a link that has gone silent."""
        return HardwareError(f"the radio link through {self.port.name} is silent")

    def _next_command(self, now: float) -> bytes:
        self._sequence = (self._sequence + 1) % _WRAP
        self._sent[self._sequence % _REMEMBERED] = now
        head = (self.want, self._session, self._sequence, self.permit)
        return ArmCommand(*head, self.ids, self.goals, self._request).encode(self.robot_id)

    def _take(self, packet: bytes, now: float) -> None:
        try:
            state = ArmState.decode(packet)
        except ValueError as error:
            self._obstacle = (
                f"the arm's firmware does not match this Ulna, which speaks version "
                f"{packets.ARM_VERSION} ({error}): flash firmware/ouro_arm"
            )
            return
        if state.session != self._session:
            if state.samples:
                self._obstacle = f"another host is using robot {self.robot_id}: stop that one first"
            return
        if (self._sequence - state.echo) % _REMEMBERED != (self._sequence - state.echo) % _WRAP:
            return
        sent_at, waited = self._sent[state.echo % _REMEMBERED], state.command_age_us / 1e6
        if not self._is_new(state, sent_at):
            return
        if sent_at > self.echoed_at:
            self._note_echo(sent_at, now - sent_at - waited)
            self._round_trips.append(self.round_trip)
        # Dating from the command needs no common clock, and a state that has waited in a buffer
        # cannot pass for fresh.
        sampled_at = sent_at + self._way_there() + waited
        self._keep(state, min(max(sampled_at, self.sampled_at + 1e-5), now))

    def _way_there(self) -> float:
        """Seconds that a command takes. It errs low: an echo may wait a period to be read."""
        return min(max((min(self._round_trips) - self.period) / 2, 0.0), _LONGEST_WAY)

    def _is_new(self, state: ArmState, sent_at: float) -> bool:
        last = self.state
        if last is None or sent_at < self.echoed_at:
            return last is None
        if state.boot != last.boot:
            self.restarts += 1
            return True
        states = ahead(state.sequence, last.sequence, _WRAP)
        if states > 0:
            self.state_loss.note(states, 1)
            commands = (state.echo - last.echo) % _WRAP
            self.command_loss.note(
                commands, min((state.accepted - last.accepted) % _WRAP, commands)
            )
        # A newer echo settles it too: in a long outage the board's count may go half round.
        return states > 0 or sent_at > self.echoed_at

    def _keep(self, state: ArmState, sampled_at: float) -> None:
        self.state = state
        if state.command_age_us >= self.settings.command_timeout * 1e6:
            return  # a board without a host leaves its servos alone
        self.sampled_at = sampled_at
        self.lost_replies += len(self.ids) - len(state.samples)
        for place, servo in enumerate(self.ids):
            if place in state.samples:
                self.feedback[servo] = Feedback(*state.samples[place], sampled_at)
