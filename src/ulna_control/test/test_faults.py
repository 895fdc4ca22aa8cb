"""The manager on hardware that misbehaves, and on a robot that is no arm."""

from dataclasses import replace

import numpy as np
import pytest

from ulna_control.commands import Commands
from ulna_control.controllers.trajectory import Waypoint
from ulna_control.goal_watch import GoalOutcome, GoalWatch
from ulna_control.manager import Manager
from ulna_control.status import status_values
from ulna_core import CommandRefused, Hardware, HardwareError, HardwareState, load_robot


class Ideal(Hardware):
    """Servos that are at once where they were sent, and whatever trouble a test sets."""

    def __init__(self, robot):
        super().__init__(robot)
        self.stiffness = None if robot.servo is None else np.full(robot.dof, 1e6)
        self.position, self.time, self.on = robot.home.copy(), 0.0, False
        self.trouble, self.stuck, self.written = {}, False, []

    def activate(self):
        self.on = True

    def deactivate(self):
        self.on = False

    def read(self):
        if "error" in self.trouble:
            raise HardwareError(self.trouble["error"])
        zero = np.zeros(self.robot.dof)
        return replace(HardwareState(self.position, zero, zero, self.time), **self.trouble)

    def write(self, command):
        assert self.on
        self.written.append(command)
        if not self.stuck:
            self.position = command


def run(manager, seconds):
    for _ in range(round(seconds / 0.01)):
        manager.hardware.time += 0.01
        manager.sense()
        manager.tick()


def started(robot):
    manager = Manager(Ideal(robot))
    manager.set_mode("position")
    manager.enable()
    return manager, manager.hardware, Commands(manager)


@pytest.fixture
def arm():
    return started(load_robot("so101"))


@pytest.fixture
def worm(tmp_path):
    links = "".join(f'<link name="s{i}"/>' for i in range(9))
    joints = "".join(
        f'<joint name="j{i}" type="revolute"><parent link="s{i - 1}"/><child link="s{i}"/>'
        '<limit lower="-1.2" upper="1.5"/></joint>'
        for i in range(1, 9)
    )
    (tmp_path / "worm.urdf").write_text(f"<robot>{links}{joints}</robot>")
    (tmp_path / "worm.yaml").write_text("urdf: worm.urdf\non_fault: limp")
    return started(load_robot(tmp_path / "worm.yaml"))


def test_a_back_end_without_stiffness_is_named_as_what_keeps_compensation_off():
    hardware = Ideal(load_robot("so101"))
    hardware.stiffness = None
    with pytest.raises(CommandRefused, match="set `stiffness` in Ideal"):
        Manager(hardware).set_mode("joint_pd_compensated")


def test_hardware_starts_state_only():
    manager = Manager(Ideal(load_robot("so101")))
    run(manager, 0.1)
    with pytest.raises(CommandRefused, match="inactive; call `enable`"):
        manager.home()
    with pytest.raises(CommandRefused, match="allow_gravity_comp"):
        manager.set_mode("gravity_comp")
    assert (manager.hardware.on, manager.hardware.written) == (False, [])


def test_a_fault_holds_latches_and_outranks_everything(arm):
    manager, hardware, commands = arm
    commands.target_joints(["shoulder_pan"], [1.5])
    run(manager, 0.1)
    hardware.trouble, here = {"fault": "elbow_flex is hot"}, hardware.position[0]
    run(manager, 1)
    manager.stop()
    assert (manager.phase, hardware.on) == ("fault", True)
    assert here <= hardware.position[0] < here + 0.25  # it brakes
    here = hardware.position[0]
    with pytest.raises(CommandRefused, match="cannot enable: elbow_flex is hot"):
        manager.enable()
    hardware.trouble = {}
    run(manager, 0.1)
    with pytest.raises(CommandRefused, match="fault: elbow_flex is hot"):
        commands.override("headset", ["gripper"], [0.0])
    manager.enable()
    run(manager, 1)
    assert (manager.phase, hardware.position[0]) == ("active", pytest.approx(here))


