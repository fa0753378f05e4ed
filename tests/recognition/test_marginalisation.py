import numpy as np
import pytest
from scipy import integrate, special, stats

from roomprint.recognition.marginalisation import VALUE_STEP, MarginalTable, bounded_marginal
from roomprint.recognition.mixtures import Mixtures
from roomprint.recognition.streams import SpectralStream, combine, spectral_features


def random_mixtures(rng, states, features):
    weights = rng.dirichlet(np.ones(3), states).T
    shape = 3, states, features
    return Mixtures(np.log(weights), rng.uniform(0.1, 1, shape), rng.uniform(0.2, 0.4, shape))


def density(mixtures, state, point):
    parts = stats.norm.pdf(point, mixtures.means[:, state], mixtures.deviations[:, state])
    return np.exp(mixtures.log_weights[:, state]) @ parts.prod(axis=1)


def test_complete_features_give_the_mixtures_density():
    rng = np.random.default_rng(0)
    mixtures, point = random_mixtures(rng, 4, 5), rng.random((1, 5))
    expected = np.log([[density(mixtures, state, point[0]) for state in range(4)]])
    assert mixtures.log_likelihoods(point) == pytest.approx(expected, abs=1e-4)
    assert bounded_marginal(point, np.ones((1, 5), bool), mixtures) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(2))
def test_unreliable_cells_are_integrated_between_zero_and_what_was_heard(seed):
    rng = np.random.default_rng(seed)
    mixtures, (a, b, c) = random_mixtures(rng, 1, 3), rng.uniform(0.2, 1.2, 3)
    integral, _ = integrate.dblquad(lambda z, y: density(mixtures, 0, [a, y, z]), 0, b, 0, c)
    found = bounded_marginal(np.array([[a, b, c]]), np.array([[True, False, False]]), mixtures)
    assert found[0, 0] == pytest.approx(np.log(integral / (b * c)), abs=1e-5)


def test_a_soft_mask_blends_the_density_and_the_integral():
    mixtures = random_mixtures(np.random.default_rng(0), 1, 2)
    integral, _ = integrate.quad(lambda y: density(mixtures, 0, [0.4, y]), 0, 0.9)
    expected = 0.3 * density(mixtures, 0, [0.4, 0.9]) + 0.7 * integral / 0.9
    found = bounded_marginal(np.array([[0.4, 0.9]]), np.array([[1, 0.3]]), mixtures)
    assert found[0, 0] == pytest.approx(np.log(expected), abs=1e-5)


@pytest.mark.parametrize("levels", [2, 5])
def test_the_table_is_the_equation_at_the_nearest_grid_point(levels):
    rng = np.random.default_rng(0)
    mixtures, rates = random_mixtures(rng, 7, 32), rng.integers(1, 50, (150, 32)) * VALUE_STEP
    mask = rng.integers(levels, size=rates.shape) / (levels - 1)
    nearby = rates + rng.uniform(-0.4, 0.4, rates.shape) * VALUE_STEP
    found = mixtures.mix(MarginalTable(mixtures, mask_levels=levels).log_densities(nearby, mask))
    assert found == pytest.approx(bounded_marginal(rates, mask, mixtures), abs=1e-3)


def test_the_stream_drops_the_deltas_of_unreliable_cells():
    rng = np.random.default_rng(0)
    mixtures, rates = random_mixtures(rng, 3, 64), rng.uniform(0.5, 1, (20, 32))
    stream, mask = SpectralStream(mixtures), np.zeros(rates.shape, bool)
    statics = np.rint(spectral_features(rates)[:, :32] / VALUE_STEP) * VALUE_STEP
    expected = bounded_marginal(statics, mask, mixtures.select(features=slice(32)))
    assert stream.log_likelihoods(rates, mask) == pytest.approx(expected, abs=1e-3)
    assert stream.log_likelihoods(rates, ~mask) == pytest.approx(stream.log_likelihoods(rates), abs=1.5)


def test_mixing_survives_very_unlikely_frames():
    mixtures, densities = (
        random_mixtures(np.random.default_rng(0), 1, 1),
        np.array([[[-9e3], [-5e3], [-5001]]]),
    )
    assert mixtures.mix(densities) == pytest.approx(
        special.logsumexp(densities + mixtures.log_weights, axis=1)
    )


def test_streams_combine_in_the_log_domain():
    combined = combine([(0.25, np.log([[16.0]])), (0.75, np.log([[81.0]]))])
    assert np.exp(combined[0, 0]) == pytest.approx(2 * 27)
