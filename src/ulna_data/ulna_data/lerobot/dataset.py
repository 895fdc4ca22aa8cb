"""Writing a dataset, a frame at a time. Each episode has a data file and videos of its own."""

import copy
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from ulna_core.geometry import Array
from ulna_data.lerobot import video
from ulna_data.lerobot.stats import Stats

DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
EPISODES_PATH = "meta/episodes/chunk-000/file-000.parquet"
FILES_A_CHUNK = 1000
_ROW_GROUP = 1000
_PIXELS_EVERY = 10
"""Frames. As in LeRobot, a camera's statistics come from a sample."""
ENVIRONMENT, SUCCESS = "observation.environment_state", "next.success"
LEAST_ENVIRONMENT_STD = 0.005
"""LeRobot divides by it, so a nudge to an object that always lay still would swamp a policy."""
_SCALARS = {
    "intervention": "bool",
    "timestamp": "float32",
    **dict.fromkeys(("frame_index", "episode_index", "index", "task_index"), "int64"),
}


class Frame(NamedTuple):
    """Joints in LeRobot's units, an image for each camera, and the scene in SI units."""

    action: Array
    state: Array
    intervention: bool
    images: Sequence[Image.Image]
    environment: Sequence[float] = ()
    success: bool = False
    """Whether the scene's success test holds after this frame."""


