from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.networks.genomes import random_genome, uniform_genome
from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.networks.architecture import build_graph
from xiyolo_search.networks.weights import (
    learned_convs,
    slice_weights,
    supernet_convs,
    weight_shapes,
)

LARGEST = replace(
    uniform_genome(repeats=2, width=32, r=1.0, k=5, t="full"), stem_width=32, head_width=32
)
STORED = supernet_convs(LARGEST)


def random_store(convs):
    random, shapes = np.random.default_rng(0), weight_shapes(convs.values())
    return {name: random.random(shape, np.float32) for name, shape in shapes.items()}


@pytest.fixture(scope="module")
def store():
    return random_store(STORED)


def test_any_subnet_gets_its_shapes_and_the_same_values_in_numpy_and_torch():
    random = np.random.default_rng(0)
    for _ in range(15):
        genome = random_genome(random)
        stored = supernet_convs(replace(LARGEST, block=genome.block, strides=genome.strides))
        store, graph = random_store(stored), build_graph(genome)
        tensors = {name: torch.from_numpy(array) for name, array in store.items()}
        weights = slice_weights(store, stored, graph)
        shapes = {name: array.shape for name, array in weights.items()}
        assert shapes == weight_shapes(learned_convs(graph).values())
        for name, tensor in slice_weights(tensors, stored, graph).items():
            assert np.array_equal(tensor.numpy(), weights[name])


def test_a_subnet_takes_kernel_centres_and_the_leading_channels_of_each_part(store):
    weights = slice_weights(store, STORED, build_graph(uniform_genome(width=16, r=0.5, k=3)))
    main, merge = "pan1.block.unit0.main.weight", "pan1.block.merge.weight"
    assert np.array_equal(weights[main], store[main][:8, :4, 1:4, 1:4])
    assert np.array_equal(weights[merge], store[merge][:16, np.r_[0:8, 16:24, 32:40]])
    enter = "fpn2.block.enter.weight"
    assert np.array_equal(weights[enter], store[enter][:8, np.r_[0:16, 32:48]])


def test_norm_statistics_are_views_of_the_store(store):
    weights = slice_weights(store, STORED, build_graph(uniform_genome()))
    assert np.shares_memory(weights["stem.down.norm_mean"], store["stem.down.norm_mean"])


@pytest.mark.parametrize("genes", [{"width": 40}, {"repeats": 3}])
def test_a_genome_larger_than_the_supernet_is_refused(store, genes):
    with pytest.raises(XiyoloError, match="larger than the supernet"):
        slice_weights(store, STORED, build_graph(uniform_genome(**genes)))
