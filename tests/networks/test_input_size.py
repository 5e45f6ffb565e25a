"""`--size` and `--data` mean one thing in every command."""

from pathlib import Path

import pytest

from tests.cli import run_json
from tests.networks.genomes import uniform_genome
from tests.networks.stored import write_run
from xiyolo_estimator.estimator import Estimator
from xiyolo_host.estimation.predicting import predict
from xiyolo_host.models import prepare_model
from xiyolo_host.optimizing.reference import _table_and_size
from xiyolo_search.datasets import load_dataset, write_shapes_dataset
from xiyolo_search.networks.genome import write_genome
from xiyolo_search.networks.loading import load_network
from xiyolo_search.networks.size import Size
from xiyolo_search.training.train import network_for

ESTIMATOR = Path(__file__).parents[1] / "estimator" / "fixtures" / "estimator-v1.json"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Images of 120x60 px, and a genome file and a run of 96x64."""
    folder = tmp_path_factory.mktemp("sizes")
    write_shapes_dataset(folder / "data", 2, 2, (60, 120))
    write_genome(folder / "genome.toml", uniform_genome())
    write_run(folder / "run", uniform_genome())
    return folder


@pytest.mark.parametrize(
    ("model", "size", "expected"),
    [
        ("yolov8n", None, "128x64"),
        ("xiyolo-n", None, "128x64"),
        ("genome.toml", None, "96x64"),
        ("run", None, "96x64"),
        ("run", "192", "192x96"),
        ("genome.toml", 64, "64x32"),
        ("genome.toml", "64x64", "64"),
        ("genome.toml", Size(64, 64), "64"),
        ("yolov8n@64", "192", "64"),
    ],
)
def test_the_size_beside_data(folder, monkeypatch, model, size, expected):
    monkeypatch.chdir(folder)
    dataset = load_dataset("data")
    assert str(load_network(model, size=size, dataset=dataset).graph.size) == expected
    assert str(network_for(model, dataset, size).graph.size) == expected


def test_large_images_give_640_px(tmp_path):
    dataset = load_dataset(write_shapes_dataset(tmp_path, 1, 1, (720, 1280)))
    assert str(load_network("yolov8n", dataset=dataset).graph.size) == "640x352"


def test_measure_predict_export_and_eval_agree(folder, tmp_path):
    model, data, out = str(folder / "genome.toml"), folder / "data", tmp_path / "model.tflite"
    for command in (["export", model, "--out", out, "--no-check"], ["eval", model]):
        document = run_json(*command, "--data", data, "--size", 64)
        assert (document["width_px"], document["height_px"]) == (64, 32)
    assert prepare_model(model, dataset=load_dataset(data), size="64").content == out.read_bytes()
    estimator = Estimator.load(ESTIMATOR)
    (by_data,) = predict(model, estimator, data=data, size="64")
    assert by_data.net_mj == predict(f"{model}@64x32", estimator)[0].net_mj


def test_a_square_reference_for_a_budget_stays_square_beside_data(folder):
    _, size = _table_and_size("yolov8n@64", uniform_genome(), folder / "data")
    assert load_dataset(folder / "data").input_size(size) == (64, 64)


def test_a_built_in_genome_in_a_budget_is_the_network_that_would_be_measured(folder):
    table, size = _table_and_size("xiyolo-n", uniform_genome(), folder / "data")
    measured = prepare_model("xiyolo-n", dataset=load_dataset(folder / "data"), size=size)
    assert table.macs == measured.op_table.macs
