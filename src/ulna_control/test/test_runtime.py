"""The runtime's beat."""

import pytest

from ulna_client import Command
from ulna_control.direct_loop import SteppedLoop
from ulna_control.stepped import SteppedRobot


@pytest.mark.parametrize(("make_up", "late", "cycles"), [(0, 0.05, 1), (1, 0.05, 6), (1, 0.2, 1)])
def test_a_late_simulation_makes_up_its_cycles_unless_it_has_stalled(make_up, late, cycles):
    runtime = SteppedRobot.simulated().runtime
    clock, simulation, times = runtime.clock, runtime.simulation, [0]
    runtime.cycle()
    clock.sleep(late + 0.001)
    while runtime.deadline < clock.now():
        runtime.cycle(make_up=make_up)
        times.append(simulation.elapsed / 1e9)
    assert len(set(times)) - 1 == cycles
    assert times[-1] == pytest.approx(min(late, 0.1), abs=0.002)


def test_a_single_step_does_not_overtake_the_cycles_that_are_made_up():
    runtime = SteppedRobot.simulated().runtime
    runtime.execute(Command("pause", paused=True))
    runtime.cycle(make_up=True)
    runtime.clock.sleep(0.05)
    runtime.execute(Command("step"))
    stepped_at = runtime.simulation.advanced_to
    runtime.cycle(make_up=True)
    assert runtime.simulation.advanced_to > stepped_at
    assert runtime.simulation.elapsed == 1_000_000


@pytest.mark.parametrize("state_rate", [100, 120])
def test_the_scene_comes_at_30_hz_whatever_the_rate_of_states(state_rate):
    scenes = []

    class Watched(SteppedLoop):
        def _scene_wanted(self):
            return True

        def publish_scene(self):
            super().publish_scene()
            scenes.append(self.runtime.clock.now())

    loop = Watched(SteppedRobot.simulated().runtime)
    for _ in range(2 * state_rate):
        loop.runtime.clock.sleep(1 / state_rate)
        loop.publish()
    assert len(scenes) == 60
