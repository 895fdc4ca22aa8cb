"""Running the modules that the installer has compiled, in place of their Python source.

hatch_build.py puts each in a folder `_compiled` beside its source, with a copy of that source.
"""

import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

PLAIN = "ULNA_PLAIN_PYTHON"
"""With this environment variable set, nothing compiled is used, and nothing is compiled."""


def prefer_compiled(package_path: list[str]) -> None:
    """Have a package's `__path__` lead to its compiled modules, unless a source has changed."""
    source = Path(package_path[0])
    folder = source / "_compiled" / str(sys.implementation.cache_tag)
    copies = list(folder.glob("*.source"))
    current = all(c.read_bytes() == (source / f"{c.stem}.py").read_bytes() for c in copies)
    if copies and current and not os.environ.get(PLAIN):
        package_path.insert(0, str(folder))


def compiled_modules() -> list[str]:
    """Return the names of Ulna's imported modules that run compiled."""
    files = {name: getattr(module, "__file__", None) for name, module in sys.modules.copy().items()}
    return sorted(
        name
        for name, file in files.items()
        if name.startswith("ulna") and "mypyc" not in name
        if str(file).endswith(tuple(EXTENSION_SUFFIXES))
    )
