"""Fit the intervals and the comparer's odds to rooms and talkers that were not trained on."""

import numpy as np
import torch
from scipy.optimize import minimize

from roomprint.estimation import targets
from roomprint.estimation.intervals import ONE_WINDOW_S, Calibration
from roomprint.training.room.network import RoomNetwork
from roomprint.training.room.stages import Embedded

FEWEST_TO_CALIBRATE = 20  # responses


@torch.no_grad()
def mean_errors(network: RoomNetwork, valid: Embedded) -> tuple[float, float]:
    """Of T60 in seconds, and of C50 in dB, over all bands."""
    estimate, truth = network.regressor(valid.latent), valid.truth
    t60_s, c50_db = (estimate.exp() - truth.exp())[:, targets.LOG_T60], (estimate - truth)[:, targets.C50]
    return float(t60_s.abs().nanmean()), float(c50_db.abs().nanmean())


@torch.no_grad()
def calibrate(network: RoomNetwork, valid: Embedded, coverage: float) -> Calibration:
    """Conformal factors for intervals that hold `coverage` of `valid`, and Platt scaling for the odds."""
    errors = (network.regressor(valid.latent) - valid.truth)[:, : targets.WITH_INTERVAL].abs()
    ratios = (errors / valid.log_error.exp()).numpy()
    heard_s = valid.heard_s.numpy()
    short, long = heard_s < 1.5 * ONE_WINDOW_S, heard_s >= 0.6 * heard_s.max()

    def factors(columns: slice) -> tuple[float, float]:
        first, last = (
            round(float(np.nanquantile(ratios[rows, columns], coverage)), 3) for rows in (short, long)
        )
        return first, last

    inputs, same = valid.pairs(np.random.default_rng(0), 20_000)
    log_odds, signs = network.comparer(**inputs).double().numpy(), 2 * same.numpy() - 1
    scale, shift = minimize(
        lambda line: np.logaddexp(0, -signs * (line[0] * log_odds + line[1])).mean(), [1, 0]
    ).x
    return Calibration(
        factors(targets.LOG_T60), factors(targets.C50), round(float(scale), 3), round(float(shift), 3)
    )
