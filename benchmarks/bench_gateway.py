"""The gateway on loopback: latency, CPU per client, lagging clients, and coming back."""

import asyncio
import signal
import statistics
import time
from collections import Counter

import psutil
from websockets.asyncio.client import connect

from patient_client import answered
from processes import TIMEOUT, ULNA, free_port, wait_for
from ros_domain import Domain
from ulna_client import Robot

WINDOW, LAG_WINDOW = 2.5, 8.0


def latency(domain, url, robot):
    def timed(call):
        started = time.perf_counter()
        call()
        return time.perf_counter() - started

    def median_ms(call):
        times = []
        while len(times) < 200 and sum(times) < 2:
            times.append(timed(call))
        return statistics.median(times) * 1e3

    print(f"ping, median: {median_ms(robot.ping):.2f} ms (target: under 1)")
    target = median_ms(lambda: answered(lambda: robot.move_tcp((0.25, 0.0, 0.15))))
    print(f"answered target, back to back, median: {target:.2f} ms (target: under 10)")
    print(f"answered service, median: {median_ms(robot.hold):.2f} ms (target: under 10)")
    one_shot = timed(lambda: domain.start(*ULNA, "status", "--url", url).wait())
    print(f"`ulna status`, start to exit: {one_shot:.2f} s (target: under 1)")


async def watch(url, gateway, seconds, healthy, lagging=False):
    """Returns each healthy client's states a second, the gateway's CPU %, and its growth in kB."""
    counts = Counter()

    async def read(number, socket, pause):
        async for text in socket:
            counts[number] += text.startswith('{"type":"state"')
            if pause:
                await asyncio.sleep(pause)

    sockets = [await connect(f"{url}/?rate=120", proxy=None) for _ in range(healthy + 2 * lagging)]
    tasks = [asyncio.create_task(read(n, sockets[n], 0)) for n in range(healthy)]
    if lagging:
        sockets[-1].transport.pause_reading()
        tasks.append(asyncio.create_task(read(-1, sockets[-2], 0.2)))
    await asyncio.sleep(0.3)
    counts.clear()
    gateway.cpu_percent()
    started, memory = time.monotonic(), gateway.memory_info().rss
    await asyncio.sleep(seconds)
    rates = [counts[n] / (time.monotonic() - started) for n in range(healthy)]
    figures = rates, gateway.cpu_percent(), (gateway.memory_info().rss - memory) / 1024
    for task in tasks:
        task.cancel()
    for socket in sockets:
        socket.transport.abort()
    return figures


def load(url, gateway):
    cpu = {}
    for clients in (0, 1, 10, 50):
        rates, cpu[clients], _ = asyncio.run(watch(url, gateway, WINDOW, clients))
        line = f"gateway CPU with {clients} clients at 120 Hz: {cpu[clients]:.1f}% of a core"
        if clients:
            each = (cpu[clients] - cpu[0]) / clients
            line += f", {each:.2f}% a client; the slowest got {min(rates):.1f} Hz"
        print(line)
    rates, _, growth = asyncio.run(watch(url, gateway, LAG_WINDOW, 8, lagging=True))
    worst = max(abs(rate / 120 - 1) for rate in rates) * 100
    print(f"ten clients, one frozen and one slow: the others are {worst:.2f}% off (target: 2)")
    print(f"  and the gateway grew by {growth:.0f} kB in {LAG_WINDOW:g} s (target: flat)")


def restart(name, process, start, robots):
    process.stop(signal.SIGKILL)
    wait_for(lambda: all(robot.latest() is None for robot in robots), "the disconnection")
    started = time.monotonic()
    start()
    wait_for(lambda: all(robot.connection().streaming for robot in robots), "the new stream")
    print(f"streaming after the {name}'s restart: {time.monotonic() - started:.2f} s (target: 3)")


def main():
    port = free_port()
    url = f"ws://127.0.0.1:{port}"
    with Domain() as domain:

        def start_manager():
            node = "ulna_control.controller_manager_node"
            return domain.start_node(node, enable=True, meshes=False)

        def start_gateway():
            return domain.start_node("ulna_gateway.gateway_node", port=port)

        manager, gateway = start_manager(), start_gateway()
        with Robot(url, timeout=TIMEOUT, wait=TIMEOUT) as robot:
            robot.state()
            latency(domain, url, robot)
        load(url, psutil.Process(gateway.popen.pid))
        robots = [domain.enter_context(Robot(url, rate, timeout=TIMEOUT)) for rate in (30, 60, 120)]
        restart("manager", manager, start_manager, robots)
        restart("gateway", gateway, start_gateway, robots)


if __name__ == "__main__":
    main()
