"""What the running LeRobot command will send, which it does not tell a robot or an environment."""

from pathlib import Path

from lerobot.configs import parser

from ulna_learn.conventions import Conventions, checkpoint_folder, read_conventions


def action_kind() -> str:
    """Return that of a local `--policy.path` or of the headset, or else LeRobot's own."""
    if checkpoint := _checkpoint():
        return checkpoint.action
    return "reference" if parser.get_type_arg("teleop") == "ulna" else "servo_goal"


def fps() -> int:
    """Return the rate that the command names, or else that of a local `--policy.path`, or 30."""
    if named := parser.parse_arg("dataset.fps") or parser.parse_arg("fps"):
        return round(float(named))
    return round(checkpoint.fps) if (checkpoint := _checkpoint()) else 30


def _checkpoint() -> Conventions | None:
    path = parser.get_path_arg("policy")
    return read_conventions(checkpoint_folder(Path(path))) if path and Path(path).is_dir() else None
