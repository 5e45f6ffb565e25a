"""Heads at other strides than the usual three."""

from dataclasses import replace

import numpy as np
import pytest

from tests.cli import run_json
from tests.networks.stored import write_run
from tests.training.tiny import TINY
from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.networks.architecture import build_graph
from xiyolo_search.networks.loading import load_network
from xiyolo_search.networks.strides import strides_for
from xiyolo_search.networks.weights import learned_convs
from xiyolo_search.search.scaling import scaled
from xiyolo_search.training.initial_weights import fresh_weights, inherit
from xiyolo_search.training.settings import Settings
from xiyolo_search.training.train import network_for, train

FINE = replace(TINY, block="plain", strides=(4,))


@pytest.mark.parametrize(
    ("least_px", "most_px", "strides"),
    [
        (5, 60, (4,)),
        (5, 300, (4, 16)),
        (3, 600, (4, 16, 32)),
        (20, 150, (8,)),
        (20, 300, (8, 16)),
        (20, 3000, (8, 16, 32)),
    ],
)
def test_strides_follow_the_boxes(least_px, most_px, strides):
    sides_px = np.geomspace(least_px, most_px, 500)
    assert strides_for(np.column_stack([sides_px, 0.8 * sides_px])) == strides


def test_a_built_in_network_reaches_the_datas_largest_boxes(shapes):
    assert load_network("xiyolo-n", dataset=shapes).graph.strides[-1] < 16
    assert network_for("xiyolo-n", shapes, 2048).graph.strides == (8, 16, 32)


def test_a_genome_that_cannot_reach_them_is_refused(shapes):
    with pytest.raises(XiyoloError, match=r"longer than 120 px.*strides = \[4, 16, 32\]"):
        network_for(FINE, shapes, 2048)


def test_a_run_gains_the_strides_that_larger_objects_need(shapes, tmp_path):
    write_run(tmp_path / "small", FINE)
    assert network_for(tmp_path / "small", shapes).architecture == FINE
    assert not load_network(tmp_path / "small", size="96x96").warnings
    assert "no box longer than 120" in load_network(tmp_path / "small", size=416).warnings[0]
    few = replace(shapes, splits={name: each[:2] for name, each in shapes.splits.items()})
    train(tmp_path / "small", few, tmp_path / "large", Settings(1, batch=2), size=640)
    assert load_network(tmp_path / "large").graph.strides == (4, 16)


def test_scaling_adds_a_stride_once_the_input_outgrows_its_room():
    assert [scaled(FINE, steps).strides for steps in (-3, 2, 3)] == [(4,), (4,), (4, 16)]


def test_a_plain_network_learns_at_stride_4_and_its_file_agrees(shapes, shapes_path, tmp_path):
    record = train(FINE, shapes, tmp_path / "run", Settings(epochs=16))
    run_json("export", tmp_path / "run", "--out", tmp_path / "fine.tflite")
    scores = run_json("eval", tmp_path / "fine.tflite", "--data", shapes_path, "--split", "val")
    assert scores["map50"] > 0.9
    assert scores["map50_95"] == pytest.approx(record.kept.map50_95, abs=0.02)


def test_fine_tuning_keeps_each_points_classes_and_starts_a_new_level_afresh():
    def weights_of(seed, **genes):
        return fresh_weights(learned_convs(build_graph(replace(FINE, **genes))), seed)

    earlier, fresh = weights_of(0), weights_of(1, classes=2, strides=(4, 16))
    weights = inherit(fresh, ["new", "b"], earlier, ["a", "b", "c"])
    logits = "head.class4.logits.weight"
    assert np.array_equal(weights[logits][1::2], earlier[logits][1::3])
    assert np.array_equal(weights[logits][::2], fresh[logits][::2])
    assert weights["fpn2.join.weight"] is earlier["fpn2.join.weight"]
    assert weights["pan1.join.weight"] is fresh["pan1.join.weight"]
