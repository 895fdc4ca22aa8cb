"""The statistics with which LeRobot normalises a feature, gathered in fixed memory."""

from typing import Any

import numpy as np

from ulna_core.geometry import Array

QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
RESERVOIR = 16384
"""Quantiles are exact up to so many rows, and beyond that come from a uniform sample of them."""


class Stats:
    """One feature's, for each of its columns. No standard deviation is under `least_std`."""

    def __init__(self, columns: int, least_std: float = 0.0) -> None:
        self._count, self._least_std = 0, least_std
        self._low, self._high = np.full(columns, np.inf), np.full(columns, -np.inf)
        self._sum, self._squares = np.zeros((2, columns))
        self._sample = np.zeros((RESERVOIR, columns))
        self._random = np.random.default_rng(0)

    def add(self, rows: Array) -> None:
        """`rows` is (n, columns)."""
        self._low = np.minimum(self._low, rows.min(axis=0))
        self._high = np.maximum(self._high, rows.max(axis=0))
        self._sum += rows.sum(axis=0)
        self._squares += (rows**2).sum(axis=0)
        numbers = self._count + np.arange(len(rows))
        slots = np.where(numbers < RESERVOIR, numbers, self._random.integers(numbers + 1))
        self._sample[slots[slots < RESERVOIR]] = rows[slots < RESERVOIR]
        self._count += len(rows)

    def result(self, frames: int, shape: tuple[int, ...] = (-1,)) -> dict[str, Any]:
        """Return the entry for stats.json, with each figure in `shape`."""
        mean = self._sum / self._count
        spread = np.sqrt(np.maximum(self._squares / self._count - mean**2, self._least_std**2))
        figures = {"min": self._low, "max": self._high, "mean": mean, "std": spread}
        for name, share in QUANTILES.items():
            figures[name] = np.quantile(self._sample[: self._count], share, axis=0)
        shaped = {name: values.reshape(shape).tolist() for name, values in figures.items()}
        return shaped | {"count": [frames]}
