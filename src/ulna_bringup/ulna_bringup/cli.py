"""The `ulna` command. A subcommand is imported only when it runs, so that each starts quickly."""

import importlib
import os
import sys
from collections.abc import Sequence
from typing import NamedTuple


class Subcommand(NamedTuple):
    """`function` is `module:name`. It takes the subcommand's arguments and returns an exit code."""

    function: str
    summary: str


SUBCOMMANDS = {
    "sim": Subcommand("ulna_bringup.launcher:sim", "start a simulated robot"),
    "hardware": Subcommand("ulna_bringup.launcher:hardware", "start a real or emulated robot"),
    "status": Subcommand("ulna_client.cli:status", "show the robot's state"),
    "mode": Subcommand("ulna_client.cli:mode", "set the control mode"),
    "target": Subcommand("ulna_client.cli:target", "send the TCP to X Y Z"),
    "joints": Subcommand("ulna_client.cli:joints", "send joints to NAME=RAD"),
    "line": Subcommand("ulna_client.cli:line", "move the TCP in a straight line to X Y Z"),
    "arc": Subcommand("ulna_client.cli:arc", "move the TCP along an arc through a point"),
    "pose": Subcommand("ulna_client.cli:pose", "save, list, play or delete taught poses"),
    "home": Subcommand("ulna_client.cli:home", "go to the home pose"),
    "hold": Subcommand("ulna_client.cli:hold", "stay here until the next target"),
    "stop": Subcommand("ulna_client.cli:stop", "stay here until `enable`"),
    "enable": Subcommand("ulna_client.cli:enable", "power the robot, or end a stop or fault"),
    "disable": Subcommand("ulna_client.cli:disable", "park the robot and release it"),
    "reset": Subcommand("ulna_client.cli:reset", "reset the simulation"),
    "leader": Subcommand(
        "ulna_client.cli:leader", "have a leader arm release the robot, or engage again"
    ),
    "tui": Subcommand("ulna_client.cli:tui", "watch and jog in the terminal"),
    "view": Subcommand("ulna_viz.cli:view", "watch and drag in the browser"),
    "scan": Subcommand("ulna_hardware.setup_cli:scan", "list the ports, and the servos on each"),
    "setup": Subcommand("ulna_hardware.setup_cli:setup", "take a new kit to a calibrated arm"),
    "trim": Subcommand("ulna_hardware.setup_cli:trim", "find the joints' true zeros"),
    "doctor": Subcommand("ulna_hardware.cli:doctor", "find what keeps a real robot from starting"),
    "calibrate": Subcommand("ulna_hardware.cli:calibrate", "calibrate a real robot"),
    "calibration": Subcommand(
        "ulna_hardware.cli:calibration", "judge or convert a calibration file"
    ),
    "check": Subcommand("ulna_bringup.transfer:check", "run the staged sim-to-real checks"),
    "sysid": Subcommand("ulna_bringup.transfer:sysid", "measure the servos"),
    "emulate": Subcommand("ulna_hardware.cli:emulate", "serve emulated hardware on a pty"),
    "record": Subcommand("ulna_bringup.record_command:record", "record a bag"),
    "episodes": Subcommand("ulna_data.cli:episodes", "list, review, keep or discard episodes"),
    "show": Subcommand("ulna_bringup.show_command:show", "play a bag in the browser"),
    "replay": Subcommand("ulna_data.cli:replay", "play a bag's commands"),
    "plot": Subcommand("ulna_data.cli:plot", "plot a bag and measure its steps"),
    "compare": Subcommand("ulna_data.cli:compare", "compare two bags"),
    "export": Subcommand("ulna_data.cli:export", "write a LeRobot dataset"),
    "grade": Subcommand("ulna_labs.cli:grade", "score controllers for a lab"),
    "policy": Subcommand("ulna_learn.cli:policy", "run a policy"),
    "collect": Subcommand("ulna_learn.cli:collect", "record a policy's successes in a scene"),
    "eval": Subcommand("ulna_learn.cli:evaluate", "measure a policy's success rate"),
    "ouro": Subcommand("ulna_ouro.cli:ouro", "simulate, train and run the Ouro robot"),
}


def usage() -> str:
    """Return the help text that lists the subcommands."""
    subcommands = "\n".join(
        f"  {name:<13}{subcommand.summary}" for name, subcommand in SUBCOMMANDS.items()
    )
    return f"usage: ulna SUBCOMMAND [arguments]\n\n{subcommands}\n\nEach has its own --help."


def main(argv: Sequence[str] | None = None) -> int:
    """Run the subcommand that `argv` names, and return the exit status."""
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name in ("-h", "--help", "help"):
        print(usage())
        return 0
    try:
        return _run(name, arguments)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        from ulna_core.errors import UlnaError, one_line

        if not isinstance(error, UlnaError):
            raise
        print(f"ulna: {one_line(error)}", file=sys.stderr)
        return 1


def _run(name: str, arguments: list[str]) -> int:
    if name not in SUBCOMMANDS:
        from ulna_core.errors import UlnaError, unknown

        raise UlnaError(unknown("subcommand", name, SUBCOMMANDS))
    module, function = SUBCOMMANDS[name].function.split(":")
    return int(getattr(importlib.import_module(module), function)(arguments))
