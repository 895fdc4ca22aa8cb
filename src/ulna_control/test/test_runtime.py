"""The runtime's beat."""

import pytest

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
