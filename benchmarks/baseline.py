"""An earlier commit of Ulna, to run beside this one."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from processes import ROOT


@contextmanager
def checkout_of(commit):
    """Yield a temporary folder with that commit's files, or None if the history lacks it."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", commit], capture_output=True)
    if archive.returncode:
        print(f"  {commit}: not measured, since this checkout lacks that commit")
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
        yield folder


def python_path(checkout):
    """Return the PYTHONPATH that imports Ulna's packages from a checkout."""
    return os.pathsep.join(map(str, Path(checkout).glob("src/*")))
