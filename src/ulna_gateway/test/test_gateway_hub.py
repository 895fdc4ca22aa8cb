"""The ROS-free half of the gateway on real sockets, with frames fed one by one."""

import asyncio
import json
import socket
import time
import tracemalloc
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from types import SimpleNamespace

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from ulna_client import Description, Lifecycle, State, Status, cli
from ulna_client.port import RobotPort, RobotView
from ulna_client.records import Answer
from ulna_core import load_robot
from ulna_core.samples import PATIENCE, SampleJoiner
from ulna_gateway import command_queue, outbox
from ulna_gateway import hub as hub_module
from ulna_gateway.access import Access
from ulna_gateway.hub import Hub
from ulna_gateway.stream import RobotStream

STATUS = Status(modes=("position",), simulated=True, command_interface="position")


class Bench(AsyncExitStack, RobotPort):
    """A hub, and its one live port, whose answers take as long as `delays` says."""

    namespace = ""

    def __init__(self, source_rate):
        super().__init__()
        self.log, self.delays, self.unread, self._states = [], {}, None, []
        status = replace(STATUS, state_rate=source_rate)
        described = Description.of(load_robot("so101").summary(), "<robot/>", status, "")
        self.view = RobotView(described, status)
        self.stream = RobotStream(0, self)
        other = SimpleNamespace(namespace="other", view=RobotView(), poll=lambda **_: [])
        other.send = self.send
        self.hub = Hub([self.stream, RobotStream(1, other)])
        self.frame()

    def poll(self, *, everything=False):
        if everything and self.unread:
            self.view.status = self.unread
        states, self._states = self._states, []
        return states

    def send(self, command):
        def finish():
            self.log.append(f"end {command.id}")
            answer.set_result(Answer("accepted"))

        answer = Future()
        self.log.append(f"start {command.id}")
        asyncio.get_running_loop().call_later(self.delays.get(command.op, 0), finish)
        return answer

    def override(self, *_, **__):
        raise AssertionError("no client can take over")

    def frame(self):
        self._states.append(State(0.0, time.monotonic(), 0, STATUS, (0.123456789012345,) * 40))
        self.stream.update()

    async def client(self, rate=120, **options):
        stream = socket.socket()
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16384)
        stream.connect(("127.0.0.1", self.port))
        url = f"ws://127.0.0.1:{self.port}/?rate={rate}"
        client = await connect(url, sock=stream, **options)
        self.callback(client.transport.abort)
        client.descriptor = json.loads(await client.recv())
        return client


@asynccontextmanager
async def serving(source_rate=120):
    bench = Bench(source_rate)
    async with await bench.hub.listen(Access(), 0) as server, bench:
        bench.port = server.sockets[0].getsockname()[1]
        yield bench


async def take(client, kind):
    while (message := json.loads(await client.recv()))["type"] != kind:
        pass
    return message


def run(test):
    return lambda monkeypatch: asyncio.run(test(monkeypatch))


@pytest.mark.parametrize(
    ("source", "asked", "real"), [(120, 30, 30), (100, 60, 50), (100, 30, 100 / 3), (50, 120, 50)]
)
def test_the_rate_is_the_nearest_whole_decimation(source, asked, real):
    async def test():
        async with serving(source) as bench:
            client = await bench.client(asked)
            assert client.descriptor["version"] == 1
            assert client.descriptor["robots"][0]["rate"] == real
            for _ in range(12):
                bench.frame()
            first, second = [(await take(client, "state"))["sequence"] for _ in range(2)]
            assert source / (second - first) == real

    asyncio.run(test())


@run
async def test_a_new_client_is_greeted_with_the_status_that_was_last_published(_):
    async with serving() as bench:
        bench.unread = replace(STATUS, lifecycle=Lifecycle.STOPPED)
        assert (await take(await bench.client(), "status"))["values"].get("state") == "stopped"


@run
async def test_a_frozen_and_a_slow_client_cost_the_others_no_frame_and_no_memory(_):
    async with serving() as bench:
        frozen, slow, *others = [await bench.client() for _ in range(10)]
        frozen.transport.pause_reading()

        async def stream(frames):
            for count in range(frames):
                bench.frame()
                for client in others:
                    assert (await take(client, "state"))["sequence"] == bench.stream.sequence
                if count % 20 == 0:
                    await take(slow, "state")

        await stream(400)
        tracemalloc.start()
        await stream(400)  # which are 300 kB for each client
        ours = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(False, __file__)])
        tracemalloc.stop()
        backlogs = [s.outbox._transport.get_write_buffer_size() for s in bench.hub.sessions]
        assert 0 < max(backlogs) < 2000
        assert sum(trace.size for trace in ours.traces) < 150_000

        frozen.transport.resume_reading()
        old = 0
        while (await take(frozen, "state"))["sequence"] < 800:
            bench.frame()
            old += 1
        assert old < 100


@run
async def test_a_client_that_stays_frozen_is_dropped(monkeypatch):
    monkeypatch.setattr(outbox, "MAX_STALL", 0.05)
    async with serving() as bench:
        (await bench.client()).transport.pause_reading()
        async with asyncio.timeout(30):
            while bench.hub.sessions:
                bench.frame()
                await asyncio.sleep(0)


