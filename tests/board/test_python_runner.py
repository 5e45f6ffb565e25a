"""External delegates in three real runtimes, and LiteRT's GPU accelerator on lavapipe."""

import sys

import numpy as np
import pytest

from tests.board import models
from tests.board.toolchain import compile_program, lavapipe_environment
from tests.toolchains import tflite28_python
from xiyolo_agent.errors import AgentError, ModelError
from xiyolo_agent.runners.base import tiny_model
from xiyolo_agent.runners.python_model import InterpreterModel

FP16 = str(tiny_model("fp16"))


def _reference(path):
    model = InterpreterModel(path, 1, None, [])
    model.infer()
    return model.sample_outputs()


@pytest.fixture(params=["litert", "tflite-runtime 2.8", "native"])
def through_plugin(request, board, open_runner, tmp_path):
    plugin = str(compile_program("accelerators.cc", tmp_path / "plugin.so", "-shared"))
    python = tflite28_python() if "2.8" in request.param else sys.executable
    if request.param == "native":
        board.install_tflite()

    def load(path, behaviour, library=plugin):
        runner = open_runner(
            "native" if request.param == "native" else "python",
            "npu",
            runner_python=str(python),
            external_delegate=library,
            external_delegate_options={"behaviour": behaviour},
        )
        return runner.load(path)

    return load


def test_an_external_delegate_has_to_prove_its_share(through_plugin, saved):
    model = saved(models.conv_then_softmax())
    whole = through_plugin(model, "takes-all")
    assert (whole.split, whole.delegated_share) == (False, 1.0)
    np.testing.assert_allclose(whole.outputs, _reference(model), atol=1e-4)
    assert through_plugin(model, "no-softmax")[1:4] == (True, 0.5, ["SOFTMAX"])
    with pytest.raises(ModelError, match=r"took none .*\(CONV_2D, SOFTMAX\)"):
        through_plugin(model, "takes-nothing")
    with pytest.raises(ModelError, match="could not be applied"):
        through_plugin(model, "fails")
    with pytest.raises(ModelError, match=r"/missing\.so: cannot open"):
        through_plugin(model, "", "/missing.so")


def test_an_op_too_new_is_named_with_the_runtime(open_runner, saved):
    runner = open_runner("python", runner_python=str(tflite28_python()))
    with pytest.raises(ModelError, match=r"tflite-runtime 2\.8\.0 .*'CONV_2D' version '99'"):
        runner.load(saved(models.from_the_future()))


def test_tflite_runtime_has_no_gpu(open_runner):
    with pytest.raises(AgentError, match="no GPU accelerator"):
        open_runner("python", "gpu", runner_python=str(tflite28_python()))


@pytest.fixture
def lavapipe(monkeypatch):
    for name, value in lavapipe_environment().items():
        monkeypatch.setenv(name, value)


@pytest.mark.usefixtures("lavapipe")
def test_the_gpu_accelerator_runs_on_a_device_marked_as_software(open_runner, saved):
    runner = open_runner("python", "gpu")
    assert runner.adapter.startswith("software Vulkan on the CPU: llvmpipe")
    whole = runner.load(FP16)
    assert (whole.split, whole.delegated_share) == (False, 1.0)
    np.testing.assert_allclose(whole.outputs, _reference(FP16), atol=0.01)
    assert runner.run(0.1, None).inferences > 0
    runner.unload()
    assert runner.load(saved(models.conv_then_softmax()))[1:4] == (True, 0.5, ["SOFTMAX"])
    runner.unload()
    with pytest.raises(ModelError, match=r"took none .*\(SOFTMAX\)"):
        runner.load(saved(models.only_softmax()))


@pytest.mark.usefixtures("lavapipe")
def test_a_software_device_is_never_used_unasked(open_runner, monkeypatch):
    monkeypatch.setenv("VK_ADD_DRIVER_FILES", lavapipe_environment()["VK_DRIVER_FILES"])
    monkeypatch.setenv("VK_LOADER_DRIVERS_SELECT", "lvp*")
    monkeypatch.delenv("VK_DRIVER_FILES")
    with pytest.raises(AgentError, match=r"only Vulkan device is llvmpipe.* runs on the CPU"):
        open_runner("python", "gpu")


@pytest.mark.usefixtures("lavapipe")
def test_a_machine_with_no_vulkan_driver_is_told_so(open_runner, monkeypatch):
    monkeypatch.setenv("VK_DRIVER_FILES", "/missing.json")
    with pytest.raises(AgentError, match="found no GPU; install the card's Vulkan driver"):
        open_runner("python", "gpu")
