"""Real robots, and the emulators that stand in for them."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from ulna_bringup.description import FLAG, Argument, NodeSpec, Setup
from ulna_bringup.manager_spec import backend, manager_node
from ulna_core import ConfigError, UlnaError
from ulna_core.errors import unknown
from ulna_core.paths import user_dir
from ulna_core.scene_file import scene_argument
from ulna_core.servo_model import AUTO, find_servo
from ulna_hardware.backends import DEFAULT, Backend, backend_names, find_backend, usual_type

TOPIC = "ulna_control.ros.topic_hardware:TopicHardware"
TYPES = (*backend_names(), "topic")
EMULATOR_START = 60.0
"""Seconds that a manager waits for its emulator's port."""


def _argument(name: str, default: str, description: str, *choices: str) -> Argument:
    return Argument(name, default, description, choices, ("hardware",))


ARGUMENTS = (
    _argument(
        "hardware_type",
        "",
        f"{', '.join(TYPES)} or your file.py:Class; {DEFAULT} unless the robot file names one",
    ),
    _argument("usb_port", "", "the serial device, if there are several; a list for namespaces"),
    _argument("calibration", "", "a calibration file for each; by default it is looked for"),
    _argument("emulate", "false", "run on an emulator, and leave usb_port alone", *FLAG),
    _argument("emulator_link", "", "where to link each emulator's port"),
    _argument("enable", "false", "power the robot at start", *FLAG),
)


def nodes(setup: Setup) -> list[NodeSpec]:
    """Return a manager for each robot, and its emulator if it has one."""
    if setup.kind != "hardware":
        return []
    name, emulate = setup.text("hardware_type") or usual_type(setup.robot), setup.flag("emulate")
    if name not in TYPES and ":" not in name:
        raise ConfigError(unknown("hardware_type", name, TYPES))
    found = find_backend(name) if name in backend_names() else None
    if emulate and not (found and found.emulator):
        emulated = ", ".join(each for each in backend_names() if find_backend(each).emulator)
        raise ConfigError(f"emulate:=true needs one of the hardware types {emulated}")
    if setup.flag("use_sim_time") and found:
        raise ConfigError(f"use_sim_time:=true needs /clock, which {name} does not publish")
    if setup.text("emulator_link") and not emulate:
        raise ConfigError("emulator_link needs emulate:=true")
    if setup.text("scene") != "empty" and not emulate:
        raise ConfigError("a scene needs emulate:=true")
    if setup.flag("imperfect") and not emulate:
        raise ConfigError("imperfect:=true needs emulate:=true")
    servo = {} if setup.text("servo") == AUTO else {"servo": find_servo(setup.text("servo")).name}
    ports = paths_by_namespace(setup, "emulator_link" if emulate else "usb_port")
    calibrations = paths_by_namespace(setup, "calibration")
    spec = found.hardware if found else TOPIC if name == "topic" else name
    specs = []
    for index, namespace in enumerate(setup.namespaces):
        options: dict[str, object] = {"port": ports[namespace]}
        if emulate:
            link = ports[namespace] or str(user_dir() / "emulators" / f"{os.getpid()}-{index}")
            options = {"port": link, "wait": EMULATOR_START}
            given: dict[str, object] = {
                "hardware_type": name,
                "robot": str(setup.robot.path),
                "link": link,
            }
            given |= {
                "calibration": calibrations[namespace],
                "scene": scene_argument(setup.text("scene")),
            }
            given |= servo | {"imperfect": setup.flag("imperfect")}
            given |= {"seed": setup.whole("seed")} if setup.text("seed") else {}
            specs.append(NodeSpec("ulna_hardware", "emulator", namespace, given, on_exit="end"))
        elif found and found.tools:
            options["port"] = port = ports[namespace] or _port_beside_leader(setup)
            _confirm_role(setup, found, port, calibrations[namespace])
        options |= {"calibration": calibrations[namespace], **servo}
        parameters = backend(spec, {key: value for key, value in options.items() if value})
        specs.append(manager_node(setup, namespace, parameters | {"enable": setup.flag("enable")}))
    return specs


def _port_beside_leader(setup: Setup) -> str:
    """The one port that a leader leaves free. Without a leader, the driver looks for itself."""
    from ulna_hardware.port import only_port

    leaders = [port for port in paths_by_namespace(setup, "leader_port").values() if port]
    return only_port(leaders) if leaders and len(setup.namespaces) == 1 else ""


def _confirm_role(setup: Setup, found: Backend, port: str, calibration: str) -> None:
    """Ask about an arm that looks like a leader now, since nodes have no terminal."""
    if not (sys.stdin and sys.stdin.isatty()):
        return
    from ulna_core.loading import load_class
    from ulna_hardware.tools.device import Device
    from ulna_hardware.tools.prompter import Prompter

    with suppress(UlnaError):  # the manager will say what is wrong
        device = Device(found, setup.robot, port, calibration)
        load_class(found.tools)(device, Prompter()).confirm_role()


def paths_by_namespace(setup: Setup, argument: str) -> dict[str, str]:
    """An argument that lists a path for each robot. One that is left out is empty."""
    text, count = setup.text(argument), len(setup.namespaces)
    words = text.split(",") if text and count > 1 else [text] * count
    if len(words) != count:
        raise ConfigError(f"{argument} needs {count} comma-separated values, one a namespace")
    paths = [word and str(Path(word).expanduser().absolute()) for word in map(str.strip, words)]
    return dict(zip(setup.namespaces, paths, strict=True))
