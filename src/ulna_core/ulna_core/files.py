"""Reading files as people save them, and writing them so that a crash loses nothing."""

import codecs
import copy
import json
import logging
import os
import re
import tempfile
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import yaml

from ulna_client.protocol import without_repeats
from ulna_core.errors import ConfigError

MAX_SETTINGS_BYTES = 256 * 1024
MAX_DEPTH = 64
"""How deep the values of a YAML file, or the tags of an XML file, may nest."""
MAX_ALIASED_VALUES = 100_000


@cache
def warn_once(message: str) -> None:
    """Tell of something that Ulna works around, unless this process has already."""
    logging.getLogger("ulna").warning("warning: %s", message)


def read_text(path: Path, max_bytes: int = MAX_SETTINGS_BYTES) -> str:
    """Read UTF-8, or UTF-16 with a byte-order mark. Line ends become newlines."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > max_bytes:
        raise ConfigError(f"{path} is larger than the limit of {max_bytes // 1024} kB")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last, and endless files."""

    def __init__(self, stream: str) -> None:
        super().__init__(stream)
        self._depth = self._values = self._aliased = 0
        self._sizes: dict[yaml.Node | None, int] = {}

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        event, before = self.peek_event(), self._values  # type: ignore[no-untyped-call]

        def require(condition: bool, problem: str) -> None:
            if not condition:
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)

        self._depth += 1
        require(self._depth <= MAX_DEPTH, f"values nest deeper than the limit of {MAX_DEPTH}")
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(event, yaml.AliasEvent):
            require(node in self._sizes, f"the anchor &{event.anchor} refers to itself")
            self._values += self._sizes[node]
            self._aliased += self._sizes[node]
            too_many = f"aliases stand for more than the limit of {MAX_ALIASED_VALUES:,} values"
            require(self._aliased <= MAX_ALIASED_VALUES, too_many)
        else:
            self._values += 1
            self._sizes[node] = self._values - before
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key {key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return node


class _ExponentLoader(_Loader):
    """PyYAML wants a point and a signed exponent in a number. YAML 1.2 and ROS do not."""


_ExponentLoader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)

_REMEMBERED_CHARACTERS = 16_000
_remembered = lru_cache(maxsize=16)(yaml.load)
"""A launch reads its robot and its scene some twenty times, and each episode is a launch."""


def read_yaml(path: Path, max_bytes: int = MAX_SETTINGS_BYTES, *, exponents: bool = False) -> Any:
    """`exponents` makes a bare `1e-3` a number, for a reader that knows no key's type."""
    text = read_text(path, max_bytes)
    try:
        parse = _remembered if len(text) < _REMEMBERED_CHARACTERS else yaml.load
        return copy.deepcopy(parse(text, _ExponentLoader if exponents else _Loader))
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; the file has a no-break space: retype it as a plain one" if "\xa0" in text else ""
        raise ConfigError(f"{path}{line}: not valid YAML: {error.problem}{hint}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: not valid YAML: {error}") from None


def read_json(path: Path, max_bytes: int = MAX_SETTINGS_BYTES) -> Any:
    """Return a JSON file's value. A key that is given twice is refused."""
    try:
        return json.loads(read_text(path, max_bytes), object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: not valid JSON: {error}") from None


def write_atomically(path: Path, content: str | bytes, mode: int = 0o644) -> None:
    """Replace a file in one step, so that it is always either the old content or the new."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".ulna-") as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.chmod(mode)
            draft.replace(path)
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}") from None
