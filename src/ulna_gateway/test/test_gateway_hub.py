"""The ROS-free half of the gateway on real sockets, with frames fed one by one."""

import asyncio
import json
import socket
import time
import tracemalloc
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from ulna_client import cli
from ulna_client.records import Answer
from ulna_gateway import command_queue, outbox
from ulna_gateway import feed as feed_module
from ulna_gateway import hub as hub_module
from ulna_gateway.access import Access
from ulna_gateway.feed import Feed
from ulna_gateway.frames import PATIENCE, Joiner
from ulna_gateway.hub import Hub

STATUS = {"modes": "position", "simulated": "true", "command_interface": "position", "fault": ""}


class Bench(AsyncExitStack):
    """A hub, its one live feed, and a commander whose answers take as long as `delays` says."""

    def __init__(self, source_rate):
        super().__init__()
        self.feed, self.log, self.delays, self.unread = Feed(0, ""), [], {}, {}
        self.hub = Hub([self.feed, Feed(1, "other")], [self, self])
        self.feed.urdf, self.feed.matched = "<robot/>", True
        self.feed.set_summary({"tcp": None}, 0)
        self.feed.set_status("", STATUS | {"state_rate": str(source_rate)}, time.monotonic())
        self.frame()

    def catch_up(self):
        if self.unread:
            self.feed.set_status("", self.feed.values | self.unread, time.monotonic())

    async def carry_out(self, command):
        self.log.append(f"start {command.id}")
        await asyncio.sleep(self.delays.get(command.op, 0))
        self.log.append(f"end {command.id}")
        return Answer("accepted")

    def frame(self):
        now = time.monotonic()
        self.feed.joiner.add("joint_states", 1, {"q": [0.123456789012345] * 40}, now)
        self.feed.update(now)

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


@pytest.fixture(autouse=True)
def _a_slow_machine_is_not_a_silent_robot(monkeypatch):
    monkeypatch.setattr(feed_module, "STATE_SILENCE", 100.0)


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
        bench.unread = {"state": "stopped"}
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
                    assert (await take(client, "state"))["sequence"] == bench.feed.sequence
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
        bench.carry_out, bench.feed.matched = carry_out, False  # it has too little to describe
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
        await bystander.send('{"op":"home"}')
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
    joiner = Joiner()
    joiner.required = ("joint_states", "tcp_pose")
    for topic, stamp in (("joint_states", 1), ("joint_states", 2), ("tcp_pose", 2)):
        joiner.add(topic, stamp, {"from": stamp}, 0.0)
    assert list(joiner.finished(0.0)) == []
    (frame,) = joiner.finished(PATIENCE)
    assert list(frame.parts.values()) == [{"from": 2}, {"from": 2}]


def test_a_part_that_stops_holds_up_one_frame():
    joiner = Joiner()
    joiner.add("joint_states", 1, {}, 0.0)
    joiner.add("joint_commands", 1, {}, 0.0)
    joiner.add("joint_states", 1, {}, 0.0)
    assert len(list(joiner.finished(0.0))) == 1
    assert len(list(joiner.finished(1.0))) == 1
    joiner.add("joint_states", 1, {}, 1.0)
    assert len(list(joiner.finished(1.0))) == 1
