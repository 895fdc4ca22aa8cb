"""A driver and its emulator, in time that passes only while the script waits."""

from collections.abc import Mapping
from dataclasses import replace

from ulna_bringup.local.stepped import SteppedLaunch, SteppedTransport
from ulna_bringup.plan import make_plan
from ulna_client import Box, Robot
from ulna_control.direct_loop import SteppedLoop
from ulna_control.runtime import Runtime
from ulna_core import ConfigError
from ulna_core.simulation import as_boxes
from ulna_hardware.emulation.parameters import build_emulator
from ulna_hardware.emulation.stepped_port import SteppedPort


def open_stepped(arguments: Mapping[str, str]) -> Robot:
    """Return the limp robot of `ulna hardware emulate:=true`, given its other arguments."""
    plan = make_plan("hardware", {**arguments, "emulate": "true"})
    launch = _Launch(replace(plan, nodes=[n for n in plan.nodes if n.executable != "gateway"]))
    launch.start()
    return Robot.over(_Transport(launch))


class _Loop(SteppedLoop):
    """The emulator is the clock, so a cycle takes the time that its bytes do."""

    def _elapsed(self) -> int:
        return round(self.runtime.clock.now() * 1e9)

    def advance(self, seconds: float) -> None:
        runtime, clock = self.runtime, self.runtime.clock
        with self.lock:
            end = clock.now() + seconds
            while runtime.deadline <= end:
                clock.sleep(runtime.deadline - clock.now())
                if runtime.cycle():
                    self.publish()
            clock.sleep(end - clock.now())


class _Launch(SteppedLaunch):
    def _start_robots(self) -> None:
        self._simulated_time, self._cameras, self._lockstep = True, {}, []
        host, *others = self._hosts_of("controller_manager")
        if others:
            raise ConfigError("an emulated episode has one robot")
        (emulator_host,) = self._hosts_of("emulator")
        _, self.emulator, *_ = build_emulator(emulator_host)
        emulator_host.refuse_unknown_parameters()
        emulator_host.announce_ready()
        port = SteppedPort(self.emulator)
        self.loop = _Loop(Runtime([self._manager(host, port, port=port)]))
        self.loop.emulated_scene = self.emulator.scene
        self._add_robot(host, self.loop)
        self.loop.publish()


class _Transport(SteppedTransport):
    def __init__(self, launch: _Launch) -> None:
        super().__init__(launch)
        self._emulator = launch.emulator

    def scene(self, index: int) -> tuple[Box, ...]:
        with self._loop.lock:
            return as_boxes(self._emulator.scene())
