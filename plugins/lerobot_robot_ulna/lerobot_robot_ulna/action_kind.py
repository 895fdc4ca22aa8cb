"""The kind of action that the running LeRobot command will send."""

from pathlib import Path

from lerobot.configs import parser

from ulna_learn.conventions import checkpoint_folder, read_conventions


def action_kind(given: str | None) -> str:
    """Return `given`, or that of a local `--policy.path`, or else LeRobot's own, `servo_goal`."""
    path = parser.get_path_arg("policy")
    if given or not (path and Path(path).is_dir()):
        return given or "servo_goal"
    return read_conventions(checkpoint_folder(Path(path))).action
