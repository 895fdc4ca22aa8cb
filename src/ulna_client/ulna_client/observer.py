"""The half of `Robot` that only looks."""

import math
from collections.abc import Callable, Iterator
from typing import Self, TypeAlias

from ulna_client.clock import Clock
from ulna_client.connector import Connector
from ulna_client.errors import ClientError, Disconnected, Refused, Rejected, Stale
from ulna_client.gateway_transport import GatewayTransport
from ulna_client.port import RobotView
from ulna_client.protocol import RATES
from ulna_client.records import Box, Connection, Description, Episode, State, Status
from ulna_client.transport import Transport

Which: TypeAlias = int | str
"""A robot's index or namespace."""
MAX_AGE = 0.5


class Observer:
    """The reading half of `Robot`: its description, state, status and pictures."""

    def __init__(
        self,
        url: str | None = None,
        rate: int = 60,
        token: str | None = None,
        *,
        timeout: float = 5.0,
        wait: float | None = 5.0,
        local: bool = False,
    ) -> None:
        """Connect to `url`, else to $ULNA_URL, else to the gateway on this machine.

        `timeout` is how long a call waits for what it needs. `wait` is how long to go on trying
        to connect: 0 tries once, and None returns at once and tries in the background.
        With `local`, the token that this machine keeps is used if the gateway asks for one.
        """
        if rate not in RATES:
            raise ClientError(f"rate must be 30, 60 or 120, not {rate!r}")
        self.timeout = timeout
        self._transport: Transport
        self._transport = link = GatewayTransport(Connector(url, token, int(rate), timeout, local))
        if wait is None:
            return
        try:
            link.wait_for(lambda: not link.failure or isinstance(link.failure, Rejected), wait)
            link.wait_for(lambda: not link.failure or link.attempts, None)
            if failure := link.failure:
                raise failure
        except BaseException:
            link.close()
            raise

    @classmethod
    def over(cls, transport: Transport, timeout: float = 5.0) -> Self:
        """Return a client of the robots behind `transport`, which it closes with itself."""
        client = cls.__new__(cls)
        client._transport, client.timeout = transport, timeout
        return client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnect, which leaves the robot at its last target.

        A robot that runs in this process ends instead, and a real one is parked first.
        """
        self._transport.close()

    @property
    def url(self) -> str:
        """The gateway's address."""
        return self._transport.url

    @property
    def clock(self) -> Clock:
        """The clock of timeouts and loops: simulated time if stepped, and else wall time."""
        return self._transport.clock

    def sleep(self, seconds: float) -> None:
        """Let `seconds` pass on the robot's clock. In a stepped run, this simulates them."""
        if not 0 <= seconds < math.inf:
            raise Refused(f"seconds must be finite and not negative, not {seconds!r}")
        self._transport.sleep(float(seconds))

    @property
    def namespaces(self) -> list[str]:
        """The namespace of each robot, by index, whether or not it has been found yet."""
        return list(self._transport.namespaces)

    def connection(self, robot: Which = 0, *, timeout: float = 0.0) -> Connection:
        """Return whether states are coming, and if not why, waiting `timeout` s for a first."""
        self._transport.wait_for(lambda: self.latest(robot) or self._view(robot).problem, timeout)
        view, known = self._view(robot), bool(self._transport.robots)
        state, outages = view.state, self._transport.outages[self._index(robot)] if known else 0
        if state and state.age <= MAX_AGE and not self._transport.failure:
            return Connection(True, "", outages)
        late = f"the last state is {state.age:.1f} s old" if state else "waiting for a state"
        return Connection(False, str(self._transport.failure or view.problem or late), outages)

    def describe(self) -> list[Description]:
        """The gateway's robots. One that has not been found within `timeout` is left out."""

        def found() -> list[Description]:
            return [view.description for view in self._transport.robots if view.description]

        self._transport.wait_for(
            lambda: 0 < len(found()) == len(self._transport.robots), self.timeout
        )
        if not found():
            raise Disconnected(self.connection().detail)
        return found()

    def description(self, robot: Which = 0, *, timeout: float | None = None) -> Description:
        """Return the robot's joints, limits and modes, waiting up to `timeout` (s) for them."""
        patience = self._patience(timeout)
        if found := self._transport.wait_for(lambda: self._view(robot).description, patience):
            return found
        raise Disconnected(self.connection(robot).detail)

    def status(self, robot: Which = 0, *, timeout: float | None = None) -> Status:
        """The manager's status, which comes even while its hardware gives no state."""
        if found := self._transport.wait_for(
            lambda: self._view(robot).status, self._patience(timeout)
        ):
            return found
        raise Disconnected(self.connection(robot).detail)

    def state(
        self, robot: Which = 0, *, max_age: float = MAX_AGE, timeout: float | None = None
    ) -> State:
        """The newest state. If that is older than `max_age`, wait for one; else raise `Stale`."""
        return self._next(robot, None, max_age, self._patience(timeout))

    def latest(self, robot: Which = 0) -> State | None:
        """The newest state, however old, or None while disconnected. Never blocks."""
        return None if self._transport.failure else self._view(robot).state

    def states(self, robot: Which = 0, *, timeout: float = math.inf) -> Iterator[State]:
        """Each fresh state, skipping those that the loop was too slow for.

        It waits through an outage, raises `Stale` if that lasts `timeout`, and ends on `close`.
        """
        state = None
        while not self._transport.closed.is_set():
            try:
                state = self._next(robot, state, MAX_AGE, timeout)
            except Stale:
                if self._transport.closed.is_set():
                    return
                raise
            yield state

    def wait_until(
        self, condition: Callable[[State], object], timeout: float = 10.0, robot: Which = 0
    ) -> bool:
        """Wait for a fresh state that meets `condition`; False after `timeout` seconds."""
        state, deadline = None, self.clock.now() + timeout
        while state is None or self.clock.now() < deadline:
            try:
                state = self._next(robot, state, MAX_AGE, deadline - self.clock.now())
            except Stale:
                break
            if condition(state):
                return True
        return False

    def scene(self, robot: Which = 0) -> tuple[Box, ...]:
        """The simulation's objects, as last heard. Never blocks."""
        return self._transport.scene(self._index(robot)) if self._transport.robots else ()

    def episode(self, robot: Which = 0) -> Episode | None:
        """Return the running episode or else the next; None without a recorder. Never blocks."""
        return self._view(robot).episode

    def _next(self, robot: Which, after: State | None, max_age: float, timeout: float) -> State:
        def fresh() -> State | None:
            state = self.latest(robot)
            new = state and (after is None or state.sequence != after.sequence)
            return state if state and new and state.age <= max_age else None

        if state := self._transport.wait_for(fresh, timeout):
            return state
        raise Stale(self.connection(robot).detail or f"no state is younger than {max_age:g} s")

    def _patience(self, timeout: float | None) -> float:
        return self.timeout if timeout is None else timeout

    def _view(self, robot: Which) -> RobotView:
        views = self._transport.robots
        return views[self._index(robot)] if views else RobotView()

    def _index(self, robot: Which) -> int:
        names = self._transport.namespaces
        if not names:
            raise Disconnected(str(self._transport.failure))
        if isinstance(robot, str) and robot.strip("/") in names:
            return names.index(robot.strip("/"))
        if not isinstance(robot, str) and 0 <= robot < len(names):
            return int(robot)
        known = ", ".join(f"{index} {name}".strip() for index, name in enumerate(names))
        raise Refused(f"unknown robot {robot!r} (known: {known})")
