"""The command-line arguments that the bring-up subcommands share."""

import argparse
import re
from pathlib import Path

from ulna_core import ConfigError, load_robot
from ulna_core.loading import load_class
from ulna_core.servo_model import AUTO
from ulna_hardware.backends import DEFAULT, backend_names, find_backend, usual_type
from ulna_hardware.tools.arm_tools import ArmTools
from ulna_hardware.tools.base import Tools
from ulna_hardware.tools.device import Device
from ulna_hardware.tools.ports import is_bus_adapter
from ulna_hardware.tools.prompter import Prompter


def robot_parser(subcommand: str, description: str | None) -> argparse.ArgumentParser:
    """Return a parser for a subcommand that needs only a robot file."""
    parser = argparse.ArgumentParser(prog=f"ulna {subcommand}", description=description)
    parser.add_argument("--robot", default="so101", help="a built-in robot, or a robot YAML")
    parser.set_defaults(type="", port="", calibration="", emulate=False, fault=[], yes=False)
    parser.set_defaults(servo=AUTO, imperfect=False, probes=False)
    return parser


def device_parser(
    subcommand: str, description: str | None, emulates: bool = True
) -> argparse.ArgumentParser:
    """Return a parser for a subcommand that needs a port."""
    parser = robot_parser(subcommand, description)
    parser.set_defaults(probes=True)
    add = parser.add_argument
    types = f"{', '.join(backend_names())}; by default feetech if servos answer, else {DEFAULT}"
    add("--type", "--hardware-type", default="", help=types)
    add("--port", "--usb-port", default="", help="the serial device; by default it is looked for")
    add("--calibration", default="", metavar="FILE", help="by default it is looked for")
    add("--servo", default=AUTO, help="the servos' model; by default they are recognised")
    if emulates:
        add("--imperfect", action="store_true", help="give the emulator backlash and noise")
        add("--emulate", action="store_true", help="use an emulator in place of the port")
        add("--fault", action="append", default=[], help="for the emulator, such as 'voltage 4'")
        add("--json", action="store_true", help="report as JSON")
    return parser


def parse(parser: argparse.ArgumentParser, argv: list[str]) -> argparse.Namespace:
    """Launch arguments are taken too, so that they can be pasted: `usb_port:=X`."""
    words = []
    for word in argv:
        if word in ("emulate:=true", "imperfect:=true"):
            words.append(f"--{word.removesuffix(':=true')}")
        elif word not in ("emulate:=false", "imperfect:=false"):
            words.append(re.sub(r"^(\w+):=", lambda m: f"--{m[1].replace('_', '-')}=", word))
    return parser.parse_intermixed_args(words)


def device_from(args: argparse.Namespace) -> Device:
    """Return the device that the arguments name, asking the port for its kind if need be."""
    robot = load_robot(args.robot)
    port = args.port and str(Path(args.port).expanduser())
    probes = args.probes and not (args.type or args.emulate or "type" in robot.settings.hardware)
    args.type = "feetech" if probes and is_bus_adapter(port) else args.type or usual_type(robot)
    return Device(
        find_backend(args.type), robot, port, args.calibration, args.servo, args.imperfect
    )


def tools_from(args: argparse.Namespace) -> Tools:
    """Return the back end's tools, on an emulator if that is asked for."""
    if args.fault and not args.emulate:
        raise ConfigError("--fault needs --emulate")
    device = device_from(args)
    if not device.backend.tools:
        raise ConfigError(
            f"the back end {args.type} has no bring-up tools: a `Backend` entry point names them"
        )
    if args.imperfect and not args.emulate:
        raise ConfigError("--imperfect needs --emulate")
    if args.emulate:
        device = device.emulated(args.fault)
    tools: Tools = load_class(device.backend.tools, Tools)(
        device, Prompter(args.yes or args.emulate)
    )
    return tools


def arm_tools_from(args: argparse.Namespace) -> ArmTools:
    """As `tools_from`, for what only an arm of bus servos can do."""
    tools = tools_from(args)
    if not isinstance(tools, ArmTools):
        raise ConfigError(f"this needs an arm of bus servos, which {args.type} is not")
    return tools
