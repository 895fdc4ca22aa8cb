"""Running the modules that the installer has compiled, in place of their Python source.

hatch_build.py puts each in a folder `_compiled` beside its source, with a copy of that source.
"""

import os
import sys
from importlib.machinery import ExtensionFileLoader
from importlib.util import find_spec
from pathlib import Path

PLAIN = "ULNA_PLAIN_PYTHON"
"""With this environment variable set, nothing compiled is used, and nothing is compiled."""


def prefer_compiled(package_path: list[str]) -> None:
    """Have a package's `__path__` lead to its compiled modules, unless a source has changed."""
    source = Path(package_path[0])
    folder = source / "_compiled" / str(sys.implementation.cache_tag)
    copies = list(folder.glob("*.source"))
    originals = {copy: source / f"{copy.stem}.py" for copy in copies}
    current = all(o.exists() and o.read_bytes() == c.read_bytes() for c, o in originals.items())
    if copies and current and not os.environ.get(PLAIN):
        package_path.insert(0, str(folder))


def is_compiled(module: str) -> bool:
    """Return whether importing a module gives its compiled form."""
    spec = find_spec(module)
    return spec is not None and isinstance(spec.loader, ExtensionFileLoader)