@pytest.mark.parametrize(
    "trouble", [{"age": 0.3}, {"error": "unplugged"}, {"position": np.full(6, np.nan)}]
)
def test_nothing_is_written_from_the_loss_of_state_until_enable(arm, trouble):
    manager, hardware, commands = arm
    commands.trajectory(["shoulder_pan"], [Waypoint(1.0, (1.0,))])
    watch = GoalWatch(manager, manager.motion.controller, {}, {})
    run(manager, 0.3)
    hardware.trouble, hardware.written = trouble, []
    run(manager, 0.5)
    assert watch.verdict()[0] is GoalOutcome.INTERRUPTED
    hardware.trouble, hardware.position = {}, np.zeros(6)  # it was moved by hand meanwhile
    run(manager, 0.5)
    assert (manager.phase, hardware.written) == ("fault", [])
    manager.enable()
    run(manager, 0.5)
    assert np.abs(hardware.written).max() < 1e-3


def test_a_stalled_loop_is_not_made_up_for_by_a_jump(arm):
    manager, hardware, commands = arm
    commands.target_joints(["shoulder_pan"], [1.5])
    hardware.time += 3.0
    manager.sense()
    manager.tick()
    assert hardware.position[0] <= 0.16 + 1e-9


def test_shutting_down_parks_and_then_releases(arm):
    manager, hardware, commands = arm
    commands.override("headset", ["gripper"], [0.5])
    manager.shut_down()
    run(manager, 1)
    assert manager.parking and hardware.on
    run(manager, 2)
    assert (manager.parking, hardware.on, manager.phase) == (False, False, "inactive")
    assert hardware.position == pytest.approx(manager.robot.rest, abs=0.02)


def test_an_arm_that_cannot_park_is_dropped_only_when_asked_twice(arm):
    manager, hardware, _ = arm
    hardware.stuck = True
    manager.disable()
    run(manager, 6)
    assert (manager.phase, hardware.on) == ("stopped", True)
    assert "did not reach its rest pose" in manager.last_refusal
    for wait in (11, 1):
        with pytest.raises(CommandRefused, match="would fall"):
            manager.disable()
        run(manager, wait)
    assert hardware.on
    assert manager.disable() == "released"
    assert not hardware.on


def test_enable_withdraws_the_first_of_two_disables(arm):
    manager, hardware, _ = arm
    for _ in range(2):
        manager.enable()
        manager.stop()
        with pytest.raises(CommandRefused, match="would fall"):
            manager.disable()
        run(manager, 1)
    assert hardware.on


def test_enabled_at_tells_of_a_stop_and_not_of_a_take_over(arm):
    manager, _, commands = arm
    first = status_values(manager)["enabled_at"]
    commands.override("operator", ["shoulder_pan"], [0.1])
    manager.enable()
    assert status_values(manager)["enabled_at"] == first
    manager.stop()
    manager.enable()
    assert float(status_values(manager)["enabled_at"]) != float(first)


def test_a_goal_is_judged_by_where_the_robot_is(arm):
    manager, hardware, commands = arm
    for goal, stuck, path, outcome in (
        (0.5, False, {}, GoalOutcome.ARRIVED),
        (1.0, True, {}, GoalOutcome.LATE),
        (0.0, True, {"shoulder_pan": 0.03}, GoalOutcome.OFF_PATH),
    ):
        hardware.stuck = stuck
        commands.trajectory(["shoulder_pan"], [Waypoint(1.0, (goal,))])
        watch = GoalWatch(manager, manager.motion.controller, path, {})
        while (verdict := watch.verdict()) is None:
            run(manager, 0.01)
        assert verdict[0] is outcome
        run(manager, 1)


def test_a_robot_needs_no_tcp_dynamics_or_gripper(worm):
    manager, hardware, commands = worm
    assert manager.modes.names == ["position"]
    commands.forward_positions([0.3] * 8)
    run(manager, 0.5)
    assert hardware.position == pytest.approx([0.3] * 8)
    with pytest.raises(CommandRefused, match="no mode of this robot"):
        commands.target_pose((0.1, 0, 0))
    manager.home()
    run(manager, 1)
    assert hardware.position == pytest.approx([0] * 8)
    assert manager.disable() == "released"


def test_a_robot_can_go_limp_on_a_fault(worm):
    manager, hardware, _ = worm
    hardware.trouble = {"fault": "low battery"}
    run(manager, 0.1)
    assert (manager.phase, hardware.on, hardware.written) == ("fault", False, [])
