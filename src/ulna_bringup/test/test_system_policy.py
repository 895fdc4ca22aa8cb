"""`ulna policy` and `ulna replay`, against a running simulation."""

import json
import math
import signal
import sys
import threading
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("rosbags")

import websockets
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState, Joy

import ulna_client
from headsets import SocketHeadset
from patient_client import PatientRobot
from pilot import Pilot
from processes import ROOT, TIMEOUT, ULNA, wait_for
from ulna_client.policy import Policy, PolicyError, Runner
from ulna_core import UlnaError
from ulna_core.ros import messages
from ulna_data import cli
from ulna_data.bag.storage import ALWAYS
from ulna_data.comparison import compare
from ulna_data.resample import Resampled
from ulna_data.run import Run

FPS = 30


class Pan(Policy):
    """Asks for one pose, or for whatever `action` is changed to."""

    def __init__(self):
        self.action, self.resets = {"shoulder_pan": 0.6}, 0

    def reset(self, observation):
        self.resets += 1

    def act(self, observation):
        return self.action(observation) if callable(self.action) else self.action


def url_of(launch):
    return f"ws://127.0.0.1:{launch.given['port']}"


def recorded(run, kinds):
    """(topic, message), in the order in which they were sent."""
    found = sorted(run.bag.messages(kinds), key=lambda message: message.sent)
    return [(m.topic, deserialize_message(m.data, kinds[m.topic])) for m in found]


@pytest.mark.timeout(900)
def test_an_operator_takes_over_from_a_policy_that_has_only_the_client(ros, tmp_path, figure):
    launch = ros.launch(
        "sim", scene="cube", teleop=True, use_sim_time=True, record=tmp_path / "bag"
    )
    arm, alone = ros.robot(), tmp_path / "site"
    alone.mkdir()
    for package in (ulna_client, websockets):
        (alone / package.__name__).symlink_to(Path(package.__file__).parent)
    with SocketHeadset(launch.given["teleop_port"]) as headset:
        pilot = Pilot(ros, headset, arm)
        policy = ros.start(
            *(sys.executable, "-S", "-m", "ulna_client.policy", "--url", url_of(launch)),
            *(f"{ROOT}/examples/cube_policy.py:CubePolicy", "--episode", "To the tray", "--json"),
            *("--max-age", 5),
            environ={"PYTHONPATH": str(alone)},
        )
        wait_for(lambda: headset.sync() or arm.position["wrist_flex"] > 0.8, "the policy to move")
        pilot.squeeze()
        wait_for(lambda: headset.sync() or "has taken over" in policy.output, "the policy to wait")
        pilot.glide((0, -0.04, 0.03))
        pilot.let_go()
    assert policy.popen.wait(240) == 0 and policy.wait() == 0
    rollout = json.loads(policy.output.splitlines()[-1])
    assert rollout["finished"] and rollout["takeovers"] >= 1
    assert math.dist(pilot.where("cube")[:2], pilot.where("tray")[:2]) < 0.03
    assert launch.stop() == 0

    run = Run(tmp_path / "bag")
    (episode,) = run.episodes
    assert (episode.task, episode.outcome) == ("To the tray", "kept")
    commands = list(run.positions("joint_commands", episode.window))
    speeds = [np.abs(b.value - a.value) / (b.stamp - a.stamp) * 1e9 for a, b in pairwise(commands)]
    assert figure("fastest command / cap", np.max(speeds / run.robot.max_speed)) <= 1 + 1e-9

    flags = [frame.intervention for frame in Resampled(run, episode.window, [], FPS).frames()]
    start = next(run.stamps("joint_states", episode.window))
    flagged = np.flatnonzero(flags)[[0, -1]] + (0, 1)

    def frames_from(marks):
        """How far the flags' edges are from the states that followed the first and last mark."""
        stamps = [
            next(m.header.stamp for topic, m in said[index:] if topic == "/joint_states")
            for index in (marks[0], marks[-1])
        ]
        frames = (np.array([*map(messages.nanoseconds, stamps)]) - start) * FPS / 1e9
        return np.abs(flagged - frames).max()

    kinds = {"/command_results": DiagnosticStatus, "/teleop/right/joy": Joy}
    said = recorded(run, kinds | {"/joint_states": JointState})
    taken = [i for i, (_, m) in enumerate(said) if getattr(m, "name", "") == "override_joints"]
    assert figure("frames from the override", frames_from(taken)) <= 1
    # This one includes the way from the headset's server to the manager, so load stretches it.
    grips = [(i, m.buttons[1]) for i, (_, m) in enumerate(said) if isinstance(m, Joy)]
    edges = [index for (_, before), (index, held) in pairwise(grips) if before != held]
    squeezed = max((index for index in edges if index < taken[0]), default=taken[0])
    figure("frames from the grip", frames_from([squeezed, *edges[-1:]]))


