import math
import time

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xiyolo_agent.errors import AgentError, ModelError
from xiyolo_agent.runners import benchmark_model
from xiyolo_agent.runners.benchmark_output import loop_period_ms

MODEL = "/data/m.tflite"


@pytest.fixture(autouse=True)
def _brief(monkeypatch):
    monkeypatch.setattr(benchmark_model, "WARM_UP_S", 0.1)


@pytest.fixture(params=["mai", "old"])
def build(request, board):
    if request.param == "old":
        board.remove("benchmark_model_mai")
        board.install_benchmark_model("benchmark_model", "old")
    return request.param


@pytest.fixture
def load(open_runner):
    return lambda delegate, **rest: open_runner("benchmark_model", delegate, **rest).load(MODEL)


def test_it_works_in_blocks_only(board, build, open_runner):
    runner = open_runner("benchmark_model", "gpu")
    assert runner.runtime.startswith(
        "benchmark_model_mai of TensorFlow Lite 2.17.2"
        if build == "mai"
        else "benchmark_model build"
    )
    loaded = runner.load(MODEL)
    assert loaded.latency_ms >= 20
    assert (loaded.split, loaded.delegated_share, loaded.outputs) == (False, 1.0, None)
    assert "--gpu_inference_for_sustained_speed=true" in board.read("stand-in/started")
    time.sleep(0.2)
    paused_ms = board.work_ms
    time.sleep(0.2)
    assert board.work_ms == paused_ms
    block = runner.run(0.5, None)
    assert block.inferences is None and block.end_s - block.start_s >= 0.5
    assert board.work_ms > paused_ms
    runner.unload()
    assert not [each for each in psutil.Process().children() if "--graph" in str(each.cmdline())]


@pytest.mark.usefixtures("build")
@pytest.mark.parametrize(
    ("behaviours", "message"),
    [
        ({"gpu": "absent"}, "on the CPU: GPU acceleration is unsupported"),
        ({"ignored_flag": "use_gpu"}, "on the CPU: Unconsumed cmdline flags: --use_g"),
        ({"gpu": "takes-nothing"}, r"took none .*\(GATHER, SOFTMAX\)"),
        ({"gpu": "fails"}, "could not compile the graph. Failed to apply GPU"),
        ({"inference": "fails"}, r"Node number 3 .* failed to invoke"),
        ({"inference": "crashes"}, "killed by SIGABRT"),
        ({"inference": "too-new"}, r"(2\.17\.2|build \w+) .*'RESIZE_NEAREST_NEIGHBOR'"),
    ],
)
def test_every_trap_ends_in_an_error(board, load, behaviours, message):
    board.behave(**behaviours)
    with pytest.raises(ModelError, match=message):
        load("gpu")


@pytest.mark.usefixtures("build")
def test_a_split_graph_gives_its_share_and_ops(board, load):
    board.behave(gpu="no-softmax")
    loaded = load("gpu")
    assert loaded.split and loaded.refused_ops == ["GATHER", "SOFTMAX"]
    assert loaded.delegated_share == pytest.approx(97 / 297)


@pytest.mark.parametrize(("fault", "message"), [("fails", "to invoke"), ("crashes", "SIGABRT")])
def test_a_failure_within_a_block_is_noticed(board, open_runner, fault, message):
    runner = open_runner("benchmark_model", "gpu")
    runner.load(MODEL)
    board.behave(inference=fault)
    with pytest.raises(ModelError, match=message):
        for _ in range(50):
            runner.run(0.2, None)


def test_the_npu_needs_a_build_with_nnapi(board, load):
    with pytest.raises(AgentError, match="benchmark_model_mai was built without --use_nnapi"):
        load("npu")
    board.install_benchmark_model("benchmark_model", "old")
    assert load("npu").delegated_share == 1.0
    started = board.read("stand-in/started")
    assert "--nnapi_accelerator_name=libunifiedhal-driver.so2" in started
    assert "--nnapi_use_burst_mode" not in started  # this build lacks it
    with pytest.raises(ModelError, match=r"accelerator: dsp\. Must be one of: \{libunified"):
        load("npu", accelerator="dsp")
    with pytest.raises(AgentError, match="would use the CPU"):
        load("npu", accelerator="nnapi-reference")
    board.behave(npu="no-softmax")
    assert load("npu")[1:3] == (True, None)
    board.behave(npu="absent")
    with pytest.raises(ModelError, match="NNAPI acceleration is unsupported"):
        load("npu")


def test_a_build_from_2020_proves_nothing(board, load):
    board.install_benchmark_model("benchmark_model_mai", "2020")
    with pytest.raises(ModelError, match="does not say that the GPU delegate took the model"):
        load("gpu")
    assert load("cpu").delegated_share == 1.0


def test_a_build_that_does_not_start_gives_the_loaders_reason(board, load):
    board.install("benchmark_model_mai", "echo 'version GLIBC_2.34 not found' >&2; exit 1")
    with pytest.raises(AgentError, match=r"does not start: version GLIBC_2\.34"):
        load("cpu")


def test_an_external_delegate_gets_its_options(board, load):
    load("npu", external_delegate="/qnn.so", external_delegate_options={"a": "1", "b": "2"})
    assert "_path=/qnn.so --external_delegate_options=a:1;b:2" in board.read("stand-in/started")


@pytest.mark.parametrize(
    ("line", "loop_s", "period_ms"),
    [
        ("INFO: count=11 first=56000 curr=1 min=1 max=1 avg=37818.2 std=4011", 0.416, 36),
        ("count=11 first=56000 curr=1 min=1 max=1 avg=37818.2 std=1 p5=1 median=1", 0.426, 37),
        ("count=11 first=56000 curr=1 min=1 max=1 avg=37818.2 std=4011", 0.0, 36),
        ("count=3 curr=36020(all same)", 0.1, 36.02),
        ("count=3 first=1234570 curr=1 min=1 max=1 avg=1.23457e+06 std=0", 3.0, 1234.57),
    ],
)
def test_the_period_leaves_out_the_first_and_includes_the_input_copy(line, loop_s, period_ms):
    assert loop_period_ms(line + "\n", loop_s) == pytest.approx(period_ms, rel=1e-4)


_PIECES = ["count=", "first=", "curr=", "avg=", "0", "7", "1.5", "e+0", "e", ".", " ", "(", "\n"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(_PIECES)).map("".join))
def test_any_statistics_give_a_period_or_an_error(tail):
    try:
        assert math.isfinite(loop_period_ms("count=2 curr=5 " + tail, 1.0))
    except ModelError as error:
        assert "timed no loop" in str(error)
