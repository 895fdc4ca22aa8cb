"""Where Ulna's own files are, and where it keeps the user's."""

import os
from functools import cache
from pathlib import Path

from ulna_client.paths import user_dir
from ulna_core.errors import ConfigError

__all__ = ["share_dir", "user_dir"]


@cache
def share_dir() -> Path:
    """The folder that holds launch/, config/, urdf/ and firmware/.

    A checkout comes first, so that edits take effect under an editable or symlinked install.
    Then the prefix that the wheel or colcon installed into, then the ament prefixes.
    """
    parents = Path(__file__).resolve().parents
    ament = [Path(p) for p in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if p]
    installed = [prefix / "share" / "ulna_bringup" for prefix in (*parents, *ament)]
    for folder in (*parents[3:4], *installed):
        if (folder / "config" / "robots").is_dir() and (folder / "urdf").is_dir():
            return folder
    raise ConfigError("Ulna's config/ and urdf/ are not installed: build and source ulna_bringup")
