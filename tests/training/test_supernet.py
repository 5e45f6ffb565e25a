import itertools
from dataclasses import replace

import numpy as np
import pytest

from tests.cli import run_cli, run_json
from tests.training.tiny import TINY
from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.networks.checkpoint import Checkpoint, write_checkpoint
from xiyolo_search.networks.genome import KERNELS, RATIOS, write_genome
from xiyolo_search.networks.loading import load_network
from xiyolo_search.networks.weights import supernet_convs
from xiyolo_search.search.space import Space, nano_skeleton
from xiyolo_search.training.initial_weights import fresh_weights
from xiyolo_search.training.subnets import Supernet, subnet_weights
from xiyolo_search.training.supernet import space_for

SPACE = Space(TINY)


@pytest.fixture(scope="module")
def run(tmp_path_factory, tiny_path, shapes_path):
    run = tmp_path_factory.mktemp("supernet")
    supernet = ("--supernet", "--space", "full")
    run_cli("train", tiny_path, *supernet, "--data", shapes_path, "--epochs", 20, "--out", run)
    return run


@pytest.fixture(scope="module")
def supernet(run, shapes):
    return Supernet(run, shapes)


def test_the_checkpoint_names_its_space_and_data(supernet, shapes_path):
    details = supernet.checkpoint.details
    assert Space.from_json(details["space"]) == SPACE
    assert details["data"] == str(shapes_path)


def test_the_space_of_a_built_in_name_holds_it(shapes):
    genome, largest = (
        load_network("xiyolo-n", dataset=shapes).architecture,
        space_for("xiyolo-n", shapes).largest(),
    )
    store = Checkpoint(largest, shapes.class_names, fresh_weights(supernet_convs(largest), 0))
    assert subnet_weights(store, genome).keys() == load_network(genome).weights.keys()


def test_the_papers_space_has_yolov8ns_skeleton(shapes):
    assert space_for("xiyolo-n", shapes, kind="paper").base == nano_skeleton(TINY.size, 3)


def test_training_reaches_every_weight(supernet):
    fresh = fresh_weights(supernet_convs(SPACE.largest()), seed=0)
    for name, weight in supernet.checkpoint.weights.items():
        if name.endswith(".weight"):
            # Weight decay alone would only scale them.
            assert np.corrcoef(weight.ravel(), fresh[name].ravel())[0, 1] < 0.9999, name


def test_all_18_units_of_the_paper_detect(supernet):
    for r, k, t in itertools.product(RATIOS, KERNELS, ("lite", "full")):
        stages = tuple(stage._replace(r=r, k=k, t=t) for stage in TINY.stages)
        assert supernet.score(replace(TINY, stages=stages)).map50 > 0.6, (r, k, t)


def test_a_score_is_repeatable_and_is_that_of_the_extracted_network(supernet, shapes, tmp_path):
    genome = SPACE.sample(np.random.default_rng(1))
    first = supernet.score(genome)
    assert supernet.score(SPACE.largest()) != first
    assert supernet.score(genome) == first

    network = supernet.extract(genome)
    path = tmp_path / "subnet.safetensors"
    write_checkpoint(path, Checkpoint(genome, network.class_names, network.weights))
    alone = run_json("eval", path, "--data", shapes.root, "--split", "val")
    assert first.map50 > 0.4
    assert alone["map50"] == pytest.approx(first.map50, abs=0.02)


def test_a_subnet_is_fine_tuned_from_the_supernet(run, shapes_path, tmp_path):
    write_genome(tmp_path / "subnet.toml", SPACE.sample(np.random.default_rng(2)))
    arguments = ["train", tmp_path / "subnet.toml", "--data", shapes_path, "--epochs", 2, "--out"]
    tuned = run_json(*arguments, tmp_path / "tuned", "--init", run)
    assert tuned["map50"] > run_json(*arguments, tmp_path / "scratch")["map50"] + 0.15


def test_what_the_supernet_does_not_hold_is_refused(supernet, run, shapes):
    with pytest.raises(XiyoloError, match="head_width is 64"):
        supernet.score(replace(TINY, head_width=64))
    with pytest.raises(XiyoloError, match=r"strides = \[8, 16, 32\]"):
        supernet.score(replace(TINY, strides=(4,)))
    with pytest.raises(XiyoloError, match="was trained on"):
        Supernet(run, replace(shapes, class_names=("cat", "dog", "bird")))
