"""`search` and `scale`, on a real if barely trained supernet."""

import shutil
from pathlib import Path

import pytest

from tests.cli import run_cli, run_json
from xiyolo_search.datasets import load_dataset, write_shapes_dataset
from xiyolo_search.networks.genome import read_genome, write_genome
from xiyolo_search.networks.size import Size
from xiyolo_search.search.scaling import scaled
from xiyolo_search.search.space import Space, nano_skeleton
from xiyolo_search.training.settings import Settings
from xiyolo_search.training.supernet import train_supernet


@pytest.fixture(scope="module")
def folder(tmp_path_factory, estimator):
    folder = tmp_path_factory.mktemp("search")
    data = write_shapes_dataset(folder / "data", train_images=16, held_out_images=4)
    space = Space(scaled(nano_skeleton(Size(128, 160), classes=3), -2))
    train_supernet(space, load_dataset(data), folder / "supernet", Settings(epochs=1))
    estimator.save(folder / "estimator.json")
    return folder


@pytest.fixture
def search(folder, tmp_path):
    inputs = ("--supernet", folder / "supernet", "--estimator", folder / "estimator.json")
    return ("search", *inputs, "--out", tmp_path / "out", "--evaluations", 6)


def test_search_writes_a_winner_that_other_commands_take(folder, search, tmp_path):
    found = run_json(*search, "--budget", "0.9x:yolo12n")
    winner = found["winner"]
    models = ("yolo12n@128x96", winner["file"])
    reference, predicted = run_json(
        "predict", *models, "--estimator", folder / "estimator.json", "--data", folder / "data"
    )
    assert found["budget_mj"] == pytest.approx(0.9 * reference["net_mj"])
    assert winner["energy_source"] == "predicted"
    assert winner["net_mj"] == pytest.approx(predicted["net_mj"])
    assert winner["net_mj_high"] <= found["budget_mj"]
    assert all(read_genome(Path(subnet["file"])) for subnet in found["front"])
    assert (tmp_path / "out/front.png").read_bytes().startswith(b"\x89PNG")

    shown = run_cli(*search, "--budget", "0.9x:yolo12n")
    assert f"Budget: {found['budget_mj']:.4g} mJ" in shown.stderr
    assert f"to {reference['net_mj_high']:.3g}, predicted)" in shown.stderr
    assert "(predicted)" in shown.stdout
    assert "Kept the earlier" not in shown.stderr


def test_search_resumes_to_the_same_result_and_never_reads_the_test_split(folder, search, tmp_path):
    whole = run_json(*search, "--budget", 50)
    shutil.rmtree(tmp_path / "out")
    data = shutil.copytree(folder / "data", tmp_path / "moved")
    for labels in (data / "labels/test").iterdir():
        labels.write_text("0 0.5 0.5 0.1 0.1")
    in_pieces = (*search, "--budget", 50, "--data", data)
    for _ in range(2):
        assert not run_json(*in_pieces, "--max-minutes", 1e-9)["finished"]
    assert len(list(tmp_path.glob("out/cache/val-*/scores-*/*.json"))) == 2
    assert run_json(*in_pieces) == whole


def test_other_images_with_the_same_labels_are_scored_anew(folder, search, tmp_path):
    data = shutil.copytree(folder / "data", tmp_path / "thermal")
    first_score = (*search, "--budget", 50, "--data", data, "--max-minutes", 1e-9)
    run_cli(*first_score)
    shutil.copy(data / "images/test/0000.jpg", data / "images/val/0000.jpg")
    run_cli(*first_score)
    first, again = tmp_path.glob("out/cache/val-*/scores-*/*.json")
    assert first.name == again.name


def test_another_devices_estimator_is_refused_before_any_scoring(search, tmp_path):
    refusal = run_cli(*search, "--budget", 50, "--device", "sim", exit_code=1)
    assert "The estimator is for [h100" in refusal.stderr
    assert not (tmp_path / "out").exists()


def test_another_budget_keeps_the_earlier_winner(search, tmp_path):
    run_cli(*search, "--budget", 50)
    earlier = (tmp_path / "out/winner.toml").read_text()
    assert "Kept the earlier" in run_cli(*search, "--budget", 60).stderr
    assert (tmp_path / "out/winner.1.toml").read_text() == earlier


@pytest.mark.parametrize("budget", ["0.001", "0", "nan"])
def test_an_impossible_budget_ends_before_any_scoring(search, tmp_path, budget):
    refusal = run_cli(*search, "--budget", budget, exit_code=1)
    assert "least that is feasible is --budget" in refusal.stderr
    assert not (tmp_path / "out").exists()


@pytest.fixture
def nano_file(tmp_path):
    write_genome(tmp_path / "nano.toml", nano_skeleton(Size(320, 416), classes=4))
    return tmp_path / "nano.toml"


def test_each_scale_takes_about_twice_the_energy_of_the_last(folder, nano_file, tmp_path):
    scale = ("scale", nano_file, "--out", tmp_path / "out")
    n, s, m = run_json(*scale, "--estimator", folder / "estimator.json")
    assert read_genome(Path(n["file"])) == read_genome(nano_file)
    assert 1.5 < s["net_mj"] / n["net_mj"] < 2.6
    assert 1.5 < m["net_mj"] / s["net_mj"] < 2.6
    assert "m.toml" in run_cli(*scale).stdout


def test_scaling_to_budgets_fills_each(folder, nano_file, tmp_path):
    scale = ("scale", nano_file, "--out", tmp_path, "--estimator", folder / "estimator.json")
    smaller, larger = run_json(*scale, "--budget", 12, "--budget", 100)
    assert 9 < smaller["net_mj_high"] <= 12
    assert 80 < larger["net_mj_high"] <= 100
    assert "least that is feasible" in run_cli(*scale, "--budget", 0, exit_code=1).stderr


def test_scale_refuses_what_it_cannot_do(nano_file, tmp_path):
    assert "baseline" in run_cli("scale", "yolov8n", "--out", tmp_path, exit_code=2).stderr
    assert "--estimator" in run_cli("scale", nano_file, "--budget", 5, exit_code=2).stderr
