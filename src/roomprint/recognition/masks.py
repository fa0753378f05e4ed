"""Rules that say which cells of a rate map are reliable."""

import numpy as np
from scipy.special import expit

from roomprint.arrays import BoolArray, FloatArray, amplitude
from roomprint.recognition.modulation import modulation_filter

TINY = 1e-9
SILENT_SHARE = 0.15  # of the median frame, or -49 dB: lower lies padding, which tells nothing of the noise


def blurredness(rates: FloatArray) -> float:
    """The mean over channels of mean / peak, 0 to 1. Reverberation fills the valleys and raises it."""
    return float(np.mean(rates.mean(axis=0) / (rates.max(axis=0) + TINY)))


def strictness_for(blur: float) -> float:
    """How high `reverberation_mask` sets its thresholds, given the `blurredness`."""
    return float(1.1 * expit(25 * (blur - 0.39)))  # tuned on held-out speakers in the valid rooms


def reverberation_mask(rates: FloatArray, *, strictness: float | None = None) -> BoolArray:
    """The mask for reverberation: a cell is reliable where the modulation filter marks an onset.

    A channel's threshold on the filtered map y is min(y) + strictness · (mean(y) - min(y)). Onsets hold
    the direct sound, before the room has filled with it.

    Args:
        rates: A rate map of one utterance, `(frames, channels)`.
        strictness: From 0, which keeps every cell, to about 1. By default it rises with the map's
            `blurredness`, so that dry speech keeps nearly every cell.

    Returns:
        `(frames, channels)`, true where a cell is reliable.
    """
    if strictness is None:
        strictness = strictness_for(blurredness(rates))
    filtered = modulation_filter(rates)
    filtered -= filtered.min(axis=0)
    return filtered >= strictness * filtered.mean(axis=0)


def a_priori_mask(clean: FloatArray, heard: FloatArray, *, threshold_db: float = 5.0) -> BoolArray:
    """The mask of one who knows the clean speech: reliable where what was heard is close to it.

    Args:
        clean: The rate map of the direct sound and its early reflections, `(frames, channels)`.
        heard: The rate map of the recording, aligned with `clean` and on the same scale.
        threshold_db: How far the two envelopes may differ, either way.

    Returns:
        `(frames, channels)`, true where a cell is reliable.
    """
    limit = float(np.cbrt(amplitude(threshold_db)))
    return (heard <= clean * limit) & (clean <= heard * limit)


def local_snr_db(rates: FloatArray, *, quiet_share: float = 0.2) -> FloatArray:
    """Each cell's SNR by spectral subtraction. The noise is the mean of the quietest frames."""
    power = rates.astype(np.float64) ** 6
    levels = rates.sum(axis=1)
    sounding = np.flatnonzero(levels >= SILENT_SHARE * np.median(levels))
    quietest = sounding[np.argsort(levels[sounding])[: max(1, int(quiet_share * len(sounding)))]]
    noise = power[quietest].mean(axis=0) + TINY**3
    return 10 * np.log10(np.maximum(power / noise - 1, TINY))


def noise_mask(rates: FloatArray, *, threshold_db: float = 7.0, softness_db: float = 0.0) -> FloatArray:
    """The mask for steady additive noise: reliable where the local SNR exceeds a threshold.

    Args:
        rates: A rate map, `(frames, channels)`. Its quietest fifth of frames counts as noise alone.
        threshold_db: The least `local_snr_db` of a reliable cell.
        softness_db: Above 0, the mask is soft: 1 / (1 + exp((threshold_db - SNR) / softness_db)).

    Returns:
        `(frames, channels)`, from 0 for an unreliable cell to 1 for a reliable one.
    """
    excess_db = local_snr_db(rates) - threshold_db
    return (expit(excess_db / softness_db) if softness_db else excess_db > 0).astype(np.float32)
