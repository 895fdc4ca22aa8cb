"""Building whatever a command's POLICY names."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ulna_client.policy import Policy, PolicyError, loading


def policy_argument(spec: str) -> str:
    """Return POLICY with its file or folder made absolute."""
    source, _, name = spec.rpartition(":")
    if source.endswith(".py"):
        return f"{Path(source).expanduser().absolute()}:{name}"
    path = Path(spec).expanduser()
    return str(path.resolve()) if spec != "expert" and path.is_dir() else spec


def load_policy(spec: str, arguments: Mapping[str, Any], **launch: str) -> Policy:
    """Return `expert`, a LeRobot checkpoint's folder, `file.py:Class` or `module:Class`, built.

    `arguments` go to its class. `launch` holds the `scene` and `robot`, for `expert` alone.
    """
    if spec == "expert":
        from ulna_learn.expert import Expert

        with loading.blamed("cannot build expert"):
            return Expert(**{**launch, **arguments})
    if Path(spec).expanduser().is_dir():
        from ulna_learn.checkpoint import CheckpointPolicy

        with loading.blamed(f"cannot load {spec}"):
            return CheckpointPolicy(spec, **arguments)
    if ":" not in spec:
        kinds = "expert, a LeRobot checkpoint's folder, file.py:Class or module:Class"
        raise PolicyError(f"{spec!r} is none of {kinds}")
    return loading.load_policy(spec, arguments)
