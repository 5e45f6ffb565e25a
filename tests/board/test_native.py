"""The native runner, built and run against Debian's TensorFlow Lite."""

import os
import shutil
import time

import numpy as np
import pytest

from tests.board import models
from tests.board.toolchain import libtflite
from xiyolo_agent.errors import AgentError, ModelError
from xiyolo_agent.runners.base import tiny_model
from xiyolo_agent.runners.python_model import InterpreterModel
from xiyolo_search.export.tflite import export_tflite
from xiyolo_search.networks.loading import load_network

FP16, INT8 = str(tiny_model("fp16")), str(tiny_model("int8"))


@pytest.fixture(autouse=True)
def _with_tflite(board):
    board.install_tflite()


@pytest.fixture
def plain_debian(board):
    """The shared library alone, with none of the stand-in delegates."""
    shutil.rmtree(board.root / "usr/lib64")
    (board.root / "usr/lib64").mkdir()
    (library,) = libtflite().glob("usr/lib/*/libtensorflow-lite.so")
    (board.root / "usr/lib64" / library.name).symlink_to(library)


@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_the_tiny_models_are_up_to_date(precision):
    assert tiny_model(precision).read_bytes() == models.one_conv(precision)


@pytest.mark.usefixtures("plain_debian")
def test_it_computes_what_litert_does_from_the_same_noise(open_runner, saved):
    runner = open_runner("native")
    assert runner.runtime.startswith("TensorFlow Lite 2.")
    detector = saved(export_tflite(load_network("xiyolo-n@64")))
    for path, tolerance in ((FP16, 1e-5), (INT8, 1), (detector, 1e-3)):
        reference = InterpreterModel(path, 1, None, [])
        reference.infer()
        outputs = runner.load(path).outputs
        np.testing.assert_allclose(outputs, reference.sample_outputs(), atol=tolerance)
        assert np.std(outputs) > 0
        runner.unload()


@pytest.mark.usefixtures("plain_debian")
def test_blocks_are_counted_on_the_agents_clock(open_runner):
    runner = open_runner("native")
    runner.load(FP16)
    before_s = time.monotonic()
    flat_out, paced = runner.run(0.2, None), runner.run(1.0, [0.0, 0.1, 0.2])
    assert before_s < flat_out.start_s < flat_out.end_s < paced.start_s
    assert paced.start_s + 0.999 < paced.end_s < time.monotonic()
    assert flat_out.inferences > 3 and 0 < len(flat_out.latencies_ms) <= 200
    assert flat_out.inferences * flat_out.latency_ms <= 1000 * (flat_out.end_s - flat_out.start_s)
    assert paced.inferences == len(paced.latencies_ms) == 3
    assert runner.peak_memory_mb() > 1


@pytest.mark.parametrize(
    ("delegate", "model", "started"),
    [
        ("cpu", FP16, "xnnpack threads=1"),
        ("gpu", FP16, "gpu sustained fp16"),
        ("npu", INT8, "npu libunifiedhal-driver.so2"),
    ],
)
def test_each_delegate_gets_the_vendors_options(board, open_runner, delegate, model, started):
    loaded = open_runner("native", delegate).load(model)
    assert board.read("stand-in/started") == started
    assert (loaded.split, loaded.delegated_share) == (False, 1.0)
    assert loaded.latency_ms >= 20


def test_a_split_graph_gives_its_share_and_ops(board, open_runner, saved):
    board.behave(gpu="no-softmax")
    loaded = open_runner("native", "gpu").load(saved(models.conv_then_softmax()))
    assert (loaded.split, loaded.delegated_share, loaded.refused_ops) == (True, 0.5, ["SOFTMAX"])


@pytest.mark.parametrize(
    ("behaviour", "model", "message"),
    [
        ("", FP16, r"took none of the model's ops \(CONV_2D\)"),
        ("fails", INT8, "The driver could not compile the graph"),
        ("crashes", INT8, "killed by SIGABRT"),
    ],
)
def test_no_failure_of_the_npu_runs_on_the_cpu(board, open_runner, behaviour, model, message):
    board.behave(npu=behaviour)
    with pytest.raises(ModelError, match=message):
        open_runner("native", "npu").load(model)


@pytest.mark.parametrize("board", ["1.5"], indirect=True)
def test_an_op_too_new_is_named_with_the_runtime(open_runner, saved):
    with pytest.raises(ModelError, match=r"Lite 2\.8\.0 .* 'CONV_2D' version '99'"):
        open_runner("native", "npu").load(saved(models.from_the_future()))


@pytest.mark.parametrize("content", [b"", b"not a model", models.one_conv("fp16")[:500]])
def test_a_damaged_model_is_refused(open_runner, saved, content):
    with pytest.raises(ModelError, match="did not load"):
        open_runner("native").load(saved(content))


@pytest.mark.parametrize("name", ["qti-dsp", "nnapi-reference", ""])
def test_an_unknown_or_cpu_accelerator_is_answered_with_the_real_ones(open_runner, name):
    with pytest.raises(AgentError, match=r"one of libunifiedhal-driver\.so0, [\w-]+\.so2$"):
        open_runner("native", "npu", accelerator=name)


def test_a_board_without_nnapi_is_told_so_by_every_runner(board, open_runner):
    board.behave(npu="absent")
    with pytest.raises(AgentError) as caught:
        open_runner(None, "npu")
    assert "native: NNAPI has no accelerator here" in str(caught.value)
    assert "benchmark_model_mai was built without --use_nnapi" in str(caught.value)


def test_it_is_built_once_and_again_for_another_sdk(board, open_runner):
    open_runner("native")
    board.remove("g++")
    open_runner("native")
    os.utime(board.root / "usr/lib64/libtensorflow-lite.a", (0, 0))
    with pytest.raises(AgentError, match=r"no g\+\+"):
        open_runner("native")


@pytest.mark.parametrize("fault", ["no headers", "no compiler", "crashes"])
def test_the_gpu_falls_back_to_benchmark_model(board, open_runner, fault):
    assert open_runner(None, "gpu", runner_python="python3").name == "native"
    if fault == "crashes":
        board.behave(gpu="crashes")
    else:
        shutil.rmtree(os.environ["XIYOLO_HOME"])
        (board.root / ("bin/g++" if fault == "no compiler" else "usr/include/tensorflow")).unlink()
    assert open_runner(None, "gpu", runner_python="python3").name == "benchmark_model"


def test_a_failed_build_gives_the_compilers_reason(board, open_runner):
    (board.root / "usr/include/tensorflow").unlink()
    with pytest.raises(AgentError, match=r"did not build: .*interpreter\.h: No such file"):
        open_runner("native")
