"""The drone's own versions of Python and TFLite, which scripts/toolchains installs."""

import pytest

from tests.shared_data import ROOT

TOOLCHAINS = ROOT / ".toolchains"


def _python(name, what):
    path = TOOLCHAINS / name / "bin" / "python"
    if not path.exists():
        pytest.skip(f"needs {what}: run scripts/toolchains")
    return path


def python36():
    return _python("python36", "Python 3.6")


def tflite28_python():
    return _python("tflite28", "Python 3.8 with tflite-runtime 2.8.0")