@run
async def test_commands_keep_their_order_across_topics_and_services(_):
    async with serving() as bench:
        bench.delays = {"mode": 0.05, "joints": 0.02}
        client = await bench.client()
        move = {"op": "joints", "joints": {"a": 1}}
        for number, command in enumerate([{"op": "mode", "name": "x"}, move, move, {"op": "hold"}]):
            await client.send(json.dumps({"id": number, **command}))
        assert [(await take(client, "answer"))["id"] for _ in range(4)] == [0, 1, 2, 3]
        assert bench.log[:3] == ["start 0", "end 0", "start 1"]
        assert bench.log[-3:] == ["end 2", "start 3", "end 3"]


@run
async def test_stop_overtakes_what_waits_behind_a_slow_command(_):
    async with serving() as bench, asyncio.timeout(30):
        bench.delays = {"keep_episode": 1000}
        client = await bench.client()
        for number, op in enumerate(["keep_episode", "home", "enable", "stop"]):
            await client.send(json.dumps({"id": number, "op": op}))
        answers = [await take(client, "answer") for _ in range(3)]
        assert [answer["result"] for answer in answers] == ["refused", "refused", "accepted"]
        assert "stop has overtaken" in answers[0]["reason"]
        assert bench.log == ["start 0", "start 3", "end 3"]


@run
async def test_a_robot_that_does_not_answer_holds_up_no_other_and_fills_no_memory(monkeypatch):
    monkeypatch.setattr(command_queue, "MAX_WAITING", 1)
    async with serving() as bench, asyncio.timeout(30):
        bench.delays = {"home": 1000}
        client = await bench.client()
        for op, robot in (("home", 0), ("home", 0), ("hold", 0), ("hold", 1)):
            await client.send(json.dumps({"op": op, "robot": robot}))
        assert "waiting before it" in (await take(client, "answer"))["reason"]
        assert (await take(client, "answer"))["result"] == "accepted"


@run
async def test_ulna_stop_does_not_wait_for_one_robot_to_stop_the_next(_):
    arrived, both = [], asyncio.Event()

    async def carry_out(command):
        arrived.append(command.robot)
        if len(arrived) == 2:
            both.set()
        await asyncio.wait_for(both.wait(), 20)
        return Answer("accepted")

    async with serving() as bench:
        for stream in bench.hub._streams:
            stream.carry_out = carry_out
        assert await asyncio.to_thread(cli.stop, ["--url", f"ws://127.0.0.1:{bench.port}"]) == 0


@run
async def test_a_command_that_was_held_up_is_refused_unless_it_is_stop(_):
    async with serving() as bench:
        client = await bench.client()
        for op, result in (("home", "refused"), ("stop", "accepted")):
            await client.send(json.dumps({"op": op, "expires": client.descriptor["clock"]}))
            assert (await take(client, "answer"))["result"] == result
        assert len(bench.log) == 2


@run
async def test_a_flood_is_refused_and_then_cut_off(_):
    async with serving() as bench:
        flooder, bystander = await bench.client(max_queue=None), await bench.client()
        with suppress(ConnectionClosed):
            for _ in range(1000):
                await flooder.send('{"op":"home"}' + " " * 200_000)
        reasons = set()
        with pytest.raises(ConnectionClosed, match="more than 500 commands a second"):
            while True:
                reasons.add((await take(flooder, "answer"))["reason"])
        assert "more than 500 commands a second; slow down" in reasons
        await bystander.send('{"op":"ping"}')
        assert (await take(bystander, "answer"))["result"] == "accepted"


@run
async def test_a_bad_rate_and_one_client_too_many_are_told_why(monkeypatch):
    monkeypatch.setattr(hub_module, "MAX_CLIENTS", 1)
    async with serving() as bench:
        await bench.client()
        for rate, reason in ((45, b"30, 60 or 120"), (60, b"limit of 1 clients")):
            with pytest.raises(InvalidStatus) as caught:
                await bench.client(rate)
            assert reason in caught.value.response.body


def test_a_frame_never_mixes_two_samples():
    joiner = SampleJoiner()
    joiner.required = ("joint_states", "tcp_pose")
    for topic, stamp in (("joint_states", 1), ("joint_states", 2), ("tcp_pose", 2)):
        joiner.add(topic, stamp, {"from": stamp}, 0.0)
    assert list(joiner.finished(0.0)) == []
    (frame,) = joiner.finished(PATIENCE)
    assert list(frame.parts.values()) == [{"from": 2}, {"from": 2}]


def test_a_part_that_stops_holds_up_one_frame():
    joiner = SampleJoiner()
    joiner.add("joint_states", 1, {}, 0.0)
    joiner.add("joint_commands", 1, {}, 0.0)
    joiner.add("joint_states", 1, {}, 0.0)
    assert len(list(joiner.finished(0.0))) == 1
    assert len(list(joiner.finished(1.0))) == 1
    joiner.add("joint_states", 1, {}, 1.0)
    assert len(list(joiner.finished(1.0))) == 1
