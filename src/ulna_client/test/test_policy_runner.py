"""What the policy runner does when the world changes under it, against a scripted client."""

import time
from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from ulna_client.clock import Clock
from ulna_client.errors import Refused, Unanswered
from ulna_client.policy import Runner
from ulna_client.policy.stream import Ease
from ulna_client.records import Answer, Image, State, Status


class ScriptedClient:
    """One joint that is at its goal at once. Each state is a tenth of a second after the last."""

    timeout, clock = 1.0, Clock()

    def __init__(self):
        self.simulated, self.resets, self.position, self.time = True, 0, 0.0, 0.0
        self.camera_failures, self.steps, self.source = [], [], "hold"
        self.enabled_at = "1.0"

    def description(self, *_, **__):
        names = {"name": "arm", "namespace": "", "joint_names": ("joint",)}
        return SimpleNamespace(index=0, simulated=self.simulated, **names)

    def status(self, *_, **__):
        values = {"source": self.source, "resets": str(self.resets), "enabled_at": self.enabled_at}
        return Status("", {"state": "active", **values})

    def state(self, *_, **__):
        self.time += 0.1
        return State(self.time, time.monotonic(), 0, self.status(), (self.position,))

    def camera(self, name, *_, **__):
        assert name == "wrist"
        if self.camera_failures:
            raise self.camera_failures.pop()
        return Image(b"", self.time, time.monotonic())

    def scene(self, _):
        return ()

    def hold(self, _):
        return Answer("accepted")

    def send(self, command):
        goal, answer = command.joints["joint"], Future()
        self.steps.append(goal - self.position)
        self.position, self.source = goal, "target_joints"
        answer.set_result(Answer("accepted"))
        return answer


def run(client, event):
    """A policy asks for 1 rad thirty times, and `event` happens while it thinks of the 15th."""
    counts = iter(range(1, 100))

    def act(_):
        if (count := next(counts)) == 15:
            event()
        return [1.0] if count <= 30 else None

    return Runner(client, SimpleNamespace(act=act, cameras="wrist"), rate=1e6, max_age=600).run()


def test_a_policy_begun_in_simulation_does_not_go_on_with_a_real_arm():
    client = ScriptedClient()
    with pytest.raises(Refused, match="another robot, a real one"):
        run(client, lambda: vars(client).update(simulated=False))
    assert len(client.steps) == 14


def test_a_stop_that_the_policy_has_missed_ends_it():
    client = ScriptedClient()
    with pytest.raises(Refused, match="stopped or restarted meanwhile"):
        run(client, lambda: vars(client).update(enabled_at="2.0"))
    assert len(client.steps) == 14


@pytest.mark.parametrize("trace", [{"resets": 1}, {"source": "hold"}], ids=["reset", "take-over"])
def test_an_arm_that_was_moved_while_the_policy_thought_is_eased_back(trace):
    client = ScriptedClient()
    assert run(client, lambda: vars(client).update(trace, position=0.0)).finished
    assert max(client.steps) <= 0.2 and client.position == 1


def test_a_link_lost_while_an_image_is_fetched_is_waited_out():
    client = ScriptedClient()
    rollout = run(client, lambda: client.camera_failures.append(Unanswered("the link broke")))
    assert rollout.finished and rollout.stale_holds == 1


def test_an_ease_stays_at_its_start_if_the_clock_steps_back():
    assert Ease({"joint": 0.0}, {"joint": 1.0})({"joint": 1.0}, -60.0) == {"joint": 0.0}
