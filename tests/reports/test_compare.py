import json
from dataclasses import replace

import numpy as np
import pytest

from tests.cli import run_cli, run_json
from tests.reports.examples import GPU_TRACES, RUN_FILE, result_of, saved
from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.comparison import compare
from xiyolo_host.reports.inputs import load_results
from xiyolo_host.reports.labels import labels_of
from xiyolo_host.results import Result


def test_real_traces_give_the_counter_s_ratio_and_no_difference_for_one_model():
    cases = ("yolo12n-640-long", "yolo12m-640-long", "yolo12n-640-blocks")
    larger, same = run_json("compare", *(GPU_TRACES / case for case in cases))
    assert (larger["baseline_label"], larger["label"]) == cases[:2]
    assert larger["ratio"]["low"] < 361.021 / 90.466 < larger["ratio"]["high"]
    assert larger["detectable"] is True
    assert same["verdict"] == "no detectable difference in net energy"


def test_the_interval_of_a_ratio_covers_95_in_100_and_agrees_with_the_verdict():
    random = np.random.default_rng(0)
    pairs = np.c_[random.normal(100, 15, 2000), random.normal(60, 10, 2000)]
    found = [compare([result_of("a", a, 29.4), result_of("b", b, 19.6)])[0] for a, b in pairs]
    assert np.mean([e.ratio.low < 0.6 < e.ratio.high for e in found]) == pytest.approx(0.95, 0.015)
    assert all(each.detectable != (each.ratio.low < 1 < each.ratio.high) for each in found)


def test_a_baseline_that_may_be_zero_gives_no_interval():
    (found,) = compare([result_of("a", 1, 2), result_of("b", 50)])
    assert (found.ratio.value, found.ratio.low, found.detectable) == (50, None, True)


@pytest.mark.parametrize(
    ("other", "named"),
    [
        (result_of("b", 50, delegate="npu"), "the model, delegate"),
        (result_of("b", 50, fps=30.0), "the model, fps"),
        (result_of("a", 50, delegate="npu", precision="int8"), "delegate.*precision"),
        (result_of("a", 50, sensor="hwmon"), "sensor"),
        (result_of("a", 50, simulated=True), "simulated"),
        (replace(result_of("a", 50, threads=2), model_sha256="other"), "the model, threads"),
    ],
)
def test_more_than_one_difference_is_refused_unless_allowed(other, named):
    results = [replace(result_of("a", 100), model_sha256="first"), other]
    with pytest.raises(XiyoloError, match=f"differ in {named}.*--allow"):
        compare(results)
    assert compare(results, allow=["all"])[0].ratio.value == 0.5


def test_what_comes_with_a_model_needs_no_allowance(tmp_path):
    def third_party(name, net_mj, **conditions):
        return replace(result_of(name, net_mj, **conditions), model_sha256=name)

    palm = third_party("models/Palm_lite.tflite", 100)
    ssd = third_party("models/ssd.tflite", 50, precision="uint8", delegate="gpu+cpu")
    path = saved(tmp_path / "r.json", ssd, palm, third_party("models/face.tflite", 10))
    output = run_cli("compare", path, "--baseline", "palm").stdout
    assert output.index("face.tflite: 90.0% less") < output.index("ssd.tflite: 50.0% less")
    assert "precision: uint8, where the baseline has fp16" in output
    assert "delegate: gpu+cpu, where the baseline has gpu" in output

    exported = [replace(each, untrained=True) for each in (palm, ssd)]
    with pytest.raises(XiyoloError, match=r"the model, precision \(fp16 against uint8\), so"):
        compare(exported)
    assert compare(exported, allow=["Precision,threads"])[0].ratio.value == 0.5


def test_one_model_may_differ_in_one_condition(tmp_path):
    path = saved(
        tmp_path / "r.json",
        result_of("a", 100, accelerator="Adreno"),
        result_of("a", 50, delegate="cpu"),
    )
    output = run_cli("compare", path).stdout
    assert "a (cpu): 50.0% less net energy" in output
    assert "delegate: cpu, where the baseline has gpu" in output
    assert run_json("compare", path, "--baseline", "a (cpu)")[0]["ratio"]["value"] == 2
    assert "'a (gpu)'" in run_cli("compare", path, "--baseline", "a", exit_code=2).stderr
    assert "threads" in run_cli("compare", path, "--allow", "colour", exit_code=2).stderr


def test_logs_without_marks_compare_mean_power_and_claim_nothing():
    logs = [Result(name, mean_power_w=watts) for name, watts in (("a", 4.0), ("b", 5.0))]
    (found,) = compare(logs)
    assert (found.measure, found.ratio.value, found.detectable) == ("mean_power_w", 1.25, None)
    with pytest.raises(XiyoloError, match="no figure in common"):
        compare([logs[0], replace(result_of("b", 5), mean_power_w=5.0)], allow=["all"])


def test_an_unreadable_file_is_named_and_the_rest_compared(tmp_path):
    path = saved(tmp_path / "r.json", result_of("a", 100), result_of("b", 50))
    outcome = run_cli("compare", path, tmp_path / "gone.json", exit_code=1)
    assert "50.0% less" in outcome.stdout
    assert "gone.json" in outcome.stderr
    assert "two results or more" in run_cli("compare", RUN_FILE, exit_code=1).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saved_results_read_back_the_same(tmp_path, encoding):
    (result,) = load_results(RUN_FILE)
    assert result.total_mj
    assert load_results(saved(tmp_path / "R.JSON", result, encoding=encoding)) == [result]


@pytest.mark.parametrize("text", ["", "[]", "[1]", "{", '{"map50": 1}', "[" * 100_000])
def test_other_json_is_refused_by_name(tmp_path, text):
    (tmp_path / "r.json").write_text(text)
    (result,) = load_results(tmp_path / "r.json")
    assert "r.json is not the --json output" in result.error


def test_any_damaged_value_gives_a_comparison_or_a_message(tmp_path):
    sound, path = result_of("a", 100).to_json(), tmp_path / "r.json"
    refused = 0
    for key in sound:
        for value in (None, "x", -1, 0, float("nan"), 10**400, [], {"gain": "x"}):
            path.write_text(json.dumps([sound, sound | {key: value}]))
            try:
                json.dumps(compare(load_results(path))[0].to_json(), allow_nan=False)
            except XiyoloError:
                refused += 1
    assert 0 < refused < 8 * len(sound)


def test_labels_are_short_distinct_and_say_simulated():
    results = [
        result_of("models/a.tflite", 1),
        result_of("models/b.tflite", 1, simulated=True),
        result_of("c", 1),
        result_of("c", 1),
        result_of("d", 1, threads=2),
        result_of("d", 1, threads=4),
    ]
    assert labels_of(results) == [
        *("a.tflite", "b.tflite (simulated)", "c #1", "c #2", "d (2 threads)", "d (4 threads)")
    ]
