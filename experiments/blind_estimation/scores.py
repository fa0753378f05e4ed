"""From outcomes to the rows of the result files, and to the figures that the paper's claims rest on."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.signal import find_peaks
from scipy.stats import gaussian_kde

from experiments.blind_estimation.clips import Clips
from experiments.blind_estimation.settings import PROPOSED
from experiments.blind_estimation.systems import Outcome
from experiments.blind_estimation.truth import PARAMETERS
from roomprint.arrays import FloatArray, IntArray
from roomprint.metrics.bootstrap import bootstrap_interval
from roomprint.metrics.regression import bias, mean_absolute_error, pearson
from roomprint.rows import BANDS_HZ

Row = dict[str, str | int | float]

METRICS = {"mae": mean_absolute_error, "pcc": pearson, "bias": bias}
LEAST_PROMINENCE = 0.1  # of a mode, as a share of the highest one


def by_fold(outcome: Outcome, scored: Clips, metric: str = "mae") -> FloatArray:
    """A metric for each fold's model, `(folds, parameters)`."""
    truth = scored.truth[scored.heard]
    return np.array([list(map(METRICS[metric], truth.T, fold.T)) for fold in outcome.estimates])


def band_rows(outcomes: Mapping[str, Outcome], scored: Clips, summary=np.mean) -> Iterator[Row]:
    """Table 1. Each metric is a `summary` of the folds' own; their estimates are never averaged."""
    for system, outcome in outcomes.items():
        scores = {metric: summary(by_fold(outcome, scored, metric), axis=0) for metric in METRICS}
        for parameter, columns in PARAMETERS.items():
            for band, band_hz in enumerate(BANDS_HZ):
                values = {metric: scores[metric][columns][band] for metric in METRICS}
                yield {"system": system, "parameter": parameter, "band_hz": band_hz} | values


def system_rows(outcomes: Mapping[str, Outcome], scored: Clips) -> Iterator[Row]:
    """Errors over all bands, also as multiples of the proposed system's, with 90 % intervals over rooms."""
    truth, rooms = scored.truth[scored.heard], scored.rooms[scored.heard]
    errors = {system: np.abs(outcome.estimates - truth).mean(axis=0) for system, outcome in outcomes.items()}
    for parameter, columns in PARAMETERS.items():
        for system, outcome in outcomes.items():
            folds = by_fold(outcome, scored)[:, columns].mean(axis=1)
            pair = np.stack([errors[system][:, columns], errors[PROPOSED][:, columns]])

            def ratio(clips: IntArray, pair: FloatArray = pair) -> float:
                return np.divide(*np.nanmean(pair[:, clips], axis=1).mean(axis=1))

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


def cell_scores(outcome: Outcome, scored: Clips) -> Row:
    """What Figure 4 shows of one cell."""
    errors = by_fold(outcome, scored)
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
    for latent, errors_db in ("true", outcome.informed_error_db), ("estimated", outcome.blind_error_db):
        yield {
            "latent": latent,
            "mean_db": errors_db.mean(),
            "least_db": errors_db.min(),
            "median_db": np.median(errors_db),
            "modes_db": " ".join(f"{mode:.1f}" for mode in modes(errors_db, len(scored.truth))),
        }
