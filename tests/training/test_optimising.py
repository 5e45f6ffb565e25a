import numpy as np
import pytest
import torch

from xiyolo_search.networks.loading import load_network
from xiyolo_search.networks.weights import learned_convs
from xiyolo_search.training.initial_weights import fresh_weights, inherit
from xiyolo_search.training.muon import orthogonalise
from xiyolo_search.training.settings import Schedule


def weights_of(classes, seed):
    return fresh_weights(learned_convs(load_network("yolov8n", classes=classes).graph), seed)


@pytest.mark.parametrize("shape", [(16, 144), (64, 16)])
def test_orthogonalising_keeps_the_singular_vectors_and_evens_the_values(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    matrix *= torch.logspace(-1, 0, shape[1])
    result = orthogonalise(matrix[None] / matrix.norm())[0]
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    values = left.T @ result @ right.T
    assert torch.allclose(values, values.diag().diag(), atol=1e-3)
    assert values.diag().max() / values.diag().min() < 1.8
    assert result.norm(dim=1).mean() == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(("epochs", "images"), [(1, 3), (10, 2029), (30, 205), (300, 118_000)])
def test_a_run_of_any_length_learns_at_every_step_and_ends_validated(epochs, images):
    schedule = Schedule.of(epochs, None, images, processes=1)
    rates = [schedule.rate_factor(int(step)) for step in np.linspace(0, schedule.steps - 1, 50)]
    validated = [epoch for epoch in range(1, epochs + 1) if schedule.validates_after(epoch)]
    assert min(rates) > 0
    assert max(rates) == 1
    assert validated[-1] == epochs
    assert len(validated) <= 10


def test_classes_are_inherited_by_name():
    earlier, fresh = weights_of(3, seed=1), weights_of(2, seed=2)
    weights = inherit(fresh, ("van", "Car"), earlier, ("bike", "person", "car"))
    name = "head.class8.logits.weight"
    np.testing.assert_array_equal(weights[name], [fresh[name][0], earlier[name][2]])
    assert all(weights[name] is earlier[name] for name in fresh if ".logits." not in name)


def test_a_class_branch_of_another_width_starts_afresh():
    earlier, fresh = weights_of(80, seed=1), weights_of(2, seed=2)
    weights = inherit(fresh, ("0", "1"), earlier, tuple(map(str, range(80))))
    for name, weight in weights.items():
        assert weight is (fresh if name.startswith("head.class") else earlier)[name]
