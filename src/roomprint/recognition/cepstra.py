"""The mel spectrum, and the cepstral stream."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter

from roomprint.arrays import BoolArray, FloatArray
from roomprint.estimation.filterbank import mel_points_hz, spectra, triangles
from roomprint.recognition import HOP
from roomprint.recognition.deltas import deltas
from roomprint.recognition.normalisation import normalise_utterance
from roomprint.recognition.ratemap import CHANNELS, centres_hz

WINDOW = 400
BANDS = 40
POINTS_HZ = mel_points_hz(BANDS, 60, 7600)
COEFFICIENTS = 15
FLOOR = 0.25  # -36 dB below a band's strong frames: a noise floor and digital silence look alike
EMPTY_DB = -60.0  # below the strongest band lies nothing but the residue of filters and rounding
# Tuned on held-out speakers in the valid rooms.
ATTENUATION_DB = 14.0
MASK_BLUR = 1.5  # frames and channels: the edges of a binary mask would look like onsets


@cache
def _triangles() -> FloatArray:
    return triangles(POINTS_HZ, WINDOW).T


@cache
def _channels_to_bands() -> FloatArray:
    return np.array([np.interp(POINTS_HZ[1:-1], centres_hz(), row) for row in np.eye(CHANNELS)], np.float32)


def mel_power(samples: FloatArray) -> FloatArray:
    """Power in 40 mel bands from 60 to 7600 Hz, `(frames, 40)`, in windows of 25 ms."""
    power = np.abs(spectra(samples.astype(np.float32), WINDOW, HOP)) ** 2 @ _triangles()
    return power + np.float32(power.mean(axis=0).max() * 10 ** (EMPTY_DB / 10) + 1e-20)


def attenuated(power: FloatArray, mask: BoolArray | FloatArray) -> FloatArray:
    """`mel_power` turned down where a rate map's mask calls it unreliable.

    Cepstra cannot leave a cell out, since each mixes all bands. This is the nearest thing.

    Args:
        power: `mel_power`, `(frames, 40)`.
        mask: Of the same speech's rate map, `(frames, 32)`, binary or soft.

    Returns:
        `(frames, 40)`, 14 dB lower where a cell is wholly unreliable.
    """
    soft = gaussian_filter(mask.astype(np.float32), MASK_BLUR) if mask.dtype == bool else mask
    unreliable = 1 - soft @ _channels_to_bands()
    return power * np.exp(np.float32(-ATTENUATION_DB / 10 * np.log(10)) * unreliable)


def cepstra(power: FloatArray) -> FloatArray:
    """15 mel cepstra of `mel_power` with their deltas and accelerations.

    The bands are compressed and normalised as the rate map's channels are. A root heeds the valleys
    that reverberation fills less than a logarithm does.

    Args:
        power: `mel_power` of one utterance, `(frames, 40)`, at any level.

    Returns:
        `(frames, 45)`: the cosine transform of the bands' sixth roots, its `deltas`, and theirs.
    """
    levels = (normalise_utterance(power ** (1 / 6)) ** 6 + FLOOR**6) ** (1 / 6)
    angles = np.pi * np.outer(np.arange(BANDS) + 0.5, np.arange(COEFFICIENTS)) / BANDS
    statics = levels @ np.cos(angles).astype(np.float32)
    slopes = deltas(statics)
    return np.hstack([statics, slopes, deltas(slopes)])
