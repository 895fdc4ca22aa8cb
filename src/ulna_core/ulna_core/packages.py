"""Finding a ROS package's folder, with or without ROS."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

_NAME = re.compile(r"<name>\s*([^<\s]+)\s*</name>")


def package_folders(name: str, near: Path) -> Iterator[Path]:
    """Yield each folder that may be the package `name`, the nearest to the folder `near` first.

    A package holds `near`, or lies beside a folder that does, or is installed. It is known by
    its folder's name or by its package.xml, since a download is often unpacked as `name-main`.
    """
    above = [near.resolve(), *near.resolve().parents]
    yield from (folder for folder in above if _declared_name(folder) == name)
    installed = [Path(prefix, "share") for prefix in _paths("AMENT_PREFIX_PATH")]
    installed += [Path(entry, "cmeel.prefix/share") for entry in sys.path]
    sources = [Path(entry) for entry in _paths("ROS_PACKAGE_PATH")]
    yield from (root / name for root in (*above, *installed, *sources) if (root / name).is_dir())
    # Three levels hold a workspace's src/repository/group/package, seen from any of its packages.
    own = next((index for index, folder in enumerate(above) if _declared_name(folder)), None)
    for root in (*(above[:2] if own is None else above[own + 1 : own + 4]), *sources):
        for pattern in ("*/package.xml", "*/*/package.xml"):
            found = (manifest.parent for manifest in sorted(root.glob(pattern)))
            yield from (folder for folder in found if _declared_name(folder) == name)


def _paths(variable: str) -> list[str]:
    return [entry for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def _declared_name(folder: Path) -> str | None:
    try:
        found = _NAME.search((folder / "package.xml").read_text("utf-8", errors="replace"))
    except OSError:
        return None
    return found[1] if found else None
