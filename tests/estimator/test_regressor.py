import numpy as np
import pytest

from tests.estimator.detectors import devices, features_and_energies, plain_network
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.features import COSTS, SHAPE, features_of
from xiyolo_estimator.nas_bench import EDGE_OPS, features_of_cells
from xiyolo_estimator.regressor import CostRegressor
from xiyolo_estimator.selection import most_informative


def mean_error(regressor, features, costs):
    return np.mean(np.abs(regressor.predict(features) / costs - 1))


def test_twenty_chosen_detectors_predict_the_rest_within_honest_intervals():
    outcomes = []
    for device in devices():
        features, energies = features_and_energies(device)
        chosen = most_informative(features, 20)
        regressor = CostRegressor().fit(features[chosen], energies[chosen])
        features, energies = np.delete(features, chosen, axis=0), np.delete(energies, chosen)
        low, high = regressor.predict_interval(features)
        covered = np.mean((low < energies) & (energies < high))
        outcomes.append((mean_error(regressor, features, energies), covered))
    error, covered = np.mean(outcomes, axis=0)
    assert error < 0.07
    assert 0.85 < covered < 0.95


@pytest.mark.parametrize("unit", [1e-3, 1e6])
def test_the_unit_of_cost_does_not_matter(unit):
    features, energies = features_and_energies()
    plain, scaled = (CostRegressor().fit(features[::20], energies[::20] * u) for u in (1, unit))
    np.testing.assert_allclose(scaled.predict(features), unit * plain.predict(features), rtol=1e-6)


def test_a_sample_with_a_wide_interval_counts_for_little():
    features, energies = (values[::15] for values in features_and_energies())
    spoiled, doubts = energies.copy(), np.zeros(len(energies))
    spoiled[3], doubts[3] = 2 * energies[3], 1.0
    trusting, weighing = (CostRegressor().fit(features, spoiled, sd) for sd in (0, doubts))
    assert mean_error(weighing, features, energies) < mean_error(trusting, features, energies) / 2


def test_a_like_device_improves_the_prior_whatever_its_unit():
    features, _ = features_and_energies()
    elements = features.reshape(-1, *SHAPE)[..., COSTS.index("elements")].sum(axis=1)
    costs = elements @ np.random.default_rng(0).lognormal(0, 2, elements.shape[1])
    source = CostRegressor().fit(features[::3], costs[::3] / 1000).log_rates_
    alone, helped = (CostRegressor(s).fit(features[::60], costs[::60]) for s in ([], [source]))
    assert mean_error(helped, features, costs) < 0.7 * mean_error(alone, features, costs)


@pytest.mark.parametrize("states", [1, 2, 3, 4])
def test_the_samples_tell_what_the_runtime_prunes(states):
    edges = np.random.default_rng(0).choice(EDGE_OPS, (100, 6))
    features = features_of_cells("|{}~0|+|{}~0|{}~1|+|{}~0|{}~1|{}~2|".format(*e) for e in edges)
    costs = 5 + features.reshape(-1, *SHAPE)[:, :states, :, COSTS.index("count")].sum(axis=(1, 2))
    chosen = most_informative(features, 12)
    regressor = CostRegressor().fit(features[chosen], costs[chosen])
    assert regressor.guesses_[regressor.weights_.argmax()].states == states
    assert mean_error(regressor, features, costs) < 0.02


def test_intervals_widen_away_from_the_samples():
    features = [features_of(plain_network(channels, 40)) for channels in (16, 24, 32, 48)]
    regressor = CostRegressor().fit(features, [1.0, 1.9, 3.0, 6.1])
    low, high = regressor.predict_interval([features[1], features_of(plain_network(512, 10, 1))])
    assert np.log(high / low)[1] > 2 * np.log(high / low)[0]


def test_samples_crowded_at_two_sizes_leave_doubt_about_the_sizes_between():
    features, energies = features_and_energies()
    crowded = slice(None, None, 12)  # two nano networks, and 13 medium ones within 12% in energy
    low, high = CostRegressor().fit(features[crowded], energies[crowded]).predict_interval(features)
    assert np.mean((low < energies) & (energies < high)) > 0.75


def test_any_positive_samples_give_finite_ordered_predictions():
    features, _ = features_and_energies()
    features = np.vstack([features, np.zeros(features.shape[1])])
    rng = np.random.default_rng(0)
    for _ in range(30):
        rows = rng.choice([0, -1, *rng.integers(len(features), size=6)], rng.integers(2, 12))
        regressor = CostRegressor().fit(features[rows], rng.lognormal(0, 4, len(rows)))
        low, high = regressor.predict_interval(features)
        predicted = regressor.predict(features)
        assert np.all((low > 0) & (low < predicted) & (predicted < high) & np.isfinite(high))


@pytest.mark.parametrize("costs", [[1.0], [1.0, 0.0], [1.0, -2.0], [1.0, np.nan], [1.0] * 1001])
def test_samples_that_cannot_be_fitted_are_refused(costs):
    with pytest.raises(XiyoloError, match="sample"):
        CostRegressor().fit([features_of(plain_network(8, 8))] * len(costs), costs)


def test_chosen_samples_beat_random_ones():
    features, energies = features_and_energies()
    rng = np.random.default_rng(0)
    draws = [most_informative(features, 5), *(rng.permutation(179)[:5] for _ in range(20))]
    fits = [CostRegressor().fit(features[rows], energies[rows]) for rows in draws]
    chosen, *random = (mean_error(fit, features, energies) for fit in fits)
    assert chosen < np.mean(random)


def test_a_choice_goes_on_from_what_is_measured():
    features, _ = features_and_energies()
    order = most_informative(features, 10)
    assert len(set(order)) == 10
    assert most_informative(features, 4) == order[:4]
    assert most_informative(features, 6, measured=features[order[:4]]) == order[4:]
    with pytest.raises(XiyoloError, match="candidates"):
        most_informative(features[:3], 4)
