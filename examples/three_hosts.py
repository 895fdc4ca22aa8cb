"""One script on each host: `python examples/three_hosts.py simulate`, `emulate` or `connect`."""

import argparse
from collections.abc import Callable

import ulna

CORNERS = ((0.25, 0.05, 0.15), (0.25, -0.05, 0.15), (0.25, -0.05, 0.1), (0.25, 0.05, 0.1))
HOSTS: dict[str, Callable[[], ulna.Robot]] = {
    "simulate": lambda: ulna.simulate("so101"),
    "emulate": lambda: ulna.open_hardware("feetech", emulate=True),
    "connect": lambda: ulna.connect(),  # to `ulna sim` or `ulna hardware`
}


def trace_a_rectangle(robot: ulna.Robot) -> None:
    """Take the TCP to each corner, and print how near it came."""
    robot.enable()
    robot.set_mode("task_pd_compensated")
    for corner in CORNERS:
        robot.move_tcp(corner)
        if not robot.wait_for_tcp(corner, timeout=30):
            raise SystemExit(f"did not reach {corner}")
        robot.sleep(0.3)
        print(f"{corner}: {1e3 * (robot.state().tcp_error or 0):.1f} mm off")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("host", choices=HOSTS, nargs="?", default="simulate")
    with HOSTS[parser.parse_args().host]() as opened:
        trace_a_rectangle(opened)
