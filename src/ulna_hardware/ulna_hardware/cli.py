"""The bring-up subcommands. Those that move a robot get a manager from their caller."""

import json
import signal
import time
from dataclasses import asdict
from itertools import islice
from pathlib import Path

import yaml

from ulna_core import ConfigError, UlnaError
from ulna_core.files import read_text, read_yaml, write_atomically
from ulna_core.paths import user_dir
from ulna_core.process import ENDINGS
from ulna_core.robot_file import built_in_robots
from ulna_core.robot_settings import VERSION as ROBOT_FILE_VERSION
from ulna_hardware.backends import backend_names
from ulna_hardware.emulation.fault_socket import inject
from ulna_hardware.emulation.pty_server import PtyServer
from ulna_hardware.tools.arguments import (
    arm_tools_from,
    device_from,
    device_parser,
    parse,
    robot_parser,
    tools_from,
)
from ulna_hardware.tools.base import Finding, MakeRig, collect
from ulna_hardware.tools.check import CONDITIONS, Check
from ulna_hardware.tools.doctor import examine

RECORD_VERSION = 1
SYSID_HEADER = "# Written by `ulna sysid`: "


def doctor(argv: list[str]) -> int:
    """Find what keeps a real robot from starting. Nothing moves, and nothing is written."""
    args = parse(device_parser("doctor", doctor.__doc__), argv)
    return _report(examine(tools_from(args)), args.json)


def calibration(argv: list[str]) -> int:
    """Judge a calibration file, or convert it between Ulna's .yaml and LeRobot's .json."""
    parser = robot_parser("calibration", calibration.__doc__)
    parser.add_argument("action", choices=("show", "convert"))
    parser.add_argument("calibration", metavar="FILE")
    parser.add_argument("output", nargs="?", type=Path, help="the file that `convert` writes")
    parser.add_argument("--json", action="store_true", help="report as JSON")
    args = parse(parser, argv)
    if (args.action == "convert") != (args.output is not None) or not args.calibration:
        parser.error("give `show FILE` or `convert FILE OUTPUT`")
    tools = tools_from(args)
    if args.action == "show":
        return _report(collect("file", tools.review()), args.json, "bad calibration: ")
    if args.output.exists():
        raise ConfigError(f"{args.output} exists; give a path that is free")
    warnings = tools.convert(args.output)
    for warning in warnings:
        tools.prompter.say(f"Warning: {warning}")
    done = {"version": RECORD_VERSION, "file": str(args.output), "warnings": warnings}
    print(json.dumps(done) if args.json else f"saved {args.output}")
    return 0


def calibrate(argv: list[str]) -> int:
    """Guide a new calibration of a real robot, and save it."""
    parser = device_parser("calibrate", calibrate.__doc__, emulates=False)
    parser.add_argument("-o", "--output", type=Path, help="by default, where it will be found")
    parser.add_argument("--from", dest="source", type=Path, help="adopt this file, with no sweep")
    parser.add_argument("--yes", action="store_true", help="do not ask before writing")
    parser.add_argument(
        "--rest", action="store_true", help="only save the pose that it lies in, to park in"
    )
    args = parse(parser, argv)
    if args.rest and (args.output or args.source):
        parser.error("--rest changes the record in use, and takes neither --output nor --from")
    if args.rest:
        print(f"saved {arm_tools_from(args).save_rest()}")
    else:
        print(f"saved {tools_from(args).calibrate(args.output, args.source)}")
    return 0


def check(argv: list[str], make_rig: MakeRig) -> int:
    """Take a robot from its files to a task in five stages, and save a comparison record."""
    parser = device_parser("check", check.__doc__)
    parser.add_argument("-o", "--output", type=Path, help="the record; by default in Ulna's folder")
    parser.add_argument(
        "--until", type=int, choices=range(1, 6), default=5, help="the last stage; 3 moves nothing"
    )
    args = parse(parser, argv)
    tools = tools_from(args)
    run, stages, robot = Check(tools, make_rig), [], tools.device.robot
    for number, stage in enumerate(islice(run.stages(), args.until), 1):
        stages.append(stage)
        if not args.json:
            print(f"{number}. {stage.name}: {'passed' if stage.passed else 'FAILED'}")
            print(f"   To pass: {stage.condition}.")
            print("".join(f"   {finding}\n" for finding in stage.findings), end="", flush=True)
    started = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    record = {
        **{"version": RECORD_VERSION, "time": started, "robot": str(robot.path)},
        **{"hardware_type": args.type, "emulated": args.emulate, "faults": args.fault},
        **{"port": args.port, "calibration": args.calibration, "passed": stages[-1].passed},
        "stages": [asdict(stage) for stage in stages],
        "not_run": list(CONDITIONS)[len(stages) :],
        "comparison": run.comparison,
    }
    path = args.output or user_dir() / "checks" / f"{robot.name}-{started}.json"
    text = json.dumps(record, indent=2)
    write_atomically(path, text + "\n")
    print(text if args.json else f"saved {path}")
    _raise_if_bad(stages[-1].findings, f"stage {len(stages)} failed: ")
    return 0


