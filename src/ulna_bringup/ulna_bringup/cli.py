"""The `ulna` command. A verb's code is imported only when it runs, so that each starts quickly."""

import importlib
import os
import sys
from collections.abc import Sequence
from typing import NamedTuple


class Verb(NamedTuple):
    """`function` is `module:name`. It takes the verb's arguments and returns an exit code."""

    function: str
    summary: str


VERBS = {
    "sim": Verb("ulna_bringup.launcher:sim", "start a simulated robot"),
    "hardware": Verb("ulna_bringup.launcher:hardware", "start a real or emulated robot"),
    "status": Verb("ulna_client.cli:status", "show the robot's state"),
    "mode": Verb("ulna_client.cli:mode", "set the control mode"),
    "target": Verb("ulna_client.cli:target", "send the TCP to X Y Z"),
    "joints": Verb("ulna_client.cli:joints", "send joints to NAME=RAD"),
    "home": Verb("ulna_client.cli:home", "go to the home pose"),
    "hold": Verb("ulna_client.cli:hold", "stay here until the next target"),
    "stop": Verb("ulna_client.cli:stop", "stay here until `enable`"),
    "enable": Verb("ulna_client.cli:enable", "power the robot, or end a stop or fault"),
    "disable": Verb("ulna_client.cli:disable", "park the robot and release it"),
    "reset": Verb("ulna_client.cli:reset", "reset the simulation"),
    "leader": Verb(
        "ulna_client.cli:leader", "have a leader arm release the robot, or engage again"
    ),
    "tui": Verb("ulna_client.cli:tui", "watch and jog in the terminal"),
    "view": Verb("ulna_viz.cli:view", "watch and drag in the browser"),
    "doctor": Verb("ulna_hardware.cli:doctor", "find what keeps a real robot from starting"),
    "calibrate": Verb("ulna_hardware.cli:calibrate", "calibrate a real robot"),
    "calibration": Verb("ulna_hardware.cli:calibration", "judge or convert a calibration file"),
    "check": Verb("ulna_bringup.transfer:check", "run the staged sim-to-real checks"),
    "sysid": Verb("ulna_bringup.transfer:sysid", "measure delay and slew"),
    "emulate": Verb("ulna_hardware.cli:emulate", "serve emulated hardware on a pty"),
    "record": Verb("ulna_bringup.record_verb:record", "record a bag"),
    "replay": Verb("ulna_data.cli:replay", "play a bag's commands"),
    "plot": Verb("ulna_data.cli:plot", "plot a bag and measure its steps"),
    "compare": Verb("ulna_data.cli:compare", "compare two bags"),
    "export": Verb("ulna_data.cli:export", "write a LeRobot dataset"),
    "policy": Verb("ulna_client.cli:policy", "run a policy"),
    "ouro": Verb("ulna_ouro.cli:ouro", "simulate, train and run the Ouro robot"),
}


def usage() -> str:
    verbs = "\n".join(f"  {name:<13}{verb.summary}" for name, verb in VERBS.items())
    return f"usage: ulna VERB [arguments]\n\n{verbs}\n\n`ulna VERB --help` tells more."


def main(argv: Sequence[str] | None = None) -> int:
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
    if name not in VERBS:
        from ulna_core.errors import UlnaError, unknown

        raise UlnaError(unknown("verb", name, VERBS))
    module, function = VERBS[name].function.split(":")
    return int(getattr(importlib.import_module(module), function)(arguments))
