"""`ulna record`: the recorder of `record:=DIR`, for a robot that is already running."""

import argparse
from pathlib import Path

from ulna_bringup import launcher
from ulna_bringup.parts.recording import recorder_nodes
from ulna_bringup.plan import Plan, split_namespaces, with_ready


def record(argv: list[str]) -> int:
    """Run `ulna record`, until Ctrl-C."""
    parser = argparse.ArgumentParser(
        prog="ulna record", description="Record a running robot to a rosbag2 folder, until Ctrl-C."
    )
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    add("--task", default="", help="what the episodes show")
    add("--resume", action="store_true", help="add to the recording in DIR")
    add("--topics", default="", help="further topics, comma-separated; * matches any text")
    add("--namespace", default="", help="the robot's; several, comma-separated, get a bag each")
    add("--discovery", choices=("localhost", "subnet"), default="localhost", help="DDS's reach")
    given = parser.parse_args(argv)
    namespaces = split_namespaces(given.namespace)
    parameters = {"task": given.task, "topics": given.topics}
    nodes = recorder_nodes(given.output.expanduser(), namespaces, given.resume, parameters)
    return launcher.start(Plan(with_ready(nodes), given.discovery))
