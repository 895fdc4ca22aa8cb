"""Compile the inner loops with mypyc as Ulna is installed. With no C compiler they stay Python.

ulna_core/compiled.py decides at each start which of the two runs.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SETUP = """
import sys
from mypyc.build import mypycify
from setuptools import setup

package, *files = sys.argv[1:]
alone = ["--follow-imports=skip", "--ignore-missing-imports", "--config-file="]
modules = mypycify([*alone, *files], opt_level="2", debug_level="0", group_name=package + ".all")
for module in modules:  # a fused multiply-add would round otherwise than Python does
    module.extra_compile_args += [] if sys.platform == "win32" else ["-ffp-contract=off"]
setup(ext_modules=modules, packages=[], script_args=["-q", "build_ext", "-b", "lib", "-t", "tmp"])
"""


class CompileHook(BuildHookInterface[Any]):
    """Compiles `modules` of pyproject.toml, by package."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Build into the source tree, where an editable install and a wheel both find it."""
        if os.environ.get("ULNA_PLAIN_PYTHON"):
            return
        with ThreadPoolExecutor() as pool:
            built = pool.map(self._compile, *zip(*self.config["modules"].items(), strict=True))
        for folder in filter(None, built):
            build_data["artifacts"].append(f"/{folder.relative_to(self.root).as_posix()}")
            build_data.update(pure_python=False, infer_tag=True)

    def _compile(self, package: str, modules: list[str]) -> Path | None:
        inner = Path(*package.split("."))
        source = Path(self.root, "src", inner.parts[0], inner)
        folder = source / "_compiled" / str(sys.implementation.cache_tag)
        texts = {name: (source / f"{name}.py").read_bytes() for name in modules}
        if texts == {copy.stem: copy.read_bytes() for copy in folder.glob("*.source")}:
            return folder
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, inner).mkdir(parents=True)
            for level in (inner, *inner.parents[:-1]):
                Path(scratch, level, "__init__.py").touch()
            for name, text in texts.items():
                Path(scratch, inner, f"{name}.py").write_bytes(text)
            command = [sys.executable, "-c", SETUP, package, *(f"{inner / m}.py" for m in modules)]
            done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
            if done.returncode:
                self.app.display_warning(f"{package} stays Python:\n{done.stdout}{done.stderr}")
                return None
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(Path(scratch, "lib", inner), folder)
        for name, text in texts.items():  # last, since they mark the folder as whole
            (folder / f"{name}.source").write_bytes(text)
        return folder
