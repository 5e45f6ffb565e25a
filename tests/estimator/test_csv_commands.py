import json

import pandas as pd
import pytest

from tests.cli import run_cli, run_json
from tests.estimator.detectors import ENERGY_CSV, OPS_CSV
from tests.shared_data import shared_data
from xiyolo_estimator.csv_samples import read_op_tables, read_samples
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.op_table import Op

TARGET = "h100-fp16-b8"
OPS = """model,op,kernel,stride,groups,in_channels,in_elements,out_shape,weights,macs
007,conv,3,2,1,3,768,1x8x8x8,216,13824
007,silu,0,0,0,8,512,1x8x8x8,0,0
"""


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """The energies of every eleventh detector, and the ops of those and of two more."""
    energies, ops = pd.read_csv(ENERGY_CSV), pd.read_csv(OPS_CSV)
    models = energies["model"].unique()[::11]
    path = tmp_path_factory.mktemp("tables") / "ops.csv"
    ops[ops["model"].isin([*models, "a020", "yolo11s@640"])].to_csv(path, index=False)
    return energies[energies["model"].isin(models)], path


@pytest.fixture
def fit(tables, tmp_path):
    def run(*arguments, energies=tables[0], exit_code=0):
        energies.to_csv(tmp_path / "energy.csv", index=False)
        files = (
            "--energy",
            tmp_path / "energy.csv",
            "--ops",
            tables[1],
            "--out",
            tmp_path / "e.json",
        )
        return run_cli("fit", *files, *arguments, exit_code=exit_code)

    return run


def test_fit_then_predict_unseen_networks(fit, tables, tmp_path):
    report = json.loads(fit("--target", TARGET.upper(), "--json").stdout)
    assert (report["samples"], report["sources"]) == (17, ["h100-fp16-b1", "h100-fp32-b1"])
    assert report["held_out_method"] == "leave-one-out"
    predictions = run_json("predict", "--estimator", tmp_path / "e.json", "--ops", tables[1])
    assert [each["model"] for each in predictions] == list(read_op_tables(tables[1]))
    measured = pd.read_csv(ENERGY_CSV).set_index(["device", "model"]).loc[TARGET]
    for each in predictions:
        assert each["net_mj_low"] < each["net_mj"] < each["net_mj_high"]
        assert each["net_mj"] == pytest.approx(measured["net_mj"][each["model"]], rel=0.15)
        assert each["latency_ms"] == pytest.approx(measured["latency_ms"][each["model"]], rel=0.15)


def test_every_kind_of_model_is_predicted_in_the_order_given(fit, tables, tmp_path):
    fit("--target", TARGET)
    run_cli("export", "yolov8n@96", "--out", tmp_path / "v8.tflite", "--no-check")
    models = [str(tmp_path / "v8.tflite"), "a020", "yolov8n@96", "a020"]
    arguments = "predict", *models, "--estimator", tmp_path / "e.json", "--ops", tables[1]
    predictions = run_json(*arguments, "--explain")
    assert [each["model"] for each in predictions] == models
    assert predictions[0]["net_mj"] == pytest.approx(predictions[2]["net_mj"])
    assert "head" in predictions[2]["by_stage_mj"]
    shown = run_cli(*arguments, "--explain")
    assert "Predicted for one inference, from measured results" in shown.stdout
    assert "conv 3x3" in shown.stdout
    assert "yolov8n@96: It lies outside the measured models" in shown.stderr


def test_a_folder_of_third_party_files_is_predicted(fit, tmp_path):
    fit("--target", TARGET)
    predictions = run_json(
        "predict", shared_data("tflite-models"), "--estimator", tmp_path / "e.json"
    )
    assert len(predictions) == 8
    assert "kws_ref_model" in min(predictions, key=lambda each: each["net_mj"])["model"]


