"""The gateway on real ROS nodes: what it refuses, and how it gets over a death."""

import json
import signal
import threading
from contextlib import ExitStack

import psutil
import pytest

pytest.importorskip("rclpy")

from sensor_msgs.msg import JointState
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from patient_client import answered
from processes import TIMEOUT, free_port, wait_for
from ulna_client import Disconnected, Refused, Rejected, Robot, Stale, Unanswered, cli
from ulna_client.protocol import MAX_MESSAGE_BYTES
from ulna_core import load_robot
from ulna_core.paths import user_dir
from ulna_core.ros import qos
from ulna_gateway.credentials import kept_certificate

POINT = (0.25, 0.05, 0.15)


def answer(socket, text):
    socket.send(text)
    while (message := json.loads(socket.recv(TIMEOUT)))["type"] != "answer":
        pass
    return message


def test_what_is_refused_moves_nothing_and_disturbs_nobody(ros):
    launch = ros.launch("sim", public_url="https://arm.example")
    url, token = (
        f"ws://127.0.0.1:{launch.given['port']}",
        (user_dir() / "token").read_text().strip(),
    )
    assert f"gateway: wss://arm.example/?token={token}" in launch.output
    with Robot(url, token=token, timeout=TIMEOUT) as bystander:
        before = bystander.state()
        for given, reason in ((None, "a token is needed"), (token[::-1], "wrong token")):
            with pytest.raises(Rejected, match=reason):
                Robot(url, token=given)
        with pytest.raises(InvalidStatus) as caught:
            connect(f"{url}/?token={token}", origin="https://other.example", proxy=None)
        assert b"foreign Origin" in caught.value.response.body

        move = json.dumps({"id": 1, "op": "tcp", "position": POINT})
        with connect(f"{url}/?token={token}", proxy=None, max_queue=None) as socket:
            assert json.loads(socket.recv(TIMEOUT))["type"] == "descriptor"
            for text, reason in (
                (move[:-1], "not valid JSON"),
                (move.encode(), "binary"),
                (move.replace("0.25", "NaN"), "finite"),
                (move.replace('"id"', '"robot"'), "unknown robot 1"),
                (move.replace("0.25", "1e200"), "finite numbers"),
            ):
                while (refusal := answer(socket, text))["result"] == "unknown":
                    pass  # the manager has stalled
                assert (refusal["result"], reason in refusal["reason"]) == ("refused", True)
            with pytest.raises(ConnectionClosed, match="exceeds limit"):
                answer(socket, move + " " * MAX_MESSAGE_BYTES)

        assert bystander.wait_until(lambda s: s.sequence > before.sequence + 120, TIMEOUT)
        assert bystander.state().target == pytest.approx(before.target, abs=1e-6)
        assert bystander._transport.attempts == 0
    assert launch.stop() == 0
    assert "Traceback" not in launch.output


def test_tls_is_found_by_the_commands_on_the_same_machine(ros, monkeypatch, capsys):
    launch = ros.launch("sim", certificate=kept_certificate(["localhost"]))
    plain = f"ws://127.0.0.1:{launch.given['port']}"
    link = next(word for word in launch.output.split() if word.startswith("wss://"))
    assert cli.hold(["--url", plain]) == 1
    assert "plain text is refused" in capsys.readouterr().err
    with Robot(link, timeout=TIMEOUT) as robot:
        answered(lambda: robot.move_tcp(POINT))
        assert robot.wait_for_tcp(POINT, 0.001, TIMEOUT)
    monkeypatch.setattr("ulna_client.connector.DEFAULT_URL", plain)
    assert cli.hold([]) == 0


def test_clients_outlive_the_manager_and_the_gateway_and_replay_nothing(ros, caplog):
    port = free_port()

    def start_manager():
        return ros.start_node("ulna_control.controller_manager_node", enable=True, meshes=False)

    def start_gateway():
        return ros.start_node("ulna_gateway.gateway_node", port=port)

    manager, gateway = start_manager(), start_gateway()
    with ExitStack() as stack:
        clients = [
            stack.enter_context(
                Robot(f"ws://127.0.0.1:{port}", rate, timeout=TIMEOUT, wait=TIMEOUT)
            )
            for rate in (30, 60, 120)
        ]
        robot, heard = clients[0], []
        home = robot.state().tcp
        reader = threading.Thread(target=lambda: heard.extend(robot.states()))
        reader.start()

        def all_stream(wanted):
            return all(client.connection().streaming == wanted for client in clients)

        wait_for(lambda: all_stream(True), "each client's first state")
        manager.popen.send_signal(signal.SIGSTOP)
        wait_for(lambda: psutil.Process(manager.popen.pid).status() == psutil.STATUS_STOPPED)
        with pytest.raises(Unanswered, match=r"no answer within 0\.5 s"):
            robot.move_tcp(POINT)
        manager.stop(signal.SIGKILL)
        wait_for(lambda: "gone silent" in robot.connection().detail and all_stream(False))
        with pytest.raises(Stale, match="gone silent"):
            robot.state(timeout=0.1)
        with pytest.raises(Refused, match="gone silent"):
            robot.move_tcp(POINT)
        start_manager()
        wait_for(lambda: all_stream(True), "the stream from the new manager")

        gateway.stop(signal.SIGKILL)
        wait_for(lambda: all_stream(False) and robot.latest() is None)
        with pytest.raises(Disconnected, match="was not sent"):
            robot.move_tcp(POINT)
        count = len(heard)
        start_gateway()
        wait_for(lambda: all_stream(True) and len(heard) > count + 15, "the new gateway's stream")

        assert all(client.connection().outages >= 2 for client in clients)
        assert caplog.text.count("is disconnected") >= 6
        assert all(state.target == pytest.approx(home, abs=1e-3) for state in heard)
        answered(lambda: robot.move_tcp(POINT))
        assert robot.wait_for_tcp(POINT, 0.001, TIMEOUT)
    reader.join(TIMEOUT)
    assert not reader.is_alive()


def test_a_robot_whose_state_has_stopped_says_why_and_still_takes_commands(ros, capsys):
    launch = ros.launch("hardware", hardware_type="topic", ready=False)
    url = f"ws://127.0.0.1:{launch.given['port']}"
    plant = JointState(name=load_robot("so101").names, position=[0.25] * 6)
    publisher = ros.node.create_publisher(JointState, "/robot_joint_states", qos.STREAM)
    beat = ros.node.create_timer(0.02, lambda: publisher.publish(plant))
    launch.wait_for_output("ulna: ready")
    with Robot(url, timeout=TIMEOUT) as robot:
        state = robot.state()
        assert (state.q, state.v, state.reference) == ((0.25,) * 6, None, None)
        with pytest.raises(Refused, match="for simulations"):
            robot.reset()
        beat.cancel()
        wait_for(lambda: "gives no state: no state for" in robot.connection().detail)
        with pytest.raises(Stale, match="gives no state"):
            robot.state(timeout=0.1)
        with pytest.raises(Refused, match="cannot enable"):
            robot.enable()
    assert cli.status(["--url", url]) == 0
    printed = capsys.readouterr().out
    assert "gives no state" in printed
    assert "shoulder_pan" not in printed
