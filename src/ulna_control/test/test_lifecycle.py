"""Every request and every trouble, in every state of the manager."""

from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest

from test_faults import Ideal, run
from ulna_control.manager import Manager
from ulna_control.parking import Parking, is_parked
from ulna_control.stepped import SteppedRobot
from ulna_core import CommandRefused, HardwareState, load_robot

ROBOT = load_robot("so101")


def trouble(**fields):
    def happen(manager):
        manager.hardware.trouble = fields
        run(manager, 0.01)
        manager.hardware.trouble = {}
        run(manager, 0.01)

    return happen


EVENTS = {
    "enable": Manager.enable,
    "disable": Manager.disable,
    "stop": Manager.stop,
    "take": lambda manager: manager.take_over("operator"),
    "give": lambda manager: manager.hand_back("operator"),
    "fault": trouble(fault="too hot"),
    "stale": trouble(age=9.0),
    "leave": Manager.shut_down,
}
RUNNING = {"stop": "stopped", "fault": "fault_holding", "stale": "fault_silent"}
STATES = {
    "inactive": ("", {"fault": "fault_inactive", "stale": "fault_inactive"}),
    "active": (
        "enable",
        RUNNING | {"disable": "parking", "take": "overridden", "leave": "parking"},
    ),
    "overridden": ("enable take", RUNNING | {"give": "active", "leave": "parking"}),
    "parking": ("enable disable", RUNNING),
    "stopped": ("enable stop", RUNNING),
    "fault_holding": ("enable fault", {"stale": "fault_silent"}),
    "fault_silent": ("enable stale", {}),
    "fault_inactive": ("fault", {}),
}
"""The way to each state, and the events that lead out of it. `enable` does from all."""


def manager_in(state):
    manager = Manager(Ideal(ROBOT))
    manager.set_mode("position")
    for event in STATES[state][0].split():
        EVENTS[event](manager)
    assert manager.lifecycle == state
    return manager


@pytest.mark.parametrize("state", STATES)
def test_each_event_leads_where_the_table_says(state):
    ends = STATES[state][1] | {"enable": "active"}
    for event, happen in EVENTS.items():
        manager, end = manager_in(state), ends.get(event, state)
        with suppress(CommandRefused):
            happen(manager)
        manager.hardware.written.clear()
        run(manager, 0.02)
        powered = not end.endswith("inactive")
        assert manager.lifecycle == end, event
        assert manager.powered == manager.hardware.on == powered, event
        assert bool(manager.hardware.written) == (powered and end != "fault_silent"), event
        assert bool(manager.fault) == end.startswith("fault"), event
        if end in ("active", "overridden", "parking"):
            assert manager.owner == ("operator" if end == "overridden" else None), event


@pytest.mark.parametrize("state", STATES)
def test_only_an_active_arm_takes_a_move(state):
    manager = manager_in(state)
    for request in (manager.home, manager.hold, lambda: manager.take_over("another")):
        if state == "active":
            request()
        else:
            with pytest.raises(CommandRefused):
                request()


@pytest.mark.parametrize("state", ["stopped", "fault_holding", "fault_silent"])
def test_the_second_disable_releases_only_within_ten_seconds(state):
    manager = manager_in(state)
    for _ in range(2):
        manager.hardware.time += 10.1
        run(manager, 0.01)
        with pytest.raises(CommandRefused, match="`enable` it first"):
            manager.disable()
    assert (manager.disable(), manager.disable()) == ("released", "already released")
    assert not manager.hardware.on and manager.lifecycle.endswith("inactive")


@pytest.mark.parametrize("event", ["stop", "take", "fault"])
def test_whatever_ends_a_move_holds(event):
    manager = manager_in("active")
    manager.disable()
    run(manager, 0.5)
    manager.enable()
    manager.home()
    run(manager, 0.1)
    EVENTS[event](manager)
    run(manager, 0.3)
    held = manager.hardware.position
    run(manager, 0.5)
    assert manager.hardware.position == pytest.approx(held)
    assert np.abs(held - ROBOT.home).max() > 0.02


@pytest.mark.parametrize(
    ("joint", "offset", "speed", "parked"),
    [
        (1, 0.14, 0, True),
        (1, 0.16, 0, False),
        (2, -0.16, 0, False),
        (0, 0, -1, False),
        (5, 1, 1, True),
    ],
)
def test_an_arm_is_parked_when_near_its_rest_and_still_whatever_its_gripper_does(
    joint, offset, speed, parked
):
    one = np.eye(6)[joint]
    state = HardwareState(ROBOT.rest + offset * one, speed * one, 0 * one, 0.0)
    assert is_parked(ROBOT, ROBOT.rest, state) == parked


def test_stop_says_whether_there_was_anything_to_stop():
    assert manager_in("active").stop().startswith("stopped")
    assert manager_in("inactive").stop() == "the robot is not enabled"


def test_parking_goes_on_only_while_the_arm_gains():
    parking = Parking(ROBOT, ROBOT.rest, ROBOT.home, ROBOT.home)

    def gains(seconds, short):
        parking.move = SimpleNamespace(overdue=seconds)
        return parking.gains(HardwareState(ROBOT.rest + short, np.zeros(6), np.zeros(6), 0.0))

    assert [gains(*look) for look in ((0, 0.5), (3, 0.4), (4, 0.4), (6, 0.4))] == [1, 1, 1, 0]


def test_gravity_comp_takes_over_from_a_hold_that_has_settled():
    arm = SteppedRobot.simulated(mode="gravity_comp")
    arm.manager.hold()
    assert arm.manager.motion.source == "hold"
    arm.run(1.0)
    assert arm.manager.motion.source == "gravity_comp"