def test_what_is_missing_is_named(fit, tables, tmp_path):
    estimator = ("--estimator", tmp_path / "e.json")
    assert "`xiyolo-host calibrate`" in run_cli("predict", *estimator, exit_code=1).stderr
    fit("--target", TARGET)
    shown = run_cli("predict", "a999", "--ops", tables[1], *estimator, exit_code=1)
    assert "has no model 'a999'. It lists yolov5n@320" in shown.stderr


def test_the_target_must_be_named_among_several_devices(fit, tables):
    assert "h100-fp16-b1, h100-fp16-b8" in fit(exit_code=2).stderr
    assert "no device 'npu'" in fit("--target", "npu", exit_code=2).stderr
    assert "17 measured results" in fit(energies=tables[0].query("device == @TARGET")).stdout


def test_joules_among_millijoules_are_noticed(fit, tables):
    energies = tables[0].copy()
    energies.loc[energies["device"] != TARGET, "net_mj"] /= 1000
    assert "Check that both are in mJ" in fit("--target", TARGET, energies=energies).stderr
    energies.loc[energies["model"] == "yolov5n@320", "net_mj"] /= 1000
    refusal = fit("--target", TARGET, energies=energies, exit_code=1).stderr
    assert "yolov5n@320 (0.0154129 mJ)" in refusal


def test_seconds_among_milliseconds_are_refused(fit, tables):
    energies = tables[0].query("device == @TARGET").reset_index(drop=True)
    energies.loc[1, "latency_ms"] = float("nan")
    fit(energies=energies)
    energies.loc[0, "latency_ms"] /= 1000
    assert "yolov5n@320 (0.0001376 ms)" in fit(energies=energies, exit_code=1).stderr


def test_a_misspelt_device_does_not_lose_its_row_silently(fit, tables):
    energies = tables[0].query("device == @TARGET").reset_index(drop=True)
    energies.loc[0, "device"] = "h100-fp16-8b"
    assert "only result of h100-fp16-8b" in fit("--target", TARGET, energies=energies).stderr


def test_endless_intervals_give_a_fit(fit, tables):
    energies = tables[0].assign(net_mj_low=0, net_mj_high=1e300)
    assert "17 measured results" in fit("--target", TARGET, energies=energies).stdout


def test_rows_that_cannot_be_used_are_named(fit, tables):
    energies = tables[0].query("device == @TARGET").reset_index(drop=True).assign(simulated=False)
    energies.loc[0:1, "net_mj"] = [float("nan"), -0.2]
    energies.loc[2, "simulated"] = True
    energies.loc[6, "net_mj"] *= 5
    outcome = fit(energies=energies)
    assert "14 measured results" in outcome.stdout
    assert f"Left out: {', '.join(energies['model'][:2])}." in outcome.stderr
    assert "Simulated results stay out" in outcome.stderr
    assert f"{energies['model'][6]} measured" in outcome.stderr
    energies.loc[4, "model"] = "mine"
    assert "line 6" in fit(energies=energies, exit_code=1).stderr


def test_earlier_work_is_kept(fit, tmp_path):
    out = tmp_path / "e.json"
    out.write_text("notes")
    assert "Choose another --out" in fit("--target", TARGET, exit_code=1).stderr
    assert out.read_text() == "notes"
    out.unlink()
    fit("--target", TARGET)
    first = out.read_bytes()
    assert "e.json.previous" in fit("--target", "h100-fp16-b1").stderr
    assert (tmp_path / "e.json.previous").read_bytes() == first != out.read_bytes()


