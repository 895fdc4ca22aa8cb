"""From what a command's handler returns or raises to the command's `Answer`, and back."""

from collections.abc import Callable

from ulna_client import Answer, Command
from ulna_core.component import Level
from ulna_core.errors import CommandOverridden, CommandRefused, UlnaError, one_line

TARGETS = {
    "joints": "target_joints",
    "tcp": "target_point",
    "line": "target_line",
    "arc": "target_arc",
    "poses": "target_joint_poses",
    "trajectory": "joint_trajectory_controller/joint_trajectory",
    "positions": "forward_position_controller/commands",
    "efforts": "forward_effort_controller/commands",
    "override": "override_joints",
    "push": "sim/wrench",
}
"""The ops that are topics. Their handlers return how they clamped; the others, what they did."""
SIMULATION_OPS = ("reset", "step", "pause", "push")
_LEVELS: dict[str, Level] = {"accepted": "ok", "refused": "error"}
_STARTED_BY = {"episode": "record:=FOLDER", "leader": "leader_port:=PORT"}


def answer(command: Command, handler: Callable[[Command], str | None]) -> Answer:
    """Call `handler`, and return its outcome. An `UlnaError` becomes a refusal."""
    try:
        reason = handler(command) or ""
    except UlnaError as error:
        overridden = isinstance(error, CommandOverridden)
        return Answer("overridden" if overridden else "refused", one_line(error))
    return Answer("clamped" if reason and command.op in TARGETS else "accepted", reason)


def topic_of(command: Command) -> str:
    """Return the name by which status and recordings know a command: its topic, or else its op."""
    is_pose = command.op == "tcp" and command.orientation is not None
    return "target_pose" if is_pose else TARGETS.get(command.op, command.op)


def result_values(topic: str, stamp: int, outcome: Answer) -> tuple[Level, dict[str, str]]:
    """Return the level and text of a `command_results` message, for a command's stamp in ns."""
    when = "{}.{:09d}".format(*divmod(stamp, 10**9))
    values = {"topic": topic, "stamp": when, "result": outcome.result, "reason": outcome.reason}
    return _LEVELS.get(outcome.result, "warn"), values


def require(outcome: Answer) -> str:
    """Return the reason of a command that was carried out, and else raise `CommandRefused`."""
    if not outcome.carried_out:
        raise CommandRefused(outcome.reason)
    return outcome.reason


def not_simulated(op: str) -> str:
    """Return why a real robot refuses one of `SIMULATION_OPS`."""
    return f"{op} is for simulations, and this robot is real"


def not_served(op: str) -> str:
    """Return why nothing takes this op, with the launch argument that would start it."""
    argument = _STARTED_BY.get(op.rpartition("_")[2])
    return f"nothing serves {op}{f'; launch with {argument}' if argument else ''}"
