"""`ulna sysid` on the emulated Ouro, and what its result does to training and simulation."""

import json
from dataclasses import replace

import pytest

from ulna_bringup.cli import main
from ulna_control.stepped import SteppedRobot
from ulna_ouro import world
from ulna_ouro.builds import Ranges
from ulna_ouro.measured import measured_ranges

LINK_DELAY = 0.007
"""Two radio hops, the serial line, and on average half a tick of the firmware."""


@pytest.mark.parametrize(("delay", "slew"), [(0.02, 7.5), (0.04, 5.5)])
def test_sysid_finds_the_servos_and_narrows_the_ranges(delay, slew, monkeypatch, capsys, figure):
    monkeypatch.setattr(world, "BUILD", replace(world.BUILD, delay=delay, slew=slew))
    assert main(["sysid", "--robot", "ouro", "--emulate", "--yes", "--json"]) == 0
    found = json.loads(capsys.readouterr().out.splitlines()[-1])
    figure("delay, s", found["delay"])
    assert figure("slew, rad/s", found["slew"]) == pytest.approx(slew, rel=0.05)
    ranges, wide = measured_ranges(found["file"], None), Ranges()
    shortest, longest = ranges.delay_periods
    assert 0.02 * shortest <= delay + LINK_DELAY <= 0.02 * longest == 0.02 * (shortest + 1)
    assert ranges.slew[0] < slew < ranges.slew[1] < ranges.slew[0] + 2.5
    assert replace(ranges, delay_periods=wide.delay_periods, slew=wide.slew) == wide
    twin = SteppedRobot.simulated(found["file"], plant="servo").hardware.plant.build
    assert (twin.delay, twin.slew) == (pytest.approx(delay + LINK_DELAY, abs=0.005), found["slew"])
