"""The firmware's own checks: natively with sanitizers, cross-compiled, and as sketches."""

import os
import shutil
import subprocess

import pytest

from ulna_core import ConfigError
from ulna_core.paths import share_dir
from ulna_hardware.ouro.emulation.cores import build_library

FIRMWARE = share_dir() / "firmware"
CORE = FIRMWARE / "libraries/Ouro/src"
STRICT = ("-Wall", "-Wextra", "-Werror", f"-I{CORE}")
STAND_INS = f"-I{FIRMWARE / 'test/stand_ins'}"
SKETCHES = ("ouro_dongle", "ouro_arm", "ouro_robot", "servo_center", "i2c_scan")


def run(tool, *arguments):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    result = subprocess.run([tool, *map(str, arguments)], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def sanitized(name, folder):
    flags = ("-std=c++17", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
    # At a random address, GCC 12's sanitizer fails to start on some newer kernels.
    source = FIRMWARE / f"test/{name}.cpp"
    run("g++", *flags, "-no-pie", *STRICT, STAND_INS, source, "-o", folder / name)
    return folder / name


@pytest.fixture(autouse=True)
def _no_leak_check(monkeypatch):
    """The core allocates nothing, and the check needs ptrace, which containers withhold."""
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")


@pytest.mark.parametrize("name", ["stock_test", "arm_test", "pulse_test"])
def test_the_core_passes_its_native_tests(name, tmp_path):
    assert run(sanitized(name, tmp_path)) == ""


def test_a_short_fuzz_run_breaks_nothing_and_reaches_a_driving_arm(tmp_path):
    lines = run(sanitized("fuzz", tmp_path), 10_000, 1).splitlines()
    counts = {name: int(count) for name, count in map(str.split, lines)}
    assert 2500 < counts["relayed"] < 9500
    assert counts["driven"] > 2500


def test_the_core_cross_compiles_and_needs_no_library(tmp_path):
    target = ("-march=rv32imc", "-mabi=ilp32", "-std=c++11", "-Os", "-Wconversion")
    bare = ("-ffreestanding", "-fno-exceptions", "-fno-rtti", "-fkeep-inline-functions")
    source, output = ("-x", "c++", "-include", "Ouro.h", os.devnull), tmp_path / "core.o"
    run("riscv64-unknown-elf-g++", *target, *bare, *STRICT, "-c", *source, "-o", output)
    symbols = run("riscv64-unknown-elf-nm", "--demangle", output)
    assert all(f"ouro::{name}" in symbols for name in ("Arm::poll", "Robot::poll", "Dongle::on_"))
    needed = {line.split()[1] for line in symbols.splitlines() if line.split()[0] == "U"}
    assert needed <= {"memcmp", "memcpy", "memmove", "memset", "__divdi3", "__moddi3"}


@pytest.mark.parametrize("sketch", SKETCHES)
@pytest.mark.parametrize(("arduino", "standard"), [(20, "gnu++11"), (30, "gnu++2b")])
def test_a_sketch_compiles_against_the_stand_in_headers(sketch, arduino, standard):
    flags = (f"-std={standard}", f"-DSTAND_IN_CORE={arduino}", STAND_INS)
    source = ("-include", "Arduino.h", "-x", "c++", FIRMWARE / sketch / f"{sketch}.ino")
    for is_c3 in (0, 1) if sketch == "ouro_arm" else (0,):
        run(
            "g++", *flags, f"-DCONFIG_IDF_TARGET_ESP32C3={is_c3}", *STRICT, "-fsyntax-only", *source
        )


def test_the_native_build_is_cached_until_a_source_changes(tmp_path, monkeypatch):
    sources, cache = shutil.copytree(FIRMWARE, tmp_path / "firmware"), tmp_path / "cache"
    library = build_library(sources, cache)
    with monkeypatch.context() as without_compiler:
        without_compiler.setenv("CXX", str(tmp_path / "absent"))
        assert build_library(sources, cache) == library
        (sources / "libraries/Ouro/src/ouro/config.h").write_text("#error broken on purpose\n")
        with pytest.raises(ConfigError, match=r"needs a C\+\+ compiler.*apt install g\+\+"):
            build_library(sources, cache)
    with pytest.raises(ConfigError, match=r"does not compile.*broken on purpose"):
        build_library(sources, cache)
    assert list(cache.iterdir()) == [library]
