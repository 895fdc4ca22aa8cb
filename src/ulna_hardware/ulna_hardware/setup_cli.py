"""The subcommands that take a kit to a true arm: `scan`, `setup` and `trim`."""

import argparse
import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ulna_core import ConfigError, HardwareError, UlnaError, load_robot
from ulna_core.files import write_atomically
from ulna_hardware import port as usb
from ulna_hardware.calibration.record import FOLLOWER, ROLES
from ulna_hardware.calibration.sheet import sheet_svg
from ulna_hardware.feetech import scan as bus
from ulna_hardware.feetech.arm import FeetechArm
from ulna_hardware.feetech.packets import BAUD
from ulna_hardware.tools.arguments import arm_tools_from, device_parser, parse, robot_parser
from ulna_hardware.tools.picture import side_view
from ulna_hardware.tools.ports import find_port
from ulna_hardware.tools.prompter import Prompter
from ulna_hardware.tools.setup import ArmSetup

VERSION = 1


def scan(argv: list[str]) -> int:
    """List the USB serial ports, and the servos on each at every baud rate. Nothing is written."""
    parser = argparse.ArgumentParser(prog="ulna scan", description=scan.__doc__)
    parser.add_argument("--port", "--usb-port", help="look at this device alone")
    parser.add_argument("--json", action="store_true", help="report as JSON")
    args, reports = parse(parser, argv), []
    known = {port.path: f"{port.vendor:04x}:{port.product:04x}" for port in usb.usb_ports()}
    for path in [str(Path(args.port).expanduser())] if args.port else known:
        Prompter().say(f"scanning {path}")
        reports.append({"port": path, "usb": known.get(path), **_scanned(path)})
        if not args.json:
            print(_in_words(reports[-1]), flush=True)
    if args.json:
        print(json.dumps({"version": VERSION, "ports": reports}))
    if not any(report["servos"] for report in reports):
        errors = (report["error"] for report in reports if report["error"])
        silence = "no servo answers: check the power supply, and that Waveshare's jumpers are on B"
        raise UlnaError(next(errors, silence) if reports else "this host has no USB serial port")
    return 0


def setup(argv: list[str]) -> int:
    """Take a new kit to a calibrated arm: IDs, settings and calibration. Run it again to resume."""
    parser = robot_parser("setup", setup.__doc__)
    add = parser.add_argument
    add("--port", "--usb-port", default="", help="the bus adapter; by default it is looked for")
    add("--role", choices=ROLES, help="by default you are asked, once")
    add("--replace", metavar="JOINT", help="set up a new servo in this joint alone")
    add("--name", default="", help="the ID under which LeRobot finds the arm; by default its role")
    add("--json", action="store_true", help="report as JSON")
    args, prompter = parse(parser, argv), Prompter()
    if Path(args.name).name != args.name:
        raise ConfigError(f"--name becomes a file's name, so it cannot be {args.name!r}")
    robot = load_robot(args.robot)
    port = str(Path(args.port).expanduser()) if args.port else find_port(prompter)
    arm = FeetechArm(robot, port)
    try:
        record = ArmSetup(arm, prompter).run(args.role, args.replace, args.name)
    finally:
        arm.cleanup()
    if robot.rest is not None and robot.tcp:
        prompter.say(f"Fold the arm into its rest pose:\n\n{side_view(robot, robot.rest)}\n")
    words = (
        ["check", f"usb_port:={port}"]
        if record.role == FOLLOWER
        else ["sim", f"leader_port:={port}"]
    )
    following = shlex.join(["ulna", *words, *[f"robot:={args.robot}"] * (args.robot != "so101")])
    done = {"version": VERSION, "role": record.role, "file": record.source, "next": following}
    print(json.dumps(done) if args.json else f"saved {record.source}\nnext: {following}")
    return 0


def trim(argv: list[str]) -> int:
    """Find the joints' true zeros, from the wrist's stops and touches of a printed sheet."""
    parser = device_parser("trim", trim.__doc__, emulates=False)
    parser.add_argument(
        "--sheet", type=Path, metavar="FILE.svg", help="only write the sheet to print"
    )
    parser.add_argument("--stops", action="store_true", help="only the wrist roll; needs no sheet")
    parser.add_argument("--json", action="store_true", help="report as JSON")
    args = parse(parser, argv)
    if args.sheet:
        if args.sheet.exists() or args.sheet.suffix != ".svg":
            raise ConfigError(f"the sheet needs a free path that ends in .svg, not {args.sheet}")
        write_atomically(args.sheet, sheet_svg())
        done = {"version": VERSION, "file": str(args.sheet)}
        print(json.dumps(done) if args.json else f"saved {args.sheet}: print it at 100%")
        return 0
    found = arm_tools_from(args).trim(touches=not args.stops)
    if args.json:
        print(json.dumps({"version": VERSION, **asdict(found)}))
        return 0
    for name, degrees in found.corrections.items():
        error = found.standard_errors.get(name)
        print(
            f"{name:<16}{degrees:+6.1f}°", "from its stops" if error is None else f"± {error:.1f}°"
        )
    if found.miss_after is not None:
        print(f"the touches missed by {found.miss_before} mm RMS, and now by {found.miss_after} mm")
    print(f"saved {found.file}")
    return 0


def _scanned(path: str) -> dict[str, Any]:
    port = usb.SerialPort(path, BAUD)
    try:
        port.open()
        return {"servos": [servo._asdict() for servo in bus.scan(port)], "error": None}
    except HardwareError as error:
        return {"servos": [], "error": str(error)}
    finally:
        port.close()


def _in_words(report: dict[str, Any]) -> str:
    lines = [
        f"  ID {s['id']:<4}{s['baud']:>8} baud  model {s['model']}, up to {s['max_volts']:g} V"
        + "  (several servos share this ID, or the cable is bad)" * s["crowded"]
        for s in report["servos"]
    ]
    title = report["port"] + (f" (USB {report['usb']})" if report["usb"] else "")
    return "\n".join([title, *(lines or [f"  {report['error'] or 'no servo'}"])])
