"""Ridge regression and classification for heads, with settings chosen by grouped cross-validation."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from roomprint.arrays import BoolArray, FloatArray, IntArray

FOLDS = 5
PENALTIES = (0.001, 0.01, 0.1, 1.0, 10.0)
LATENT_SCALES = (0.03, 0.2, 1.0)  # against the standardised figures


@dataclass(frozen=True)
class Problem:
    """`labels` is one column of numbers, or a column of ones and zeros per class."""

    inputs: FloatArray
    labels: FloatArray
    groups: IntArray
    latent_size: int

    def __getitem__(self, rows: BoolArray) -> "Problem":
        return Problem(self.inputs[rows], self.labels[rows], self.groups[rows], self.latent_size)

    @property
    def classifies(self) -> bool:
        return self.labels.shape[1] > 1

    def folds(self) -> Iterator[tuple["Problem", "Problem"]]:
        """What to fit on, and what to score on: no group is in both."""
        names, index = np.unique(self.groups, return_inverse=True)
        fold = (np.random.default_rng(0).permutation(len(names)) % FOLDS)[index]
        return ((self[fold != number], self[fold == number]) for number in np.unique(fold))

    def errors(self, estimates: FloatArray) -> FloatArray:
        """Per row: the absolute error, or whether the class is wrong."""
        if self.classifies:
            return (estimates.argmax(axis=-1) != self.labels.argmax(axis=1)).astype(float)
        return np.abs(estimates - self.labels)[:, 0]

    def constant(self) -> FloatArray:
        """The best guess without listening: the commonest class, or the median."""
        return self.labels.mean(axis=0) if self.classifies else np.median(self.labels, axis=0)


@dataclass(frozen=True)
class Line:
    weights: FloatArray
    bias: FloatArray
    logarithmic: bool

    def __call__(self, inputs: FloatArray) -> FloatArray:
        scores = inputs @ self.weights + self.bias
        return np.exp(scores) if self.logarithmic else scores


def best_line(problem: Problem) -> Line:
    """Fitted on all of `problem`, with the settings that do best on its folds."""
    totals = sum(
        np.array([held_out.errors(line(held_out.inputs)).sum() for line in _lines(rest, problem)])
        for rest, held_out in problem.folds()
    )
    return list(_lines(problem, problem))[int(np.argmin(totals))]


def cross_validate(problem: Problem) -> tuple[float, float]:
    """The mean error of `best_line` and of the constant guess, on groups that neither has seen."""
    errors = [
        (held_out.errors(best_line(rest)(held_out.inputs)), held_out.errors(rest.constant()))
        for rest, held_out in problem.folds()
    ]
    fitted, guessed = np.concatenate(errors, axis=1).mean(axis=1)
    return float(fitted), float(guessed)


def _lines(problem: Problem, whole: Problem) -> Iterator[Line]:
    """A line for each setting, the plainest first. Positive labels may be fitted as logarithms."""
    centre = problem.inputs.mean(axis=0)
    centred = problem.inputs - centre
    covariance = centred.T @ centred / len(centred)
    is_latent = np.arange(len(centre)) < problem.latent_size
    for logarithmic in (False, True) if (whole.labels > 0).all() else (False,):
        labels = np.log(problem.labels) if logarithmic else problem.labels
        moments = centred.T @ labels / len(centred)
        for penalty, scale in product(reversed(PENALTIES), LATENT_SCALES):
            ridge = penalty * np.where(is_latent, scale**-2, covariance.diagonal() + 1e-9)
            weights = np.linalg.solve(covariance + np.diag(ridge), moments)
            yield Line(weights, labels.mean(axis=0) - centre @ weights, logarithmic)
