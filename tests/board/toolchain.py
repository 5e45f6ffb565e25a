"""The real libraries that scripts/toolchains-board installs, and a compiler for them."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.toolchains import TOOLCHAINS

PROGRAMS = Path(__file__).with_name("programs")


def _installed(name):
    if not (TOOLCHAINS / name / ".complete").exists():
        pytest.skip(f"needs {name}: run scripts/toolchains-board")
    return TOOLCHAINS / name


def libtflite():
    return _installed("libtflite")


def lavapipe_environment():
    folder = _installed("lavapipe")
    (driver,) = folder.glob("share/vulkan/icd.d/lvp_icd*.json")
    return {"LD_LIBRARY_PATH": str(folder / "lib"), "VK_DRIVER_FILES": str(driver)}


def python_program(name, *arguments):
    return [sys.executable, "-IS", str(PROGRAMS / f"{name}.py"), *map(str, arguments)]


def compile_program(source, output, *flags):
    """`flags` has -c or -shared."""
    includes = f"-I{libtflite() / 'usr/include'}"
    command = python_program("compiler", libtflite(), *flags, PROGRAMS / source, "-fPIC", includes)
    subprocess.run([*command, "-o", output], check=True)
    return output
