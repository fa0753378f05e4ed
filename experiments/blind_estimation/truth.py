"""The paper's ground truth: T60 in seconds, then C50 in dB, for seven octave bands each."""

import os
from collections.abc import Callable
from functools import cache

import numpy as np
from multislope import DecayFitNet

from roomprint.acoustics.bands import OCTAVES, band_signals
from roomprint.acoustics.onset import find_onset, trimmed
from roomprint.acoustics.parameters import early_to_late, room_parameters
from roomprint.arrays import FloatArray
from roomprint.estimation.targets import DRIEST_DB
from roomprint.rows import BANDS_HZ, RATE_HZ

PARAMETERS = {"t60": slice(0, 7), "c50": slice(7, 14)}
EARLY_S = 0.05
LEAST_CLARITY_DB = -20.0  # a cathedral has -12; below this, processing has taken the band's direct sound


def plain_clarity(response: FloatArray) -> FloatArray:
    """Equation 5. Unlike `roomprint measure`, it neither cuts the noise floor nor adds a lost tail."""
    ratios_db = []
    for samples, zero, rate_hz in band_signals(*trimmed(response, RATE_HZ), RATE_HZ, OCTAVES):
        energy = np.square(samples, dtype=float)
        ratios_db.append(
            early_to_late(energy[zero + round(EARLY_S * rate_hz) :].sum() / energy.sum(), DRIEST_DB)
        )
    return np.where(np.array(ratios_db) < LEAST_CLARITY_DB, np.nan, ratios_db)


@cache
def _decay_fit_net() -> DecayFitNet:
    os.environ["ORT_INTRA_OP_NUM_THREADS"] = "1"  # or each worker's idle threads spin on every core
    return DecayFitNet(n_slopes=1, sample_rate=RATE_HZ, filter_frequencies=BANDS_HZ)


def decay_fit_net_t60(response: FloatArray) -> FloatArray:
    """The decay time of one slope above a noise floor. The network must not see the delay in front."""
    return _decay_fit_net().estimate(response[find_onset(response) :]).t[:, 0]


def iso_t60(response: FloatArray) -> FloatArray:
    """T30 or T20; NaN where the decay is too short or bent."""
    return room_parameters(response, RATE_HZ).t60_s


T60_TRUTHS: dict[str, Callable[[FloatArray], FloatArray]] = {"decayfitnet": decay_fit_net_t60, "iso": iso_t60}


def ground_truth(response: FloatArray, t60: str) -> FloatArray:
    return np.concatenate([T60_TRUTHS[t60](response), plain_clarity(response)], dtype=np.float32)
