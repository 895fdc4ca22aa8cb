"""The compiled inner loops give what their Python source does, and never outlive it."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest

from processes import ROOT
from ulna_core.compiled import PLAIN, is_compiled, prefer_compiled

BUILD = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
PACKAGES = BUILD["targets"]["wheel"]["hooks"]["custom"]["modules"]
MODULES = [f"{package}.{name}" for package, names in PACKAGES.items() for name in names]
SCRIPT = f"""
import ulna
from ulna_core import load_robot
from ulna_core.compiled import is_compiled
from ulna_teleop.ik import DecoupledIK

print({{is_compiled(module) for module in {MODULES}}})
for plant in ("torque", "servo"):
    with ulna.simulate(scene="cube", plant=plant, meshes=False) as robot:
        robot.move_tcp((0.25, 0.1, -0.05))
        robot.sleep(1)
        print(robot.state().q)
ik = DecoupledIK(load_robot("so101"))
for step in range(50):
    ik.step((0.2, 0.004 * step, 0.2), (0.0, 0.6, 0.0, 0.8), 0.01)
print(ik.q, ik.trouble())
"""


def test_both_forms_move_the_arm_alike_to_the_last_bit():
    if not any(map(is_compiled, MODULES)):
        pytest.skip("the inner loops are not compiled: run `make compile`")
    command = [sys.executable, "-c", SCRIPT]
    compiled, plain = (
        subprocess.check_output(command, env=os.environ | extra, text=True).splitlines()
        for extra in ({}, {PLAIN: "1"})
    )
    assert (compiled[0], plain[0]) == ("{True}", "{False}")
    assert compiled[1:] == plain[1:] and len(plain) == 4


def test_an_edited_source_runs_in_place_of_what_was_compiled(tmp_path, monkeypatch):
    monkeypatch.delenv(PLAIN, raising=False)
    folder = tmp_path / "_compiled" / sys.implementation.cache_tag
    folder.mkdir(parents=True)
    (folder / "law.source").write_text("GAIN = 1")
    for text, expected in (("GAIN = 1", [folder, tmp_path]), ("GAIN = 2", [tmp_path])):
        (tmp_path / "law.py").write_text(text)
        prefer_compiled(path := [str(tmp_path)])
        assert path == [*map(str, expected)]
    (tmp_path / "law.py").unlink()
    prefer_compiled(path := [str(tmp_path)])
    assert path == [str(tmp_path)]


def test_without_a_compiler_the_wheel_is_plain_python(tmp_path):
    source, left_out = tmp_path / "ulna", shutil.ignore_patterns("_compiled", "test")
    for name in ("src", "config", "firmware", "launch", "urdf"):
        shutil.copytree(ROOT / name, source / name, ignore=left_out)
    for name in ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE", "NOTICE"):
        shutil.copy(ROOT / name, source)
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel"]
    environ = os.environ | {"CC": "no-such-compiler", PLAIN: ""}
    done = subprocess.run(command, cwd=source, env=environ, capture_output=True, text=True)
    assert done.returncode == 0 and "ulna_sim stays Python" in done.stdout + done.stderr
    assert [wheel.name.split("-", 2)[2] for wheel in source.glob("dist/*")] == ["py3-none-any.whl"]
