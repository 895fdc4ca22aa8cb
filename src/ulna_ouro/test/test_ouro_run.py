"""The whole chain, in stepped time: host, pty, dongle core, radio, robot core, MuJoCo."""

import json
import shutil
import signal

import numpy as np
import pytest

from lockstep_pty import LockstepPty
from ulna_core import HardwareError, load_robot
from ulna_hardware.ouro.emulation.robot import OuroRobotEmulator
from ulna_hardware.ouro.robot import OuroRobot
from ulna_ouro import runner
from ulna_ouro.cli import ouro
from ulna_ouro.players import GaitPlayer, Player, find_player

pytestmark = pytest.mark.skipif(not shutil.which("c++"), reason="the firmware needs a C++ compiler")


class Bench:
    def __init__(self, robot="ouro"):
        self.emulator = OuroRobotEmulator(load_robot(robot))
        self.hardware = OuroRobot(load_robot(robot), LockstepPty(self.emulator))
        self.plant, self.log = self.emulator.world.plant, runner.Log()

    def run(self, player, seconds):
        try:
            self.hardware.configure()
            runner.run(self.hardware, player, seconds, self.log)
        finally:
            self.limp_at_once = self.emulator.pins.pulses is None
            self.hardware.cleanup()


def wave_with(event, at=0.5):
    """The wave, during which something happens once."""
    wave, pending = find_player("wave"), [event]

    class Eventful(Player):
        def goal(self, time, senses):
            if time >= at and pending:
                pending.pop()()
            return wave.goal(time, senses)

    return Eventful(1.0)


@pytest.mark.parametrize("gain", [0.6, 1.0])
def test_the_shipped_policies_bite_and_roll_through_the_whole_chain(gain, figure):
    bench = Bench()
    start = bench.plant.centre[0]
    bench.run(find_player("roll", gain), 10)
    latched = [row.senses.latched for row in bench.log.rows]
    assert figure("first bite, s", bench.log.rows[latched.index(True)].time) < 3
    assert all(latched[-300:])
    swing = np.ptp([row.command for row in bench.log.rows[-200:]])
    assert swing == pytest.approx(2 * 0.6 * gain, rel=0.02)
    assert figure("distance in 10 s, m", bench.plant.centre[0] - start) > 2.5
    assert bench.limp_at_once


def test_the_wave_crawls_through_the_whole_chain(figure):
    bench = Bench()
    start = bench.plant.centre[0]
    bench.run(find_player("wave"), 6)
    assert 0.17 <= figure("distance, m", bench.plant.centre[0] - start) <= 0.21


def test_the_robot_files_limits_bind_what_is_played(tmp_path):
    path = tmp_path / "careful.yaml"
    path.write_text("extends: ouro\nall_joints: {range: [-0.2, 0.3], max_speed: 2}")
    bench = Bench(path)
    bench.run(find_player("wave"), 2)
    sent = np.array([row.command for row in bench.log.rows])
    assert (sent.min(), sent.max()) == pytest.approx((-0.2, 0.3))
    assert np.abs(np.diff(sent, axis=0)).max() == pytest.approx(2 * 0.02, rel=0.01)


def test_a_far_goal_for_one_joint_does_not_slow_the_others():
    bench = Bench()
    bench.run(GaitPlayer(lambda _: np.array([0.1] * 7 + [1.4])), 0.02)
    assert bench.log.rows[0].command[:7] == pytest.approx([0.1] * 7)
    assert bench.log.rows[0].command[7] < 0.41


@pytest.mark.parametrize(
    ("fault", "words", "after"),
    [
        ("radio_loss 1", "no telemetry for more than 0.2 s", 0.2),
        ("current 3.5", "more than 3.1 A for 2 s", 2.0),
        ("battery 6", "battery is low", 2.0),
        ("unplug", "unplugged", 0.0),
        ("silence head_imu", "stopped answering", 0.0),
    ],
)
def test_a_fault_ends_the_run_limp(fault, words, after):
    bench = Bench()
    with pytest.raises(HardwareError, match=words):
        bench.run(wave_with(lambda: bench.emulator.inject(fault)), 10)
    assert bench.log.rows[-1].time == pytest.approx(0.5 + after + 0.1, abs=0.15)
    bench.emulator.advance(bench.emulator.time + 0.31)
    assert bench.emulator.pins.pulses is None


def test_a_silent_sensor_is_refused_before_anything_moves():
    bench = Bench()
    bench.emulator.inject("silence current")
    with pytest.raises(HardwareError, match="ulna doctor"):
        bench.run(find_player("wave"), 1)
    assert np.abs(bench.plant.angle).max() < 0.01


@pytest.mark.parametrize(
    ("error", "seen"), [(KeyboardInterrupt, KeyboardInterrupt), (ZeroDivisionError, HardwareError)]
)
def test_an_interrupt_or_a_crash_sends_limp(error, seen):
    def fail():
        raise error

    bench = Bench()
    with pytest.raises(seen):
        bench.run(wave_with(fail), 10)
    assert bench.limp_at_once


def test_run_writes_a_log_and_keeps_a_policy_to_its_gain(tmp_path, capsys):
    path = tmp_path / "run.npz"
    ouro(["run", "bite", "--emulate", "--seconds", "1", "--log", str(path), "--json"])
    played, log = json.loads(capsys.readouterr().out), np.load(path)
    assert (played["gain"], log["version"], log["frame"].shape) == (0.6, 1, (50, 22))
    assert np.diff(log["time_s"]) == pytest.approx(0.02, abs=1e-3)
    assert 2 < played["round_trip_ms"] < 30
    asked = 0.45 + 0.6 * 1.1 * log["frame"][1:, 14:]  # a frame holds the action before it
    assert np.median(np.abs(log["command_rad"][:-1] - asked)) < 1e-6
    assert log["frame"][0, [2, 5]] == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    ("line", "note"),
    [
        ("bite", "at gain 0.6 a bite may miss"),
        ("roll --gain 0.2", "an open ring bites at full gain"),
        ("bite --gain 1", ""),
        ("roll --gain 1", ""),
    ],
)
def test_run_says_what_a_reduced_gain_does_to_a_bite(line, note, capsys):
    ouro(["run", *line.split(), "--emulate", "--seconds", "0.02"])
    said = capsys.readouterr().err
    assert note in said if note else not said


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_terminated_run_keeps_its_log(ending, tmp_path, monkeypatch):
    player = wave_with(lambda: signal.raise_signal(ending))
    monkeypatch.setattr("ulna_ouro.subcommands.run.find_player", lambda *_: player)
    with pytest.raises(KeyboardInterrupt):
        ouro(["run", "wave", "--emulate", "--log", str(tmp_path / "run.npz")])
    assert np.load(tmp_path / "run.npz")["time_s"][-1] == pytest.approx(0.5, abs=0.03)
