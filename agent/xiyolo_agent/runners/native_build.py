"""Compiles native.cc on the board, against the TensorFlow Lite that is installed there."""

import hashlib
import platform
import shutil
from pathlib import Path
from typing import List, Optional

from xiyolo_agent.receiver import home_folder
from xiyolo_agent.runners.base import UnavailableError, Wait
from xiyolo_agent.runners.child import run_to_end
from xiyolo_agent.system import system_path

SOURCE = Path(__file__).with_name("native.cc")
COMPILE_TIMEOUT_S = 600.0

_LIBRARY_FOLDERS = (
    "/usr/lib64",
    "/usr/lib",
    f"/usr/lib/{platform.machine()}-linux-gnu",
    "/usr/local/lib",
)
# The folders and libraries below are those that the vendor's own server is built with.
_INCLUDE_FOLDERS = ("flatbuffers/include", "abseil-cpp", "ruy")
_PARTS = (
    "XNNPACK absl_* ruy* cpuinfo clog farmhash fft2d_* flatbuffers eight_bit_int_gemm pthreadpool"
)
_DRIVERS = (
    "EGL_adreno GLESv2_adreno OpenCL CB llvm-qcom adreno_utils gsl "
    "cutils log sync glib-2.0 gthread-2.0 pcre z"
)


def built_program(delegate: Optional[str], wait: Wait) -> Path:
    """The program for one delegate, so that what another lacks cannot break it.

    With None it has no delegate of its own, and serves for external ones.
    """
    libraries = _libraries()
    feature = {"gpu": "GPU", "npu": "NNAPI"}.get(delegate or "")
    if delegate == "cpu" and any(path.stem == "libXNNPACK" for path in libraries):
        feature = "XNNPACK"
    # An SDK upgrade changes the libraries, and so the name.
    versions = [(path.name, path.stat().st_size, path.stat().st_mtime) for path in libraries]
    digest = hashlib.sha256(SOURCE.read_bytes() + repr((feature, versions)).encode())
    program = home_folder() / "native" / digest.hexdigest()[:16]
    if not program.exists():
        _compile(program, feature, libraries, wait)
    return program


def _find(pattern: str) -> List[Path]:
    """The libraries of that name, in the first folder that has any."""
    for folder in map(system_path, _LIBRARY_FOLDERS):
        for suffix in (".so", ".a"):
            found = sorted(path for path in folder.glob(f"lib{pattern}{suffix}") if path.exists())
            if found:
                return found
    return []


def _libraries() -> List[Path]:
    runtime = _find("tensorflow-lite")
    if not runtime:
        raise UnavailableError("libtensorflow-lite is not installed (on a VOXL: qrb5165-tflite)")
    if runtime[0].suffix == ".so":
        return runtime
    return runtime + [path for name in f"{_PARTS} {_DRIVERS}".split() for path in _find(name)]


def _compile(program: Path, feature: Optional[str], libraries: List[Path], wait: Wait) -> None:
    if not shutil.which("g++"):
        raise UnavailableError("there is no g++ to build it with")
    try:
        program.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UnavailableError(f"cannot write in {program.parent}: {error.strerror}") from None
    partial = program.with_suffix(".partial")
    includes = system_path("/usr/include")
    command = ["g++", "-std=c++17", "-O1", "-w", "-no-pie", str(SOURCE), "-o", str(partial)]
    command += [f"-DWITH_{feature}"] if feature else []
    command += [f"-I{includes / folder}" for folder in ("", *_INCLUDE_FOLDERS)]
    # In a group their order does not matter. The GPU's drivers leave symbols for run time.
    command += ["-Wl,--start-group", *map(str, libraries), "-Wl,--end-group"]
    command += ["-Wl,--unresolved-symbols=ignore-in-shared-libs", "-pthread", "-ldl", "-lrt"]
    code, _, log = run_to_end(command, wait, COMPILE_TIMEOUT_S)
    if code != 0:
        faults = [line for line in log.splitlines() if "error" in line or "undefined" in line]
        raise UnavailableError(f"it did not build: {(faults or [log])[0].strip()}")
    partial.replace(program)
