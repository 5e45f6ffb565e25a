from dataclasses import replace

import numpy as np
import pytest

from xiyolo_estimator.features import features_of
from xiyolo_search.networks.architecture import build_graph
from xiyolo_search.networks.genome import format_genome, parse_genome
from xiyolo_search.networks.graph import Graph, GraphBuilder
from xiyolo_search.networks.size import Size
from xiyolo_search.networks.weights import parameter_count
from xiyolo_search.search.memory import memory_mb
from xiyolo_search.search.scaling import family, scaled
from xiyolo_search.search.space import Space, nano_skeleton, plain_skeleton, random_genomes
from xiyolo_search.search.space_features import SpaceFeatures, table_of

NANO = nano_skeleton(Size(320, 416), classes=4)
PLAIN = replace(plain_skeleton(NANO.size, classes=4), strides=(4,))
BARE = Space(NANO).smallest()


def draw(space, count):
    choices = [gene.choices for gene in space.genes]
    return np.random.default_rng(0).integers(choices, size=(count, len(choices)))


def test_the_papers_space_has_18_choices_a_stage_and_nothing_else():
    space = Space(NANO, "paper")
    assert np.prod([gene.choices for gene in space.genes]) == 18**8
    genome = space.sample(np.random.default_rng(0))
    assert replace(genome, stages=NANO.stages) == NANO
    assert [stage[:2] for stage in genome.stages] == [stage[:2] for stage in NANO.stages]


def test_the_shape_space_keeps_the_units_and_the_stages_that_are_not_built():
    space = Space(PLAIN, "shape")
    assert space.largest() == PLAIN
    smallest = space.smallest()
    assert {stage[2:] for stage in smallest.stages} == {(1.0, 3, "none")}
    assert (smallest.block, smallest.strides) == ("plain", (4,))
    assert smallest.stages[-2:] == PLAIN.stages[-2:]
    assert smallest.stages[1].width == PLAIN.stages[1].width // 2


def test_the_stages_cover_every_gene_that_has_a_choice():
    space = Space(NANO)
    assert list(space.stages) == ["backbone", "fpn", "pan"]
    assert set().union(*space.stages.values()) == {
        i for i, gene in enumerate(space.genes) if gene.choices > 1
    }


@pytest.mark.parametrize(
    "space", [Space(NANO), Space(NANO, "paper"), Space(BARE), Space(PLAIN, "shape"), Space(PLAIN)]
)
def test_cached_features_equal_those_of_the_whole_graph(space):
    features, population = SpaceFeatures(space), draw(space, 120)
    features(population[:90])
    expected = [features_of(table_of(space.genome(row))) for row in population[80:]]
    np.testing.assert_allclose(features(population[80:]), expected, rtol=1e-9, atol=1e-3)


def test_the_canonical_spelling_is_the_same_network():
    space = Space(NANO)
    population = draw(space, 10)
    canonical = space.canonical(population)
    assert (canonical != population).any()
    for before, after in zip(population, canonical, strict=True):
        assert build_graph(space.genome(before)) == build_graph(space.genome(after))


def test_a_space_survives_json():
    assert Space.from_json(Space(NANO, "paper").to_json()) == Space(NANO, "paper")


def test_random_genomes_are_seeded_valid_and_of_many_scales():
    genomes = random_genomes(30, NANO.size, 4)
    assert genomes == random_genomes(30, NANO.size, 4) != random_genomes(30, NANO.size, 4, seed=1)
    assert all(parse_genome(format_genome(genome)) == genome for genome in genomes)
    macs = [table_of(genome).macs for genome in genomes]
    assert max(macs) > 10 * min(macs)


def test_scaling_grows_depth_width_and_size_together():
    medium = scaled(NANO, 2)
    assert scaled(NANO, 0) == NANO
    assert (medium.stages[1].repeats, medium.stages[1].width) == (3, 144)
    assert medium.size == Size(384, 512)
    assert scaled(BARE, 2).stages[0].repeats == 0


def test_a_family_is_valid_and_never_gets_cheaper():
    members = family(NANO)[::8]
    assert all(parse_genome(format_genome(genome)) == genome for genome in members)
    macs = [table_of(genome).macs for genome in members]
    assert macs == sorted(macs)


def test_memory_counts_what_a_later_op_still_needs():
    net = GraphBuilder(Size(32, 32))
    skip = net.conv(0, "skip", 8)
    wide = net.conv(skip, "wide", 64)
    last = net.elementwise("add", skip, net.conv(wide, "back", 8))
    graph = Graph(tuple(net.ops), last, last)
    peak = 32 * 32 * (8 + 64 + 8)
    assert memory_mb(graph) == pytest.approx((parameter_count(graph) + peak) * 4e-6)
