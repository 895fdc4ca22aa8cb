"""The text that describes a message type inside a bag, from the .msg files that ROS installs."""

import importlib
import re
from functools import cache
from pathlib import Path

_FIELD_TYPE = re.compile(r"^\s*(?:(\w+)/)?(?:msg/)?([A-Z]\w*)(?:\[[^\]]*\])?\s+\w", re.MULTILINE)


@cache
def definition(kind: str) -> str:
    """The .msg text of `package/msg/Name`, then that of each type within it; "" if not found."""
    package, _, name = kind.split("/")
    texts: dict[str, str] = {}
    try:
        _collect(package, name, texts)
    except (ImportError, FileNotFoundError):
        return ""
    (_, own), *inner = texts.items()
    return own + "".join(f"\n{'=' * 80}\nMSG: {key}\n{text}" for key, text in inner)


def _collect(package: str, name: str, texts: dict[str, str]) -> None:
    if f"{package}/{name}" in texts:
        return
    text = texts[f"{package}/{name}"] = _msg_file(package, name).read_text(encoding="utf-8")
    for other, inner in _FIELD_TYPE.findall(text):
        _collect(other or package, inner, texts)


def _msg_file(package: str, name: str) -> Path:
    """A package's Python module and its share/ folder lie under one prefix."""
    for prefix in Path(importlib.import_module(package).__file__ or "").parents:
        if (path := prefix / "share" / package / "msg" / f"{name}.msg").is_file():
            return path
    raise FileNotFoundError(name)
