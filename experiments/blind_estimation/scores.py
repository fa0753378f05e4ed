"""From outcomes to the rows of the result files, and to the figures that the paper's claims rest on."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
from scipy.signal import find_peaks
from scipy.stats import gaussian_kde

from experiments.blind_estimation.clips import Clips
from experiments.blind_estimation.settings import PROPOSED
from experiments.blind_estimation.systems import Outcome
from experiments.blind_estimation.truth import PARAMETERS
from roomprint.arrays import FloatArray, IntArray
from roomprint.estimation.spectrogram import FLOOR_DB
from roomprint.metrics.bootstrap import bootstrap_interval
from roomprint.metrics.regression import bias, mean_absolute_error, pearson
from roomprint.rows import BANDS_HZ

Row = dict[str, str | int | float]

METRICS = {"mae": mean_absolute_error, "pcc": pearson, "bias": bias}
HALL_S = 2.0
LEAST_PROMINENCE = 0.1  # of a mode, as a share of the highest one


def by_fold(outcome: Outcome, truth: FloatArray, metric: str = "mae") -> FloatArray:
    """A metric for each fold's model, `(folds, parameters)`, given the truth of each clip."""
    return np.array([list(map(METRICS[metric], truth.T, fold.T)) for fold in outcome.estimates])


def band_rows(outcomes: Mapping[str, Outcome], truth: FloatArray, summary: Callable) -> Iterator[Row]:
    """Table 1. Each metric is a `summary` of the folds' own; their estimates are never averaged."""
    for system, outcome in outcomes.items():
        scores = {metric: summary(by_fold(outcome, truth, metric), axis=0) for metric in METRICS}
        for parameter, columns in PARAMETERS.items():
            for band, band_hz in enumerate(BANDS_HZ):
                values = {metric: scores[metric][columns][band] for metric in METRICS}
                yield {"system": system, "parameter": parameter, "band_hz": band_hz} | values


def without_halls(truth: FloatArray) -> FloatArray:
    """The truth, unknown for each clip whose T60 is above `HALL_S` in any band."""
    return np.where((truth[:, PARAMETERS["t60"]] > HALL_S).any(axis=1, keepdims=True), np.nan, truth)


def system_rows(outcomes: Mapping[str, Outcome], truth: FloatArray, rooms: IntArray) -> Iterator[Row]:
    """Errors over all bands, also as multiples of the proposed system's, with 90 % intervals over rooms."""
    errors = {system: np.abs(outcome.estimates - truth).mean(axis=0) for system, outcome in outcomes.items()}
    for parameter, columns in PARAMETERS.items():
        for system, outcome in outcomes.items():
            folds = by_fold(outcome, truth)[:, columns].mean(axis=1)
            ratio = partial(_ratio, errors[system][:, columns], errors[PROPOSED][:, columns])
            low, high = bootstrap_interval(ratio, rooms)
            yield {
                "system": system,
                "parameter": parameter,
                "mae": folds.mean(),
                "best_fold": folds.min(),
                "worst_fold": folds.max(),
                "ratio": ratio(np.arange(len(rooms))),
                "ratio_low": low,
                "ratio_high": high,
            }


def _ratio(errors: FloatArray, reference_errors: FloatArray, clips: IntArray) -> float:
    with warnings.catch_warnings(action="ignore"):  # a draw of rooms may hold no truth for a band: NaN
        return np.nanmean(errors[clips], axis=0).mean() / np.nanmean(reference_errors[clips], axis=0).mean()


def cell_scores(outcome: Outcome, scored: Clips) -> Row:
    """What Figure 4 shows of one cell."""
    errors = by_fold(outcome, scored.clip_truth)
    scores = {f"{parameter}_mae": errors[:, columns].mean() for parameter, columns in PARAMETERS.items()}
    return scores | {"reconstruction_mae_db": outcome.blind_error_db.mean()}


def modes(errors_db: FloatArray, responses: int) -> FloatArray:
    """Where the density of errors peaks. Scott's rule smooths it for the number of distinct responses."""
    density = gaussian_kde(errors_db, responses**-0.2)
    margin_db = errors_db.std()
    grid_db = np.linspace(errors_db.min() - margin_db, errors_db.max() + margin_db, 400)
    heights = density(grid_db)
    return grid_db[find_peaks(heights, prominence=LEAST_PROMINENCE * heights.max())[0]]


def reconstruction_rows(outcome: Outcome, scored: Clips) -> Iterator[Row]:
    """Figure 3's histograms, and how closely their errors follow the share of cells above the floor."""
    filled = (scored.spectrograms_db > FLOOR_DB).mean(axis=(1, 2))[scored.heard]
    for latent, errors_db in ("true", outcome.informed_error_db), ("estimated", outcome.blind_error_db):
        yield {
            "latent": latent,
            "mean_db": errors_db.mean(),
            "least_db": errors_db.min(),
            "median_db": np.median(errors_db),
            "modes_db": " ".join(f"{mode:.1f}" for mode in modes(errors_db, len(scored.truth))),
            "pcc_with_filled_share": pearson(filled, errors_db),
        }