@pytest.mark.parametrize("arguments", [[], ["--energy", "e.csv"], ["runs", "--ops", "o.csv"]])
def test_fit_takes_runs_or_both_tables(arguments):
    assert "either RESULTS" in run_cli("fit", *arguments, "--out", "e.json", exit_code=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        OPS,
        "\ufeffMy networks\r\n\r\n" + OPS.upper().replace(",", ";").replace("\n", "\r\n"),
        OPS.replace("1x8x8x8", '"[1, 8, 8, 8]"').replace("silu,0,0,0", "silu,,,"),
        OPS.replace("13824", "1.3824E+04").replace(",0,0\n", ",,\n"),
    ],
)
def test_an_op_table_as_people_save_it(tmp_path, text):
    (tmp_path / "ops.csv").write_bytes(text.encode())
    assert read_op_tables(tmp_path / "ops.csv")["007"].ops == (
        Op("conv", 3, 2, 1, 3, 768, (1, 8, 8, 8), 216, 13824),
        Op("silu", 0, 0, 0, 8, 512, (1, 8, 8, 8)),
    )


@pytest.mark.parametrize("shape", ["1x8x4x16", "1x4x16x8", "8x4x16", "4x16x8"])
def test_the_weights_tell_which_axis_has_the_channels(tmp_path, shape):
    (tmp_path / "ops.csv").write_text(OPS.replace("1x8x8x8", shape))
    ops = read_op_tables(tmp_path / "ops.csv")["007"].ops
    assert [op.out_shape for op in ops] == [(1, 8, 4, 16)] * 2


def test_a_stack_of_like_blocks_is_not_taken_for_a_table_pasted_twice(tmp_path):
    block = "m,conv,1,1,1,8,512,1x8x8x8,64,4096\nm,silu,0,0,0,8,512,1x8x8x8,0,0\n"
    (tmp_path / "ops.csv").write_text(OPS + block * 2)
    assert len(read_op_tables(tmp_path / "ops.csv")["m"].ops) == 4


def test_names_match_in_any_case_and_simulated_is_never_guessed(tmp_path):
    files = tmp_path / "energy.csv", tmp_path / "ops.csv"
    files[1].write_text(OPS.replace("007", "Mine"))
    rows = "model,device,net_mj,simulated\nMINE,gpu,10,N\nmine,gpu,11,TRUE\n"
    files[0].write_text(rows)
    samples = read_samples(*files)["gpu"]
    assert [(each.model, each.simulated) for each in samples] == [("Mine", False), ("Mine", True)]
    files[0].write_text(rows.replace("TRUE", "measured"))
    with pytest.raises(XiyoloError, match="line 3: 'simulated'"):
        read_samples(*files)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OPS.replace("512", "-512"), "line 3: 'in_elements'"),
        (OPS.replace("13824", "0.0138"), "line 2: 'macs'"),
        (OPS.replace("13824", ""), "line 2: 'macs'"),
        (OPS.replace("conv,3", "conv,"), "line 2: 'kernel'"),
        (OPS.replace("1x8x8x8,0", "1x?x8,0"), "line 3: .* is not a shape"),
        (OPS.replace("macs", "flops"), "'macs'"),
        (OPS + OPS.partition("\n")[2], "twice"),
    ],
)
def test_a_bad_op_table_names_its_fault(tmp_path, text, message):
    (tmp_path / "ops.csv").write_text(text)
    with pytest.raises(XiyoloError, match=message):
        read_op_tables(tmp_path / "ops.csv")


def test_an_energy_table_gives_intervals_and_needs_millijoules(tmp_path):
    (tmp_path / "ops.csv").write_text(OPS)
    rows = "Model,Device,Net (mJ),net_mj_low,net_mj_high\n007,GPU,10,9.02,10.98\n007,gpu,11,,\n"
    (tmp_path / "energy.csv").write_text(rows)
    (samples,) = read_samples(tmp_path / "energy.csv", tmp_path / "ops.csv").values()
    assert [sample.relative_sd for sample in samples] == pytest.approx([0.05, 0])
    (tmp_path / "energy.csv").write_text(rows.replace("(mJ)", "(J)"))
    with pytest.raises(XiyoloError, match="no column 'net_mj'"):
        read_samples(tmp_path / "energy.csv", tmp_path / "ops.csv")
