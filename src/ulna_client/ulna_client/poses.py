"""Taught poses, kept by name in a JSON file on the client's machine."""

import json
import math
import os
import re

from ulna_client.errors import Refused
from ulna_client.paths import user_dir
from ulna_client.protocol import without_repeats

VERSION = 1
MAX_BYTES = 1024 * 1024
_NAME = re.compile(r"\w[\w .-]{0,63}")
JointPose = dict[str, float]


class PoseBook:
    """The poses of one robot: $ULNA_HOME/poses/ROBOT.json, or NAMESPACE.ROBOT.json."""

    def __init__(self, robot: str, namespace: str = "") -> None:
        stem = ".".join(re.sub(r"[^\w-]", "_", part) for part in (namespace, robot) if part)
        self.path = user_dir() / "poses" / f"{stem}.json"

    def read(self) -> dict[str, JointPose]:
        """Return every pose, in the order of teaching. Raises `Refused` for a damaged file."""
        try:
            if self.path.stat().st_size > MAX_BYTES:
                raise ValueError(f"it is larger than the limit of {MAX_BYTES} bytes")
            file = json.loads(self.path.read_bytes(), object_pairs_hook=without_repeats)
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, RecursionError) as error:
            raise Refused(f"cannot read {self.path}: {error}") from None
        match file:
            case {"version": int(version) | float(version)} if version > VERSION:
                raise Refused(f"{self.path} is of version {version}; upgrade Ulna to read it")
            case {"version": int() | float(), "poses": dict(poses)}:
                for name, pose in poses.items():
                    if not _is_pose(pose):
                        problem = "must give each joint a finite number, without quotes"
                        raise Refused(f"{self.path}: the pose {name!r} {problem}")
                return poses
        raise Refused(f"{self.path} must hold `version`, and `poses` of joint names and numbers")

    def find(self, names: list[str]) -> list[JointPose]:
        """Return the poses of these names. Raises `Refused` for one that was never saved."""
        poses = self.read()
        for name in names:
            if name not in poses:
                raise Refused(f"unknown pose {name!r} (saved: {', '.join(poses) or 'none'})")
        return [poses[name] for name in names]

    def save(self, name: str, pose: JointPose) -> None:
        """Keep a pose, in place of any of the same name."""
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise Refused(f"a pose's name is 1 to 64 letters, digits and `_ .-`, not {name!r}")
        self._write(self.read() | {name: pose})

    def delete(self, name: str) -> None:
        """Forget a pose."""
        self.find([name])
        self._write({key: pose for key, pose in self.read().items() if key != name})

    def _write(self, poses: dict[str, JointPose]) -> None:
        text = json.dumps({"version": VERSION, "poses": poses}, indent=2) + "\n"
        if len(text) > MAX_BYTES:
            raise Refused(f"{self.path} would pass its limit of {MAX_BYTES} bytes: delete a pose")
        draft = self.path.with_suffix(f".{os.getpid()}.tmp")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(text, newline="\n")
            draft.replace(self.path)
        except OSError as error:
            raise Refused(f"cannot write {self.path}: {error}") from None


def _is_pose(pose: object) -> bool:
    return isinstance(pose, dict) and all(
        type(q) in (int, float) and abs(q) < math.inf for q in pose.values()
    )
