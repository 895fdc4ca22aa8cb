"""Commands that wait out a stall of the manager, and an ending that takes long."""

import signal
import sys
import time
from contextlib import contextmanager

import pytest

pytest.importorskip("rclpy")

from std_srvs.srv import Trigger

import ulna
from processes import TIMEOUT, wait_for
from ulna_hardware.emulation.fault_socket import inject

HOSTS = pytest.mark.parametrize("as_nodes", [True, False], ids=["nodes", "one process"])


@contextmanager
def stalled(launch, seconds):
    """Stop the manager's process for at least so long: the stall is what is being tested."""
    manager = launch.child("controller_manager") or launch.popen
    manager.send_signal(signal.SIGSTOP)
    try:
        yield
        time.sleep(seconds)
    finally:
        manager.send_signal(signal.SIGCONT)


def connect(launch):
    return ulna.connect(f"ws://127.0.0.1:{launch.given['port']}", timeout=TIMEOUT)


def test_of_two_services_in_a_stall_the_later_holds(ros):
    launch, arm = ros.launch("sim"), ros.robot()
    for first, last, state in (("enable", "stop", "stopped"), ("stop", "enable", "active")):
        assert arm.call(last).success and arm.call(first).success  # so that both are matched
        with stalled(launch, 0.3):
            futures = [ros.call_async(f"/{name}", Trigger.Request()) for name in (first, last)]
        wait_for(lambda futures=futures: all(future.done() for future in futures))
        if futures[1].result().success:  # on a starved machine an `enable` may have gone stale
            arm.wait_for_states(30)
            assert arm.status["state"] == state
        else:
            assert last == "enable" and "stale" in futures[1].result().message


@HOSTS
def test_a_target_that_waited_out_a_stall_is_dropped(ros, as_nodes):
    launch = ros.launch("sim", ros=as_nodes)
    with connect(launch) as robot:
        start = robot.state().tcp
        with stalled(launch, 1.5):
            answer = robot.send(ulna.Command("tcp", position=(0.25, 0.05, 0.15)))
        assert isinstance(answer.exception(TIMEOUT), ulna.Refused | ulna.Unanswered)
        if as_nodes:
            assert robot.wait_until(lambda state: "stale" in state.status.last_refusal, TIMEOUT)
        assert robot.state().target == pytest.approx(start, abs=1e-3)


@HOSTS
def test_two_disables_in_a_stall_do_not_drop_the_arm(ros, tmp_path, as_nodes):
    (file := tmp_path / "robot.yaml").write_text("extends: so101\nhardware: {stale_after: 10}")
    given = {"emulate": True, "enable": True, "robot": file, "emulator_link": tmp_path / "arm"}
    launch = ros.launch("hardware", hardware_type="feetech", ros=as_nodes, **given)
    with connect(launch) as one, connect(launch) as other:
        one.home()
        assert one.wait_until_reached(one.description().home, 0.05, TIMEOUT)
        one.stop()
        with stalled(launch, 0.5):
            answers = [robot.send(ulna.Command("disable")) for robot in (one, other)]
        assert all(isinstance(answer.exception(TIMEOUT), ulna.Refused) for answer in answers)
        assert "false" not in inject(tmp_path / "arm", "truth")
    assert launch.stop() == 1  # a stopped arm is not parked
    assert "still powered" in launch.output


def test_the_launcher_waits_for_a_slow_parking(ros, tmp_path):
    text = "extends: so101\nall_joints: {max_speed: 0.5}\nhardware: {stale_after: 10}"
    (file := tmp_path / "robot.yaml").write_text(text)
    hasty = (
        "from ulna_bringup import children, cli; children.SHUTDOWN_GRACE = 2.5; exit(cli.main())"
    )
    given = {"hardware_type": "feetech", "emulate": True, "enable": True, "robot": file}
    launch = ros.launch("hardware", program=(sys.executable, "-c", hasty), **given)
    with connect(launch) as robot:
        robot.home()
        assert robot.wait_until_reached(robot.description().home, 0.05, TIMEOUT)
    assert launch.stop() == 0
    assert "controller_manager did not stop" not in launch.output
    assert "still powered" not in launch.output