class DatasetWriter:
    """`cameras` gives each camera's width and height. Nothing loads until `finish` is called.

    With `environment`, the names of its numbers, and with `success`, those features are written.
    """

    def __init__(
        self,
        root: Path,
        fps: int,
        names: Sequence[str],
        cameras: Mapping[str, tuple[int, int]],
        environment: Sequence[str] = (),
        *,
        success: bool = False,
    ) -> None:
        self._root, self._fps = root, fps
        self._videos = {f"observation.images.{name}": size for name, size in cameras.items()}
        vectors = {key: [f"{n}.pos" for n in names] for key in ("action", "observation.state")}
        vectors |= {ENVIRONMENT: list(environment)} if environment else {}
        scalars = ({SUCCESS: "bool"} if success else {}) | _SCALARS
        self._features: dict[str, Any] = {
            **{k: {"dtype": "float32", "shape": [len(v)], "names": v} for k, v in vectors.items()},
            **{key: video.feature(size, fps) for key, size in self._videos.items()},
            **{key: {"dtype": kind, "shape": [1], "names": None} for key, kind in scalars.items()},
        }
        self._schema = pa.schema(
            [(key, pa.list_(pa.float32(), len(labels))) for key, labels in vectors.items()]
            + [(key, pa.type_for_alias(kind)) for key, kind in scalars.items()]
        )
        self._stats = self._new_stats()
        self._tasks: dict[str, int] = {}
        self._episodes: list[dict[str, Any]] = []
        self.frames = 0

    def add_episode(self, task: str, frames: Iterable[Frame]) -> None:
        """Write an episode. If `frames` raises, the dataset stays as it was."""
        before = copy.deepcopy((self._stats, self._tasks, self.frames))
        try:
            self._write_episode(task, frames)
        except Exception:
            self._stats, self._tasks, self.frames = before
            chunk, file = divmod(len(self._episodes), FILES_A_CHUNK)
            for path in self._root.rglob(f"chunk-{chunk:03d}/file-{file:03d}.*"):
                path.unlink()
            raise

    def _write_episode(self, task: str, frames: Iterable[Frame]) -> None:
        number, first = len(self._episodes), self.frames
        task_index = self._tasks.setdefault(task, len(self._tasks))
        chunk, file = divmod(number, FILES_A_CHUNK)
        place = {"chunk_index": chunk, "file_index": file}
        stats = self._new_stats()

        def note(key: str, rows: Array) -> None:
            stats[key].add(rows)
            self._stats[key].add(rows)

        with ExitStack() as stack:
            path = self._path(DATA_PATH.format(**place))
            table = stack.enter_context(pq.ParquetWriter(path, self._schema))
            videos = {}
            for key, size in self._videos.items():
                path = self._path(VIDEO_PATH.format(video_key=key, **place))
                videos[key] = stack.enter_context(closing(video.VideoWriter(path, size, self._fps)))

            def row(index: int, frame: Frame) -> dict[str, Any]:
                for (key, writer), image in zip(videos.items(), frame.images, strict=True):
                    pixels = writer.add(image)
                    if index % _PIXELS_EVERY == 0:
                        note(key, pixels)
                places = (index / self._fps, index, number, first + index, task_index)
                return {
                    "action": frame.action.tolist(),
                    "observation.state": frame.state.tolist(),
                    ENVIRONMENT: frame.environment,
                    SUCCESS: frame.success,
                    **dict(zip(_SCALARS, (frame.intervention, *places), strict=True)),
                }

            rows = (row(index, frame) for index, frame in enumerate(frames))
            while group := list(islice(rows, _ROW_GROUP)):
                columns = {key: [each[key] for each in group] for key in self._schema.names}
                table.write_table(pa.table(columns, self._schema))
                for key, column in columns.items():
                    note(key, np.array(column, dtype=float).reshape(len(group), -1))
                self.frames += len(group)
        self._episodes.append(self._describe(number, task, first, place, stats))

    def finish(self, robot_type: str | None) -> None:
        """Write the files in meta/."""
        pq.write_table(pa.Table.from_pylist(self._episodes), self._path(EPISODES_PATH))
        pq.write_table(_task_table(list(self._tasks)), self._path("meta/tasks.parquet"))
        self.write_json("meta/stats.json", self._results(self._stats, self.frames))
        info = {
            "codebase_version": "v3.0",
            "robot_type": robot_type,
            "total_episodes": len(self._episodes),
            "total_frames": self.frames,
            "total_tasks": len(self._tasks),
            "chunks_size": FILES_A_CHUNK,
            "data_files_size_in_mb": 100,
            "video_files_size_in_mb": 200,
            "fps": self._fps,
            "splits": {"train": f"0:{len(self._episodes)}"},
            "data_path": DATA_PATH,
            "video_path": VIDEO_PATH if self._videos else None,
            "features": self._features,
        }
        self.write_json("meta/info.json", info)

    def write_json(self, name: str, document: Mapping[str, Any]) -> None:
        """Write a file at `name` within the dataset."""
        self._path(name).write_text(json.dumps(document, indent=2), encoding="utf-8")

    def _describe(
        self, number: int, task: str, first: int, place: dict[str, int], stats: dict[str, Stats]
    ) -> dict[str, Any]:
        length = self.frames - first
        entry = {"episode_index": number, "tasks": [task], "length": length}
        entry |= {"dataset_from_index": first, "dataset_to_index": self.frames}
        sections: dict[str, Mapping[str, Any]] = {"data": place}
        for key in self._videos:
            span = {"from_timestamp": 0.0, "to_timestamp": length / self._fps}
            sections[f"videos/{key}"] = place | span
        sections |= {f"stats/{key}": each for key, each in self._results(stats, length).items()}
        sections["meta/episodes"] = dict.fromkeys(place, 0)
        for section, values in sections.items():
            entry |= {f"{section}/{key}": value for key, value in values.items()}
        return entry

    def _new_stats(self) -> dict[str, Stats]:
        return {
            key: Stats(feature["shape"][-1], LEAST_ENVIRONMENT_STD if key == ENVIRONMENT else 0.0)
            for key, feature in self._features.items()
        }

    def _results(self, stats: Mapping[str, Stats], frames: int) -> dict[str, Any]:
        return {
            key: each.result(frames, (3, 1, 1) if key in self._videos else (-1,))
            for key, each in stats.items()
        }

    def _path(self, name: str) -> Path:
        path = self._root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _task_table(tasks: list[str]) -> Any:
    """LeRobot takes the text from the pandas index, and silently gives a number without one."""
    kinds = {"task_index": ("int64", "int64"), "task": ("unicode", "object")}
    columns = [
        {"name": key, "field_name": key, "pandas_type": ours, "numpy_type": its, "metadata": None}
        for key, (ours, its) in kinds.items()
    ]
    pandas = {"index_columns": ["task"], "column_indexes": [], "columns": columns}
    table = pa.table({"task_index": list(range(len(tasks))), "task": tasks})
    return table.replace_schema_metadata({"pandas": json.dumps(pandas)})
