"""rosbag2's metadata.yaml, in version 9, which Jazzy and Kilted write."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ulna_core.files import read_text, write_atomically
from ulna_core.schema import (
    OpenSection,
    Text,
    parse,
)
from ulna_data.bag.storage import BagError, Contents

NAME = "metadata.yaml"
DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
"""The C one keeps a recording of thousands of files or episodes quick."""
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_ROOT = "rosbag2_bagfile_information"
_MAX_BYTES = 16 * 1024 * 1024


class Listing(NamedTuple):
    """What a reader needs of the file."""

    files: list[str]
    packed_messages: bool
    """Whether each message is compressed by itself."""


class _Listed(OpenSection):
    relative_file_paths: tuple[Text, ...] = ()
    compression_mode: Text = ""


def read(folder: Path) -> Listing | None:
    """None if there is no such file, as when `ros2 bag record` was killed."""
    path = folder / NAME
    if not path.exists():
        return None
    try:
        document = yaml.safe_load(read_text(path, _MAX_BYTES))
    except yaml.YAMLError:
        document = None
    if not isinstance(document, dict) or _ROOT not in document:
        raise BagError(f"{path} is damaged or not rosbag2's; the bag can be read without it")
    listed = parse(_Listed, document[_ROOT], path, _ROOT)
    names = [Path(name).name for name in listed.relative_file_paths]
    return Listing(names, listed.compression_mode.lower() == "message")


def write(folder: Path, files: Mapping[str, Contents]) -> None:
    """List a folder's MCAP files, given by name."""
    whole = Contents()
    for contents in files.values():
        whole.absorb(contents)
    topics = [
        {
            "topic_metadata": {
                "name": topic.name,
                "type": topic.type,
                "serialization_format": "cdr",
                "offered_qos_profiles": yaml.load(topic.qos, _LOADER),
                "type_description_hash": topic.type_hash,
            },
            "message_count": whole.counts.get(topic.name, 0),
        }
        for topic in whole.topics.values()
    ]
    information = {
        "version": 9,
        "storage_identifier": "mcap",
        **_extent(whole),
        "topics_with_message_count": topics,
        "compression_format": "",
        "compression_mode": "",
        "relative_file_paths": list(files),
        "files": [{"path": name, **_extent(contents)} for name, contents in files.items()],
        "custom_data": None,
        "ros_distro": os.environ.get("ROS_DISTRO", ""),
    }
    write_atomically(folder / NAME, yaml.dump({_ROOT: information}, Dumper=DUMPER, sort_keys=False))


def _extent(contents: Contents) -> dict[str, Any]:
    start, end = (contents.start, contents.end) if contents.total else (0, 0)
    return {
        "duration": {"nanoseconds": end - start},
        "starting_time": {"nanoseconds_since_epoch": start},
        "message_count": contents.total,
    }
