"""Stock ROS messages as CDR, from nested fields and without ROS."""

import struct
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from ulna_data.bag.storage import Topic, offered_qos

_STORE = get_typestore(Stores.ROS2_JAZZY)
"""The stock messages that Ulna uses have the same layout in every ROS 2 distribution."""
_DEFAULTS = {"string": "", "bool": False}
_STAMPS = struct.Struct(">iI"), struct.Struct("<iI")
_STAMPED_ITEMS = {
    "tf2_msgs/msg/TFMessage": "transforms",
    "visualization_msgs/msg/MarkerArray": "markers",
}


@cache
def topic(name: str, message_type: str, *, latched: bool = False) -> Topic:
    """Return a bag's entry for a topic, with its type's definition and hash."""
    definition = _STORE.generate_msgdef(message_type, ros_version=2)[0]
    qos = offered_qos("reliable", "transient_local" if latched else "volatile")
    return Topic(name, message_type, definition, _STORE.hash_rihs01(message_type), qos)


def serialize(message_type: str, fields: Mapping[str, Any]) -> bytes:
    """Return the CDR of a message. A field that is left out is zero or empty."""
    return bytes(_STORE.serialize_cdr(_builder(message_type)(fields), message_type))


def deserialize(message_type: str, data: bytes) -> Any:
    """Return a message as an object. Raises `ValueError` if the data is not of that type."""
    try:
        return _STORE.deserialize_cdr(data, message_type)
    except (SerdeError, AssertionError, IndexError, struct.error) as error:
        raise ValueError(f"not a {message_type}") from error


def leading_stamp(data: bytes, offset: int = 0) -> int:
    """Return in ns the stamp that is `offset` bytes into a message, without decoding the rest."""
    try:
        seconds, nanoseconds = _stamp_format(data).unpack_from(data, 4 + offset)
    except struct.error as error:
        raise ValueError("too short for a stamp") from error
    return int(seconds * 10**9 + nanoseconds)


def restamped(entry: Topic, data: bytes, shift: int) -> bytes:
    """Return a message with `shift` ns added to its header's stamp, or to those of its items."""
    if entry.type in _STAMPED_ITEMS:
        count = int.from_bytes(data[4:8], "little")
        if count and data.count(data[8:16]) == count and (old := leading_stamp(data, 4)):
            return data.replace(data[8:16], _STAMPS[1].pack(*divmod(old + shift, 10**9)))
        message = deserialize(entry.type, data)
        for item in getattr(message, _STAMPED_ITEMS[entry.type]):
            stamp = item.header.stamp
            stamp.sec, stamp.nanosec = divmod(stamp.sec * 10**9 + stamp.nanosec + shift, 10**9)
        return bytes(_STORE.serialize_cdr(message, entry.type))
    if not _starts_with_header(entry.definition) or not (old := leading_stamp(data)):
        return data
    return data[:4] + _stamp_format(data).pack(*divmod(old + shift, 10**9)) + data[12:]


def _stamp_format(data: bytes) -> struct.Struct:
    return _STAMPS[data[1:2] == b"\x01"]


@cache
def _starts_with_header(definition: str) -> bool:
    lines = (line.partition("#")[0].split() for line in definition.splitlines())
    fields = (words[0] for words in lines if words and "=" not in "".join(words))
    return next(fields, "").rpartition("/")[2] == "Header"


@cache
def _builder(message_type: str) -> Callable[[Mapping[str, Any] | None], Any]:
    kind = _STORE.types[message_type]
    parts = [(name, _field(*spec)) for name, spec in _STORE.fielddefs[message_type][1]]
    blank = kind(*[make(None) for _, make in parts])
    return lambda given: kind(*[make(given.get(name)) for name, make in parts]) if given else blank


def _field(node: Nodetype, detail: Any) -> Callable[[Any], Any]:
    if node == Nodetype.NAME:
        return _builder(detail)
    if node == Nodetype.BASE:
        default = _DEFAULTS.get(detail[0], 0)
        return lambda value: default if value is None else value
    (item_node, item), length = detail
    if item_node == Nodetype.NAME or item[0] == "string":
        make = _field(item_node, item)
        return lambda values: [make(value) for value in values or ()]
    empty = np.zeros(length if node == Nodetype.ARRAY else 0, item[0])
    return lambda values: empty if values is None else np.asarray(values, item[0])
