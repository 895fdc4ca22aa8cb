"""What needs no gateway: the clock, jogging, and the commands' own errors."""

import json
import math
import socket
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from ulna_client import ClientError, Disconnected, Rejected, Robot, Stale, cli
from ulna_client.gateway_cache import GatewayCache, GatewayClock
from ulna_client.records import Status
from ulna_client.report import Report, as_json
from ulna_client.tui.jog import MAX_LEAD, SLIDE_STEP, TURN_STEP, Jog

ARM = SimpleNamespace(index=0, joint_names=("a",), joint_limits=((-9, 9),), sliding=(False,))


@pytest.fixture
def nowhere():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"ws://127.0.0.1:{holder.getsockname()[1]}"


def test_a_message_that_waited_in_a_buffer_shows_its_age():
    clock = GatewayClock()
    clock.hear(theirs=1000.0, ours=5.0)
    clock.hear(theirs=1000.1, ours=8.1)
    assert 8.1 - clock.ours(1000.1) == pytest.approx(3.0, abs=0.01)


@pytest.mark.parametrize("drift", [-2e-4, 2e-4])
def test_clocks_that_part_do_not_age_a_fresh_message(drift):
    clock = GatewayClock()
    for ours in range(36_000):
        clock.hear(ours * (1 + drift), ours)
    assert clock.ours(ours * (1 + drift)) == pytest.approx(ours, abs=1e-6)


def test_another_protocol_version_is_named():
    with pytest.raises(Rejected, match="protocol 2 and this client 1"):
        GatewayCache().take({"type": "descriptor", "version": 2}, 0.0)


def jogged(period, presses, follows=True):
    jog, goals = Jog(), [0.0]
    for press in range(presses):
        state = SimpleNamespace(reference=(goals[-1] if follows else 0.0,))
        goals.append(jog.joint(ARM, state, 0, 1, press * period).joints["a"])
    return goals


def test_taps_are_even_and_a_held_key_speeds_up():
    assert np.diff(jogged(0.3, 10)) == pytest.approx(TURN_STEP)
    held = np.diff(jogged(1 / 30, 40))
    assert (held[0], held[-1]) == pytest.approx((TURN_STEP, 4 * TURN_STEP))


def test_a_jog_stays_near_the_arm_and_inside_the_range():
    assert jogged(1 / 30, 100, follows=False)[-1] == pytest.approx(MAX_LEAD * TURN_STEP)
    assert jogged(1 / 30, 400)[-1] == 9
    out_of_reach = SimpleNamespace(tcp=(0.4, 0.0, 0.1), target=(3.0, 0.0, 0.1))
    back = Jog().tcp(ARM, out_of_reach, 0, -1, 0.0).position
    assert back == pytest.approx([0.4 + MAX_LEAD * SLIDE_STEP, 0.0, 0.1])


def test_without_a_gateway_nothing_is_fresh_and_nothing_is_queued(nowhere):
    with pytest.raises(Disconnected, match="no gateway at"):
        Robot(nowhere, wait=0)
    with Robot(nowhere, wait=None, timeout=0.05) as robot:
        assert not robot.connection().streaming
        assert robot.latest() is None
        with pytest.raises(Stale):
            robot.state()
        with pytest.raises(Disconnected):
            robot.home()
    assert list(robot.states()) == []


@pytest.mark.timeout(60)
@pytest.mark.parametrize("timeout", [0, math.inf])
def test_any_timeout_will_do_for_connecting(nowhere, timeout):
    with pytest.raises(Disconnected, match="no gateway at"):
        Robot(nowhere, timeout=timeout, wait=0)


@pytest.mark.timeout(60)
def test_a_surprise_while_connecting_is_an_error_and_not_a_hang(nowhere, monkeypatch):
    monkeypatch.setattr("ulna_client.connector.Connector.open", lambda _: 1 / 0)
    with pytest.raises(Rejected, match="ZeroDivisionError"):
        Robot(nowhere)


@pytest.mark.parametrize("url", ["ftp://127.0.0.1", "ws://", "ws://127.0.0.1:port", "ws://[::"])
def test_a_bad_url_is_named(url):
    with pytest.raises(ClientError, match="not a gateway's URL"):
        Robot(url)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("status", "no gateway"),
        ("stop", "no gateway"),
        ("target 0.2 -0.1", "required: z"),
        ("target 0.2 far 0.1", "invalid float"),
        ("joints elbow_flex", "elbow_flex=0.5"),
        ("tui", "needs"),
        ("dance", "unknown subcommand"),
    ],
)
def test_a_command_fails_in_one_line(words, cause, nowhere, capsys):
    assert cli.main([*words.split(), "--url", nowhere]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_a_failure_is_reported_in_json_too(nowhere, capsys):
    assert cli.home(["--url", nowhere, "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["result"] == "disconnected"


def test_a_policy_that_is_not_there_gets_one_line(capsys):
    assert cli.main(["policy", "absent.py:Policy"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "absent.py" in line


def test_the_commands_load_nothing_but_websockets():
    script = (
        "import sys; before = set(sys.modules); import ulna_client.cli;"
        "new = {name.split('.')[0] for name in set(sys.modules) - before};"
        "print(*sorted(new - sys.stdlib_module_names))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert loaded.split() == ["ulna_client", "websockets"]


def test_status_as_json_has_numbers_flags_and_lists():
    values = {"state": "active", "powered": "false", "resets": "2", "estimated": "", "owner": "12"}
    values |= {"state_rate": "120", "real_time_factor": "nan", "modes": "position,custom"}
    report = Report(SimpleNamespace(namespace=""), Status("", values), None, "", None)
    printed = json.loads(as_json([report]))
    assert [printed[key] for key in values] == [
        *("active", False, 2, [], "12"),
        *(120.0, None, ["position", "custom"]),
    ]


def test_a_stop_is_not_put_down_to_whoever_has_taken_over():
    robot = SimpleNamespace(name="so101", namespace="", simulated=True, modes=())
    for source, words in (("override", "override by leader"), ("stop", "stop; leader has taken")):
        status = Status("", {"source": source, "owner": "leader"})
        assert words in str(Report(robot, status, None, "", None))
