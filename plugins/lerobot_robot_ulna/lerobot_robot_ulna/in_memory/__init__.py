"""Importing this has LeRobot read a sample's window of actions from memory.

LeRobot 0.6.1 converts every column of every row in the window, which on a CPU costs several times
what training a small policy does. The samples are the same. Nothing imports this unasked:

    lerobot-train --dataset.discover_packages_path=lerobot_robot_ulna.in_memory ...
"""

from functools import cache
from typing import Any

import torch
from lerobot.datasets.dataset_reader import DatasetReader


@cache
def _column(reader: DatasetReader, key: str) -> torch.Tensor:
    return torch.stack(reader.hf_dataset.select_columns(key)[:][key])


def _query(reader: DatasetReader, windows: dict[str, list[int]]) -> dict[str, Any]:
    rows = reader._absolute_to_relative_idx
    found: dict[str, Any] = {}
    for key, window in windows.items():
        if key in reader._meta.camera_keys:  # too large to keep
            found |= _from_disk(reader, {key: window})
        else:
            found[key] = _column(reader, key)[[rows[i] for i in window] if rows else window]
    return found


_from_disk, DatasetReader._query_hf_dataset = DatasetReader._query_hf_dataset, _query
