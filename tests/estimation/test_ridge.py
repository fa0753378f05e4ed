import numpy as np
import pytest

from roomprint.estimation.ridge import Problem, best_line, cross_validate

RNG = np.random.default_rng(0)
INPUTS = RNG.standard_normal((300, 12))


def problem(labels, inputs=INPUTS, groups=None):
    return Problem(
        inputs, labels.reshape(300, -1), np.arange(300) if groups is None else groups, latent_size=8
    )


def test_a_line_is_recovered():
    line = best_line(problem(3 * INPUTS[:, 0] - INPUTS[:, 10] + 5))
    assert line(np.eye(12))[[0, 1, 10], 0] == pytest.approx([8, 5, 4], abs=0.02)


def test_a_label_that_multiplies_is_fitted_as_a_logarithm():
    error, constant_error = cross_validate(problem(np.exp(INPUTS[:, 9])))
    assert error < 0.01 * constant_error


def test_classes_are_told_apart():
    error, constant_error = cross_validate(problem(np.eye(3)[INPUTS[:, :3].argmax(axis=1)]))
    assert error < 0.12
    assert constant_error > 0.55


def test_a_label_that_only_names_the_group_scores_no_better_than_a_guess():
    groups = np.arange(300) // 30
    inputs = INPUTS[groups] + 0.01 * INPUTS
    labels = np.random.default_rng(1).standard_normal(10)[groups]
    leaked, constant_error = cross_validate(problem(labels, inputs))
    honest, _ = cross_validate(problem(labels, inputs, groups))
    assert leaked < 0.1 * constant_error
    assert honest > 0.8 * constant_error
