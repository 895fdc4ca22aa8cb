"""Stock ROS messages as CDR, from nested fields and without ROS."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore

from ulna_data.bag.storage import Topic, offered_qos

_STORE = get_typestore(Stores.ROS2_JAZZY)
_DEFAULTS = {"string": "", "bool": False}


@cache
def topic(name: str, message_type: str, *, latched: bool = False) -> Topic:
    """Return a bag's entry for a topic, with its type's definition and hash."""
    definition = _STORE.generate_msgdef(message_type, ros_version=2)[0]
    qos = offered_qos("reliable", "transient_local" if latched else "volatile")
    return Topic(name, message_type, definition, _STORE.hash_rihs01(message_type), qos)


def serialize(message_type: str, fields: Mapping[str, Any]) -> bytes:
    """Return the CDR of a message. A field that is left out is zero or empty."""
    return bytes(_STORE.serialize_cdr(_builder(message_type)(fields), message_type))


@cache
def _builder(message_type: str) -> Callable[[Mapping[str, Any] | None], Any]:
    kind = _STORE.types[message_type]
    parts = [(name, _field(*spec)) for name, spec in _STORE.fielddefs[message_type][1]]
    return lambda given: kind(*[make((given or {}).get(name)) for name, make in parts])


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
