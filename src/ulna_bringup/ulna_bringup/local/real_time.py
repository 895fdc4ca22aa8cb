"""A launch on wall time: a thread for each control loop, and one for each component."""

import gc
import select
import socket
import threading
import time
from contextlib import ExitStack
from pathlib import Path

from ulna_bringup.description import NOT_PARKED
from ulna_bringup.local.host import LocalHost
from ulna_bringup.local.launch import LocalLaunch
from ulna_bringup.plan import Plan
from ulna_client import Answer, Command
from ulna_control.direct_loop import RealTimeLoop
from ulna_control.runtime import Runtime
from ulna_core import Simulator, UlnaError
from ulna_core.answers import answer, require
from ulna_core.process import ENDINGS, handling
from ulna_hardware.emulation.emulator import Emulator


class RealTimeLaunch(LocalLaunch):
    """Simulated robots share one loop. A real one has its own, so a silent bus delays no other."""

    def _start_robots(self) -> None:
        self._share_the_interpreter()
        self._stopping = threading.Event()
        simulated, loops = {}, []
        for host in self._hosts_of("controller_manager"):
            if emulators := [
                h for h in self._hosts_of("emulator") if h.namespace == host.namespace
            ]:
                loops.append(self._emulated(host, emulators[0]))
                continue
            manager = self._manager(host, host.clock)
            if isinstance(manager.hardware, Simulator):
                simulated[host] = manager
            else:
                loops.append(RealTimeLoop(Runtime([manager])))
                self._add_robot(host, loops[-1])
        if simulated:
            self._simulated_time = any(h.spec.parameters.get("use_sim_time") for h in simulated)
            runtime = Runtime(list(simulated.values()))
            loops.append(RealTimeLoop(runtime, simulated_time=self._simulated_time))
            for host in simulated:
                self._add_robot(host, loops[-1])
        ended = [threading.Event() for _ in loops]
        for loop in loops:
            loop.publish()
        self._hardware.pop_all()  # from here on, each loop closes its own
        self.callback(self._park, ended)
        for loop, event in zip(loops, ended, strict=True):
            threading.Thread(target=self._control, args=(loop, event), daemon=True).start()

    def fail(self, error: BaseException) -> None:
        """Note why the launch cannot go on, and have every real robot parked."""
        super().fail(error)
        self._stopping.set()

    def _after_ready(self) -> None:
        """A launch that fails to start has then never powered a real robot."""
        for host in self._hosts_of("controller_manager"):
            if host.settings["enable"]:
                require(self.robots[host.namespace].send(Command("enable")).result())

    def _emulated(self, host: LocalHost, emulator_host: LocalHost) -> RealTimeLoop:
        from ulna_hardware.emulation.parameters import build_emulator
        from ulna_hardware.emulation.stepped_port import RealTimePort

        _, emulator, link, note = build_emulator(emulator_host)
        emulator_host.refuse_unknown_parameters()
        port = RealTimePort(emulator)
        loop = RealTimeLoop(Runtime([self._manager(host, port, port=port)]))
        loop.emulated_scene = emulator.scene
        self._add_robot(host, loop)
        if hasattr(socket, "AF_UNIX"):
            self._serve_faults(link, emulator, loop)
        emulator_host.announce_ready(note)
        return loop

    def _serve_faults(self, link: Path, emulator: Emulator, loop: RealTimeLoop) -> None:
        from ulna_hardware.emulation.fault_socket import FaultSocket

        def inject(line: str) -> str:
            def on_the_loop() -> Answer:
                return answer(Command("inject"), lambda _: emulator.inject(line))

            return require(loop.call(on_the_loop).result())

        def serve() -> None:
            while not ended.is_set():
                if select.select([faults], [], [], 0.1)[0]:
                    faults.answer()
            faults.close()

        faults, ended = FaultSocket(link, inject), threading.Event()
        thread = threading.Thread(target=serve, name="ulna faults", daemon=True)
        thread.start()
        self.callback(thread.join)
        self.callback(ended.set)

    def _control(self, loop: RealTimeLoop, ended: threading.Event) -> None:
        try:
            loop.run(lambda: not self._stopping.is_set())
        except BaseException as error:
            self.fail(error)
            for robot in loop.robots:
                robot.view.status = robot.view.state = None
        finally:
            with ExitStack() as stack:
                stack.callback(ended.set)
                if warning := loop.runtime.close():
                    self._hosts[0].say(f"ulna: {warning}")
                if loop.runtime.failed_to_park:
                    self.fail(UlnaError(f"the manager {NOT_PARKED}"))

    def _park(self, ended: list[threading.Event]) -> None:
        """Ctrl-C waits for it, since an arm that is abandoned on its way stays powered."""
        self._stopping.set()
        interrupted = False
        while not all(event.is_set() for event in ended):
            try:
                time.sleep(0.01)
            except KeyboardInterrupt:
                interrupted = True
                self._hosts[0].say("ulna: waiting for the robot to park")
        if interrupted:
            raise KeyboardInterrupt


def run(plan: Plan) -> None:
    """Run a plan until a signal comes. Raises `UlnaError` if it cannot go on."""
    signals: list[int] = []
    with (
        handling(ENDINGS, lambda number, _: signals.append(number)),
        RealTimeLaunch(plan) as launch,
    ):
        launch.start(lambda: bool(signals))
        gc.freeze()  # or a full collection would go through every import, with the loop waiting
        if not signals:
            print("\n".join([*launch.notes, "ulna: ready"]), flush=True)
        while not signals:
            launch.check()
            time.sleep(0.05)
    launch.check()
