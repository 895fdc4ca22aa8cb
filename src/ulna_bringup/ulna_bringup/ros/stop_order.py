"""The order in which `ros2 launch` stops a plan's nodes. Left alone, it stops them all at once."""

import signal
from collections.abc import Mapping
from typing import Any

from launch import Action, LaunchContext
from launch.actions import EmitEvent, RegisterEventHandler
from launch.event_handlers import OnProcessExit, OnProcessStart, OnShutdown
from launch.events import matches_action
from launch.events.process import SignalProcess

from ulna_bringup.description import NodeSpec

DEAF = "env --block-signal=INT"
"""The prefix of a node that waits its turn: the terminal and launch both send SIGINT to all."""


class StopOrder:
    """Sends SIGTERM to the nodes that stop first and, once they have ended, to the rest.

    The first need it too. On a terminal, launch takes any SIGINT for a Ctrl-C that its nodes
    have heard as well, and does not pass it on.
    """

    def __init__(self, specs: Mapping[Action, NodeSpec]) -> None:
        self._specs = specs
        self._running: set[Action] = set()
        self._told: set[Action] = set()
        self._stopping = False

    def handlers(self) -> list[Action]:
        """List these after the nodes. The latest handler runs first, and a node's may raise."""
        ours = self._specs.__contains__
        return [
            RegisterEventHandler(OnProcessStart(target_action=ours, on_start=self._started)),
            RegisterEventHandler(OnProcessExit(target_action=ours, on_exit=self._exited)),
            RegisterEventHandler(OnShutdown(on_shutdown=self._shut_down)),
        ]

    def _started(self, event: Any, context: LaunchContext) -> list[Action]:
        self._running.add(event.action)
        return self._signals()

    def _exited(self, event: Any, context: LaunchContext) -> list[Action]:
        self._running.discard(event.action)
        return self._signals()

    def _shut_down(self, event: Any, context: LaunchContext) -> list[Action]:
        self._stopping = True
        return self._signals()

    def _signals(self) -> list[Action]:
        if not self._stopping:
            return []
        first = {node for node in self._running if self._specs[node].stops_first}
        due = (first or self._running) - self._told
        self._told |= due
        return [
            EmitEvent(
                event=SignalProcess(
                    signal_number=signal.SIGTERM, process_matcher=matches_action(node)
                )
            )
            for node in due
        ]
