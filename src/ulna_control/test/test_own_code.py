"""A user's own controller, and a user's own robot."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import daqp
import numpy as np
import pytest

from ulna_client.clock import SteppedClock
from ulna_control.manager import Manager
from ulna_control.rig import ManagedRig
from ulna_control.runtime import Runtime
from ulna_control.stepped import SteppedRobot
from ulna_core import (
    CommandRefused,
    ConfigError,
    Controller,
    Hardware,
    HardwareError,
    HardwareState,
    JointCommand,
    load_robot,
)
from ulna_sim.simulator import MujocoSimulator


def spin(_):
    while True:
        pass


def slow(reference):
    until = time.perf_counter() + 0.0015
    while time.perf_counter() < until:
        pass
    return JointCommand(reference)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda _: 1 / 0, "ZeroDivisionError"),
        (lambda q: JointCommand(q * np.nan), "position is not finite"),
        (lambda q: JointCommand(q, q * np.nan), "not finite"),
        (lambda q: JointCommand(effort=q + np.inf), "effort is not finite"),
        (lambda q: JointCommand(q[:3]), r"shape \(3,\)"),
        (lambda q: q, "must return a Command"),
    ],
)
def test_a_failing_controller_gives_way_to_a_hold(mistake, cause):
    class Fragile(Controller):
        def update(self, state, reference, dt):
            return (
                JointCommand([0.5, *self.robot.home[1:]])
                if state.time < 0.5
                else mistake(reference)
            )

    arm = SteppedRobot.simulated(controller=Fragile)
    assert arm.run(1).position == pytest.approx([0.5, *arm.robot.home[1:]], abs=1e-3)
    assert arm.manager.motion.source == "hold"
    with pytest.raises(CommandRefused, match=cause):
        arm.commands.target_joints(["gripper"], [0.0])
    arm.manager.set_mode("custom")
    assert arm.manager.motion.source == "custom"


def on_wall_time(controller):
    """A runtime with a budget, which the test still ticks as fast as it can."""
    manager = Manager(MujocoSimulator(load_robot("so101")), controller)
    manager.enable()
    return Runtime([manager]), manager


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (slow, "over its budget of 1 ms for 50 ticks"),
        (spin, "did not return"),
        (lambda _: threading.Event().wait(), "did not return"),
    ],
)
def test_on_wall_time_a_slow_or_hung_controller_gives_way_in_any_thread(mistake, cause):
    class Stuck(Controller):
        def update(self, state, reference, dt):
            return mistake(reference)

    def run():
        runtime, manager = on_wall_time(Stuck)
        for _ in range(200):
            runtime.tick()
        return manager

    with ThreadPoolExecutor(1) as pool:
        manager = pool.submit(run).result()
    assert manager.motion.source == "hold" and cause in manager.last_refusal
    assert manager.state.position == pytest.approx(manager.robot.home, abs=1e-3)


def test_a_stepped_run_has_no_budget():
    class Slow(Controller):
        def update(self, state, reference, dt):
            return slow(reference)

    arm = SteppedRobot.simulated(controller=Slow)
    arm.run(0.1)
    assert arm.manager.motion.source == "custom"


def test_a_task_law_without_a_solution_holds_and_says_so(monkeypatch):
    arm = SteppedRobot.simulated()
    arm.commands.target_pose((0.25, 0.05, 0.15))
    monkeypatch.setattr(daqp, "solve", lambda *_: (np.zeros(5), 0.0, -1, {}))
    arm.run(0.1)
    assert arm.manager.motion.source == "hold" and "no solution" in arm.manager.last_refusal


def test_a_controller_gets_targets_and_cannot_go_round_the_limiter():
    class Reckless(Controller):
        goal = None

        def set_target(self, target):
            self.goal = target.position

        def update(self, state, reference, dt):
            state.position[:] = 0
            return JointCommand(reference if self.goal is None else self.goal * 10)

    arm = SteppedRobot.simulated(controller=Reckless)
    arm.commands.target_joints(["shoulder_pan"], [1.0])
    assert max(np.abs(state.velocity).max() for state in arm.ticks(3)) < 4.1
    assert arm.state.position[0] == pytest.approx(arm.robot.upper[0], abs=1e-3)


def test_servos_refuse_a_controller_that_asks_for_torque():
    class Torque(Controller):
        def update(self, state, reference, dt):
            return JointCommand(effort=np.zeros(6))

    arm = SteppedRobot.simulated(controller=Torque, plant="servo")
    assert arm.run(0.3).position == pytest.approx(arm.robot.home, abs=0.005)
    assert "position servos take no effort" in arm.manager.last_refusal


class Careless(Hardware):
    """A back end with the mistakes of a first try."""

    joints, pace, error = 6, 1.0, None

    def read(self):
        if self.error:
            raise self.error
        still = np.zeros(self.joints)
        return HardwareState(still, still, still, self.pace * self.clock.now())

    activate = deactivate = write = lambda *_: None


@pytest.mark.parametrize(
    ("mistake", "cause"), [({"pace": 0.0}, "stands still"), ({"error": OSError("gone")}, "gone")]
)
def test_a_careless_back_end_is_a_fault_or_is_refused(mistake, cause):
    hardware = Careless(load_robot("so101"))
    hardware.clock = SteppedClock()
    rig = ManagedRig(hardware, hardware.clock)
    rig.enable()
    rig.run(1.5)
    vars(hardware).update(mistake)
    with pytest.raises(HardwareError, match=cause):
        rig.run(1.5)
    hardware.joints, hardware.error = 5, None
    with pytest.raises(ConfigError, match="each of 6 values"):
        Manager(hardware)


SCARA = """<robot name="scara" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="part" params="name type parent xyz axis reach *more">
    <link name="${name}_link">
      <inertial><origin xyz="0.05 0 0"/><mass value="0.3"/>
        <inertia ixx="1e-3" iyy="1e-3" izz="1e-3" ixy="0" ixz="0" iyz="0"/></inertial>
      <visual><geometry><mesh filename="package://scara/missing.dae"/></geometry></visual>
    </link>
    <joint name="${name}" type="${type}">
      <parent link="${parent}"/><child link="${name}_link"/><origin xyz="${xyz}"/>
      <axis xyz="${axis}"/><limit lower="${-reach}" upper="${reach}" effort="40" velocity="2"/>
      <xacro:insert_block name="more"/>
    </joint>
  </xacro:macro>
  <link name="world"/>
  <xacro:part name="turn" type="continuous" parent="world" xyz="0 0 0.2" axis="0 0 1" reach="9">
    <dynamics damping="0.1"/></xacro:part>
  <xacro:part name="bend" type="revolute" parent="turn_link" xyz="0.2 0 0" axis="0 0 1" reach="2.5">
    <dynamics damping="0.1"/></xacro:part>
  <xacro:part name="lift" type="prismatic" parent="bend_link" xyz="0.2 0 0" axis="0 0 1" reach=".1">
    <dynamics/></xacro:part>
  <xacro:part name="right" type="prismatic" parent="lift_link" xyz="0 0 0" axis="0 1 0" reach=".02">
    <dynamics/></xacro:part>
  <xacro:part name="left" type="prismatic" parent="lift_link" xyz="0 0 0" axis="0 1 0" reach="0.02">
    <mimic joint="right" multiplier="-1"/></xacro:part>
</robot>"""


def test_a_xacro_with_sliding_endless_and_mimic_joints_reaches_a_point(tmp_path):
    (tmp_path / "scara.xacro").write_text(SCARA)
    (tmp_path / "scara.yaml").write_text(
        "urdf: scara.xacro\ntcp: lift_link\ngripper: right\njoints: {bend: {home: 1}}"
    )
    arm = SteppedRobot.simulated(load_robot(tmp_path / "scara.yaml"))
    arm.commands.target_pose((0.1, 0.25, 0.15))
    arm.commands.target_joints(["right"], [0.01])
    arm.run(2)
    assert arm.tcp.position == pytest.approx((0.1, 0.25, 0.15), abs=5e-4)
    assert arm.hardware.world.data.joint("left").qpos[0] == pytest.approx(-0.01, abs=5e-4)
