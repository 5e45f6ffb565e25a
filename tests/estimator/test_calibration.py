"""`calibrate` on the simulated device, and `fit` on its run files under edited conditions."""

import json
import shutil
from pathlib import Path

import pytest

from tests.cli import run_cli, run_json
from tests.estimator.detectors import ENERGY_CSV
from xiyolo_search.datasets import write_shapes_dataset
from xiyolo_search.networks.loading import load_network


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibration")
    data = write_shapes_dataset(folder / "data", train_images=4, held_out_images=2, size=(64, 96))
    arguments = "calibrate", "--device", "sim", "--data", data, "--samples", 3, "--threads", 1
    arguments += "--max-seconds", 5, "--runner", "python"
    return arguments, run_json(*arguments, "--out", folder / "out")


@pytest.fixture
def runs(calibrated, tmp_path):
    """Copies the three run files to a folder, with changes to their headers."""

    def copy(name, count=3, precision="fp16", **header):
        (folder := tmp_path / name).mkdir()
        for result in calibrated[1]["results"][:count]:
            path = Path(result["run_file"])
            records = map(json.loads, path.read_text().replace("fp16", precision).splitlines())
            edited = (each | header if each["type"] == "header" else each for each in records)
            (folder / path.name).write_text("".join(json.dumps(each) + "\n" for each in edited))
        return folder

    return copy


def test_networks_of_the_data_are_measured_and_fitted(calibrated):
    _, report = calibrated
    assert (report["samples"], report["simulated"]) == (3, True)
    assert report["held_out_method"] == "leave-one-out"
    assert Path(report["plot_file"]).read_bytes().startswith(b"\x89PNG")
    for result in report["results"]:
        graph = load_network(result["model"], classes=3).graph
        assert graph.size.height <= 64 and graph.size.width <= 96


def test_every_prediction_from_simulated_results_says_so(calibrated):
    arguments = "predict", "--estimator", calibrated[1]["estimator_file"]
    (prediction,) = run_json(*arguments)
    assert (prediction["model"], prediction["simulated"]) == ("xiyolo-n", True)
    assert prediction["latency_ms"] > 0
    assert "SIMULATED" in run_cli(*arguments).stdout


def test_a_file_of_another_precision_is_flagged(calibrated, tmp_path):
    file = tmp_path / "full.tflite"
    run_cli("export", "yolov8n@64", "--out", file, "--precision", "fp32", "--no-check")
    outcome = run_cli("predict", file, "--estimator", calibrated[1]["estimator_file"])
    assert "The file is fp32, but the prediction is for its ops at fp16" in outcome.stderr


def test_calibration_resumes_where_it_was_cut_off(calibrated, tmp_path):
    arguments, first = calibrated
    out = shutil.copytree(Path(first["estimator_file"]).parent, tmp_path / "out")
    cut = out / Path(first["results"][1]["run_file"]).name
    cut.write_text("".join(cut.read_text().splitlines(keepends=True)[:10]))
    second = run_json(*arguments, "--out", out)
    assert [result["reused"] for result in second["results"]] == [True, False, True]
    assert second["samples"] == 3


@pytest.mark.parametrize("count", [1, 5000])
def test_a_count_that_cannot_be_chosen_is_refused(tmp_path, count):
    arguments = "calibrate", "--device", "sim", "--samples", count, "--out", tmp_path
    assert "--samples must be from 2" in run_cli(*arguments, exit_code=2).stderr


@pytest.mark.parametrize(("name", "value"), [("threads", 4), ("runtime", "tflite-runtime 2.8.0")])
def test_unlike_conditions_are_never_one_device(runs, tmp_path, name, value):
    arguments = "fit", runs("a"), runs("b", 2, **{name: value}), "--out", tmp_path / "e.json"
    assert f"--target '{name}={value}'" in run_cli(*arguments, exit_code=1).stderr
    assert "No results match" in run_cli(*arguments, "--target", "npu", exit_code=1).stderr
    report = run_json(*arguments, "--target", f"{name}={value}")
    assert (report["samples"], len(report["sources"])) == (2, 1)


def test_simulated_runs_stay_out_of_a_real_estimator(runs, tmp_path):
    real = runs("real", 2, simulated=False, board="VOXL 2")
    report = run_json("fit", runs("sim"), real, "--out", tmp_path / "e.json")
    assert (report["samples"], report["sources"], report["simulated"]) == (2, [], False)
    assert "Simulated results stay out" in report["warnings"][0]


def test_split_graphs_stay_out_unless_asked_for(runs, tmp_path):
    folder = runs("runs", delegate="gpu", split=True, delegated_share=0.4)
    shutil.copytree(runs("whole", 2, delegate="gpu"), folder, dirs_exist_ok=True)
    arguments = "fit", folder, "--out", tmp_path / "e.json"
    report = run_json(*arguments)
    assert report["samples"] == 2
    assert "--include-split" in report["warnings"][0]
    assert "delegate=gpu," in report["device"]
    report = run_json(*arguments, "--include-split")
    assert report["samples"] == 3
    assert "delegate=gpu+cpu," in report["device"]


def test_int8_graphs_that_leave_only_their_float_ends_to_the_cpu_are_kept(runs, tmp_path):
    npu = {"delegate": "npu", "precision": "int8", "split": True}
    folder = runs("runs", delegated_share=0.7, **npu)
    shutil.copytree(runs("ends", 2, delegated_share=0.97, **npu), folder, dirs_exist_ok=True)
    report = run_json("fit", folder, "--target", "npu", "--out", tmp_path / "e.json")
    assert report["samples"] == 2
    assert "delegate=npu+cpu," in report["device"]


def test_calibration_gives_up_early_if_every_graph_is_split(calibrated, runs):
    arguments = *calibrated[0], "--out", runs("out", split=True, delegated_share=0.4)
    assert "first 3 networks all ran partly" in run_cli(*arguments, exit_code=1).stderr
    results = run_json(*arguments, "--include-split")["results"]
    assert [result["reused"] for result in results] == [True] * 3


def test_a_run_counts_once_and_a_damaged_one_is_named(runs, tmp_path):
    folder = runs("runs")
    (folder / "bad.jsonl").write_text('{"type":"run"\n')
    report = run_json("fit", folder, min(folder.glob("*.*.jsonl")), "--out", tmp_path / "e.json")
    assert report["samples"] == 3
    assert "bad.jsonl" in report["warnings"][0]


def test_what_holds_no_runs_is_refused(tmp_path):
    out = "--out", tmp_path / "e.json"
    assert "no file or folder" in run_cli("fit", tmp_path / "absent", *out, exit_code=1).stderr
    assert "no run files" in run_cli("fit", tmp_path, *out, exit_code=1).stderr
    assert "--energy" in run_cli("fit", ENERGY_CSV, *out, exit_code=1).stderr
    assert not out[1].exists()