def sysid(argv: list[str], make_rig: MakeRig) -> int:
    """Measure the servos, and write a robot file that simulates and compensates them."""
    parser = device_parser("sysid", sysid.__doc__)
    parser.add_argument("-o", "--output", type=Path, help="by default in Ulna's folder")
    parser.add_argument("--yes", action="store_true", help="do not ask before moving")
    args = parse(parser, argv)
    tools = tools_from(args)
    robot, kind = tools.device.robot, "emulated" if args.emulate else "measured"
    path = (args.output or user_dir() / "robots" / f"{robot.path.stem}_{kind}.yaml").resolve()
    if path == robot.path:
        raise ConfigError(f"{path} is the robot file itself; give another --output")
    if path.exists() and not _only_from_sysid(path):
        raise ConfigError(f"{path} holds more than a result of `ulna sysid`; give another --output")
    found = tools.identify(make_rig)
    base = robot.path.stem if robot.path in built_in_robots().values() else str(robot.path)
    document = {"version": ROBOT_FILE_VERSION, "extends": base, "name": robot.name}
    text = yaml.safe_dump(document | {"servo": found.servo} | found.others, sort_keys=False)
    write_atomically(path, f"{SYSID_HEADER}{found.note}.\n{text}")
    if args.json:
        print(
            json.dumps(
                {
                    "version": RECORD_VERSION,
                    **found.servo,
                    **found.others,
                    "note": found.note,
                    "file": str(path),
                }
            )
        )
    else:
        print(yaml.safe_dump({"servo": found.servo} | found.others, sort_keys=False) + found.note)
        plant = "" if "simulator" in robot.settings.sim else "plant:=servo "
        print(f"simulate it with: ulna sim {plant}robot:={path}")
        print(f"drive the robot with: ulna hardware hardware_type:={args.type} robot:={path}")
    return 0


def emulate(argv: list[str]) -> int:
    """Serve emulated hardware on a pty until Ctrl-C, or inject a fault into one that runs."""
    parser = robot_parser("emulate", emulate.__doc__)
    add = parser.add_argument
    add("type", choices=(*backend_names(), "inject"))
    add("words", nargs="*", help="for `inject`: a fault and its arguments; `help` lists them")
    add("--link", type=Path, required=True, help="the path at which the port appears")
    add("--calibration", default="", metavar="FILE", help="give the robot these values")
    add("--fault", action="append", default=[], help="start with a fault, such as 'voltage 5'")
    add("--servo", default="auto", help="the servos' model")
    add("--imperfect", action="store_true", help="add backlash and sensor noise")
    fresh = "a new kit, whose servos the fault `connect` plugs in"
    add("--factory-fresh", dest="fault", action="append_const", const="factory", help=fresh)
    parser.set_defaults(robot="")
    args = parse(parser, argv)
    if args.type == "inject":
        print(inject(args.link, " ".join(args.words)))
        return 0
    if args.words:
        parser.error(f"unexpected {args.words[0]!r}: a fault to start with goes after --fault")
    args.robot = args.robot or (args.type if args.type in built_in_robots() else "so101")
    signals: list[int] = []
    for number in ENDINGS:
        signal.signal(number, lambda number, _: signals.append(number))
    with PtyServer(device_from(args).make_emulator(args.fault), args.link) as server:
        print(f"ready: emulating {args.type} at {server.link}", flush=True)
        server.serve(lambda: not signals)
    return 0


def _only_from_sysid(path: Path) -> bool:
    """Whether replacing the file loses nothing that a person wrote."""
    if not read_text(path).startswith(SYSID_HEADER):
        return False
    values = read_yaml(path) or {}
    joints = [values.get("all_joints") or {}, *(values.get("joints") or {}).values()]
    own = set(values) <= {"version", "extends", "name", "servo", "all_joints", "joints"}
    return own and all(set(joint or ()) <= {"armature", "damping", "friction"} for joint in joints)


def _report(findings: list[Finding], as_json: bool, preamble: str = "") -> int:
    if as_json:
        ok = all(finding.ok for finding in findings)
        print(
            json.dumps(
                {
                    "version": RECORD_VERSION,
                    "ok": ok,
                    "findings": [asdict(finding) for finding in findings],
                }
            )
        )
    else:
        print("\n".join(map(str, findings)), flush=True)
    _raise_if_bad(findings, preamble)
    return 0


def _raise_if_bad(findings: list[Finding], preamble: str) -> None:
    if bad := [finding for finding in findings if not finding.ok]:
        others = ", ".join(dict.fromkeys(finding.subject for finding in bad[1:]))
        also = f" (also bad: {others})" if others else ""
        raise UlnaError(f"{preamble}{bad[0].subject}: {bad[0].text}{also}")