def test_a_policy_is_scaled_and_whatever_goes_wrong_holds_the_arm(ros):
    launch = ros.launch("sim")
    arm, policy = ros.robot(), Pan()
    with PatientRobot(url_of(launch)) as client:

        def run(action, **options):
            policy.action = action
            runner = Runner(client, policy, **{"max_age": 5} | options)
            runner.stream.set_mode()
            return runner.run()

        def until_still(observation):
            there = observation.time > 1 and abs(observation.state.q[0] - 0.3) < 0.002
            return None if there else {"shoulder_pan": 0.6}

        assert run(until_still, gain=0.5).finished
        arm.wait_for_status(mode="joint_pd_compensated", source="target_joints")

        for action, cause in (
            (lambda _: 1 / 0, r"ZeroDivisionError.*test_system_policy.py, line"),
            ([0.0] * 5, "5 values for 6 joints"),
            ({"elbow": 0.0}, "unknown joint 'elbow'"),
            ({"gripper": math.nan}, "not finite"),
            ("left", "ValueError"),
        ):
            client.move_to({"shoulder_pan": 0.3})
            arm.wait_for_status(source="target_joints")
            with pytest.raises(PolicyError, match=cause):
                run(action)
            arm.wait_for_status(source="hold")

        def too_slow(observation):
            if policy.resets == 2:
                return None
            wait_for(lambda: observation.age > 0.5)
            return {"shoulder_pan": -1.0}

        client.move_to({"shoulder_pan": 0.3})
        policy.resets = 0
        rollout = run(too_slow, max_age=0.5)
        assert (rollout.actions, rollout.stale_holds) == (0, 1)
        arm.wait_for_status(source="hold")
        arm.wait_for_joints(0.01, shoulder_pan=0.3)

        def override(**positions):
            message = JointState(name=list(positions), position=list(positions.values()))
            message.header.frame_id = "hand"
            assert arm.send("override_joints", message)["result"] == "accepted"

        def taken_away(observation):
            if policy.resets == 1 and targets:
                wait_for(
                    lambda: override(shoulder_pan=-0.5) or arm.position["shoulder_pan"] < -0.499
                )
                client.wait_until(lambda state: state.status.owner, 60)
                targets.clear()
                threading.Thread(target=hand_back).start()
            return None if policy.resets >= 2 and targets else {"shoulder_pan": 0.6}

        def hand_back():
            wait_for(lambda: runner.rollout.takeovers)
            override()

        targets, policy.resets = ros.listen(JointState, "/target_joints"), 0
        wait_for(lambda: client.move_to({"shoulder_pan": 0.3}) and targets)
        policy.action, runner = taken_away, Runner(client, policy, max_age=30)
        assert runner.run().takeovers == 1
        assert targets[0].position[0] == pytest.approx(-0.5, abs=0.01)


@pytest.mark.timeout(900)
def test_a_bag_is_replayed_on_another_plant_and_compared(ros, tmp_path, figure):
    pytest.importorskip("pyarrow")
    first = ros.launch(
        "sim", mode="joint_pd_compensated", use_sim_time=True, record=tmp_path / "torque"
    )
    with PatientRobot(url_of(first)) as client:
        for target in ({"shoulder_pan": 0.5, "elbow_flex": 0.1}, {"shoulder_pan": -0.2}):
            client.move_to(target)
            assert client.wait_until_reached(target, 0.002, 60)
    assert first.stop() == 0

    second = ros.launch("sim", plant="servo", use_sim_time=True, record=tmp_path / "servo")
    arm, words = ros.robot(), [str(tmp_path / "torque"), "--url", url_of(second)]
    with PatientRobot(url_of(second)) as client:  # the gateway hears after a service has answered
        assert arm.call("stop").success
        assert client.wait_until(lambda state: state.status.phase == "stopped", TIMEOUT)
        with pytest.raises(UlnaError, match="is stopped; call `enable`"):
            cli.replay(words)
        assert arm.call("enable").success
        assert client.wait_until(lambda state: state.status.phase == "active", TIMEOUT)
    assert cli.replay(words) == 0
    arm.wait_for_joints(0.02, shoulder_pan=-0.2, elbow_flex=0.1)
    arm.wait_for_states(60)
    result = compare((Run(tmp_path / "torque"), Run(tmp_path / "servo")), (ALWAYS, ALWAYS))
    assert result.aligned_by == "commands" and figure("TCP rms, m", result.tcp.rms) > 1e-4

    interrupted = ros.start(*ULNA, "replay", *words, "--speed", 0.05)
    wait_for(lambda: arm.position["shoulder_pan"] > -0.15, "the ease to the start")
    interrupted.stop(signal.SIGTERM)
    arm.wait_for_status(source="hold")
