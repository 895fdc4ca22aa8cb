"""`ulna sim` and `ulna hardware`."""

import os

from ulna_bringup import children, environment
from ulna_bringup.description import FLAG, Kind
from ulna_bringup.plan import Plan, arguments, make_plan
from ulna_core import ConfigError

MAX_DOMAIN = 232


def sim(argv: list[str]) -> int:
    """Run `ulna sim`, and return the exit status."""
    return _launch("sim", argv)


def hardware(argv: list[str]) -> int:
    """Run `ulna hardware`, and return the exit status."""
    return _launch("hardware", argv)


def _launch(kind: Kind, argv: list[str]) -> int:
    if "--help" in argv or "-h" in argv:
        print(_usage(kind))
        return 0
    return start(make_plan(kind, dict(map(_split, argv))))


def start(plan: Plan) -> int:
    """Run a plan until it is interrupted: as ROS nodes, or as one process."""
    has_ros = plan.ros != "false" and not plan.shares_a_world and environment.has_rclpy()
    if plan.ros == "true" and not has_ros:
        raise ConfigError("this Python has no ROS 2: source one, or run pip install '.[ros]'")
    if not has_ros:
        from ulna_bringup.local import real_time

        why = "ros:=false" if plan.ros == "false" else "rclpy does not import"
        why = "its robots share a world" if plan.shares_a_world else why
        print(f"ulna: running as one process, without ROS ({why})", flush=True)
        real_time.run(plan)
        return 0
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    if not domain.isdecimal() or int(domain) > MAX_DOMAIN:
        raise ConfigError(f"ROS_DOMAIN_ID must be from 0 to {MAX_DOMAIN}, not {domain!r}")
    print(f"ulna: running as ROS 2 nodes, in domain {domain}", flush=True)
    children.run(plan)
    return 0


def _split(word: str) -> tuple[str, str]:
    name, separator, value = word.partition(":=")
    if not separator:
        raise ConfigError(f"{word!r} is not a launch argument; write name:=value")
    return name, value


def _usage(kind: Kind) -> str:
    lines = [
        f"usage: ulna {kind} [name:=value ...]",
        f"\nThe same as `ros2 launch ulna_bringup {kind}.launch.py`.\n",
    ]
    for argument in arguments(kind).values():
        lines.append(f"  {f'{argument.name}:={argument.default}':<28}{argument.description}")
        if len(argument.choices) > 1 and argument.choices != FLAG:
            lines.append(f"  {'':<28}one of: {', '.join(argument.choices)}")
    return "\n".join(lines)
