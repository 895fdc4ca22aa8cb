"""`ulna sysid` on an arm that is far from its model."""

import json
from dataclasses import replace
from itertools import product

import numpy as np

from arm_scenarios import STRETCHED, EmulatedRig, emulated
from ulna_bringup import transfer
from ulna_core import load_robot
from ulna_core.servo_model import BACKLASH


def test_sysid_measures_a_motor_that_is_not_as_its_model_says(tmp_path, capsys, figure):
    path, robot = tmp_path / "measured.yaml", load_robot("so101")
    motors = [f"motor {name} 0.7 1.3" for name in robot.names]
    faults = [f"--fault={fault}" for fault in ("delay 0.07", "slew 3", *motors)]
    options = ["--type", "feetech", "--servo", "sts3215_12v", "--emulate", "--imperfect"]
    transfer.sysid([*options, *faults, "-o", str(path), "--json"])
    found, fitted = json.loads(capsys.readouterr().out), load_robot(path)
    servo = fitted.servo
    assert (servo.delay, servo.slew) == (found["delay"], found["slew"])
    # On this motor, delay and ramp are told apart less well: docs/calibration.md says how well.
    figure("error of the delay, ms", 1000 * servo.delay - 70)
    assert abs(figure("error of the slew, %", 100 * (servo.slew / 3 - 1))) < 5
    figure("error of the ramp, %", 100 * (servo.acceleration / 39 - 1))
    stiffness, friction = servo.stiffness_of("shoulder_lift"), fitted.joints[1].friction
    assert abs(figure("error of the stiffness, %", 100 * (stiffness / 15.13 - 1))) < 5
    assert abs(figure("error of the friction, %", 100 * (friction / 0.247 - 1))) < 15

    device = emulated("feetech", *motors, servo="sts3215_12v", imperfect=True)
    goal, misses = np.array(STRETCHED), {"before": 0.0, "after": 0.0}
    for (name, known), side in product((("before", robot), ("after", fitted)), (-0.2, 0.15)):
        start = goal + side * np.array([0, 1, 1, 1, 0, 0])  # above the goal, and below it
        arm = EmulatedRig(replace(device, robot=known)).lifted_to(tuple(start))
        arm.move(goal, 0.5)
        hanging = goal - BACKLASH / 2 * np.sign(arm.manager.model.gravity(goal).round(2))
        miss = 1000 * np.linalg.norm(arm.tcp(arm.watch(0.3)[-1]) - arm.tcp(hanging))
        misses[name] = max(misses[name], figure(f"mm beyond the backlash, {name}", miss))
        arm.leave(park=False)
    assert misses["after"] < 3 < misses["before"]
