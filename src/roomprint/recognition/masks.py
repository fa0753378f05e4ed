"""Rules that say which cells of a rate map are reliable."""

import numpy as np
from scipy.special import expit

from roomprint.arrays import BoolArray, FloatArray, amplitude
from roomprint.recognition.modulation import modulation_filter

TINY = 1e-9


def blurredness(rates: FloatArray) -> float:
    """The mean over channels of mean / peak, 0 to 1. Reverberation fills the valleys and raises it."""
    return float(np.mean(rates.mean(axis=0) / (rates.max(axis=0) + TINY)))


def strictness_for(blur: float) -> float:
    """How high `reverberation_mask` sets its thresholds, given the `blurredness`."""
    return float(1.1 * expit(25 * (blur - 0.39)))  # tuned on held-out speakers in the valid rooms


def reverberation_mask(rates: FloatArray, *, strictness: float | None = None) -> BoolArray:
    """Reliable where the modulation-filtered rate map reaches its channel's threshold.

    The threshold lies `strictness` of the way from the channel's minimum to its mean. By default it
    follows the blurredness, so that dry speech keeps nearly every cell.
    """
    if strictness is None:
        strictness = strictness_for(blurredness(rates))
    filtered = modulation_filter(rates)
    filtered -= filtered.min(axis=0)
    return filtered >= strictness * filtered.mean(axis=0)


def a_priori_mask(clean: FloatArray, heard: FloatArray, *, threshold_db: float = 5.0) -> BoolArray:
    """Reliable where the rate map that was heard is within `threshold_db` of the clean one.

    Both must be on one scale, such as that of the direct sound and its early reflections.
    """
    limit = float(np.cbrt(amplitude(threshold_db)))
    return (heard <= clean * limit) & (clean <= heard * limit)


def local_snr_db(rates: FloatArray, *, quiet_share: float = 0.2) -> FloatArray:
    """Each cell's SNR by spectral subtraction. The noise is the mean of the quietest frames."""
    power = rates.astype(np.float64) ** 6
    quietest = np.argsort(rates.sum(axis=1))[: max(1, int(quiet_share * len(rates)))]
    noise = power[quietest].mean(axis=0) + TINY**3
    return 10 * np.log10(np.maximum(power / noise - 1, TINY))


def noise_mask(rates: FloatArray, *, threshold_db: float = 7.0, softness_db: float = 0.0) -> FloatArray:
    """The mask for steady additive noise: 1 where the local SNR exceeds `threshold_db`.

    With `softness_db` the step becomes a sigmoid of that width, and the mask is soft.
    """
    excess_db = local_snr_db(rates) - threshold_db
    return (expit(excess_db / softness_db) if softness_db else excess_db > 0).astype(np.float32)
