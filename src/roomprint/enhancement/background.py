"""Give the speech back the level that went with its reverberation, and the background what it had.

In each band and frame the result is a mixture of the dereverberated and the heard spectrum, in which only the
speech gets the gain. The networks say how much of a cell is background. Steady noise is measured as well,
because an ear notices the slightest swing in room tone.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import grey_opening, uniform_filter, uniform_filter1d

from roomprint.arrays import BoolArray, FloatArray, decibels
from roomprint.enhancement.spectra import HOP_S, TO_BINS, Spectrum

MOST_GAIN = 4.0
QUIET_FRAMES, QUIET_PERCENTILE, QUIET_WITHIN_DB = 13, 3, 1.5
DIP_FRAMES, DIP_PERCENTILE, DEEPEST_DIP = 7, 2, 4.0
# What dereverberation leaves of the quietest frames: of noise over the first, of a decay under the second.
NOISE_LEFT_DB, DECAY_LEFT_DB = -8, -14
HELD_DIP_DB = (-13, -9)  # under a band's usual level: from a decay, to a sound that is held
# The heard power over the steady noise's, between which a cell goes from background to speech.
BACKGROUND_BELOW, SPEECH_ABOVE = 1.5, 4.0
SLOWEST_DECAY, DECAY_MARGIN = 1.5, 2.0  # times the estimated T60, and times the power that it leaves
SMOOTHING = (3, 5)  # bands and frames
LASTING_SMOOTHING, LASTING_FRAMES = (7, 11), 48  # longer than any syllable


@dataclass(frozen=True)
class Powers:
    """Of one talker's frames, each `(bands, frames)`. `background` is a share of `heard`."""

    heard: FloatArray
    clear: FloatArray
    background: FloatArray


@dataclass(frozen=True)
class Mixture:
    """The weights of the two spectra, and the gain of the speech."""

    of_clear: FloatArray | float
    of_heard: FloatArray | float
    gain: float

    def __call__(self, clear: Spectrum, heard: Spectrum) -> Spectrum:
        return (self.of_clear * clear + self.of_heard * heard).astype(np.complex64, copy=False)


def speech_alone(powers: Powers, speaking: BoolArray, sounding: FloatArray) -> Mixture:
    """The speech, as loud as it was with its reverberation.

    Where none is `sounding`, whatever lasts is removed too: the networks can take a brief stretch of noise
    for a voice. A word that went unnoticed rises above that, and stays.
    """
    wanted, found = (
        np.sum(one[:, speaking]) for one in (powers.heard * (1 - powers.background), powers.clear)
    )
    gain = float(np.clip(np.sqrt(wanted / (found + 1e-20)), 1, MOST_GAIN))
    smooth = np.maximum(uniform_filter(powers.heard, LASTING_SMOOTHING), 1e-20)
    passing = _speech_share(smooth, grey_opening(smooth, (1, LASTING_FRAMES)))
    return Mixture(gain * TO_BINS @ np.maximum(passing, sounding), 0.0, gain)


def speech_in_background(powers: Powers, speaking: BoolArray, strengths: FloatArray, t60_s: float) -> Mixture:
    """That, and the background as it was. The frames keep their power, each counting by its strength."""
    heard, clear = powers.heard + 1e-20, powers.clear
    noise = steady_noise(heard, clear + powers.background * heard)
    smooth = np.maximum(uniform_filter(heard, SMOOTHING), 1e-20)
    is_speech = _speech_share(smooth, noise)
    is_speech *= _own_share(smooth, speaking, t60_s)
    of_speech, of_background = clear / heard, np.clip(noise / smooth, powers.background, 1)

    def total(gain: float) -> FloatArray:
        """The result's amplitude over the heard one."""
        return is_speech * np.sqrt(gain**2 * of_speech + of_background) + (1 - is_speech)

    # The result's power is nearly a straight line in the square of the gain.
    weights = heard * strengths**2
    at_one, at_two = (np.sum(weights * total(gain) ** 2) for gain in (1, 2))
    squared = np.clip(1 + 3 * (weights.sum() - at_one) / (at_two - at_one + 1e-20), 1, MOST_GAIN**2)
    gain = float(np.sqrt(squared))
    of_clear = gain * is_speech
    return Mixture(TO_BINS @ of_clear, TO_BINS @ (total(gain) - of_clear * np.sqrt(of_speech)), gain)


def _speech_share(heard: FloatArray, noise: FloatArray) -> FloatArray:
    return np.clip((heard / noise - BACKGROUND_BELOW) / (SPEECH_ABOVE - BACKGROUND_BELOW), 0, 1)


def _own_share(heard: FloatArray, speaking: BoolArray, t60_s: float) -> FloatArray:
    """How much of each cell can be speech or its decay. The rest is another sound, such as music."""
    fallen_db = 60 * HOP_S / (SLOWEST_DECAY * t60_s) * np.arange(heard.shape[1], dtype=np.float32)
    levels_db = decibels(heard)
    decay_db = np.maximum.accumulate(np.where(speaking, levels_db + fallen_db, -np.inf), axis=1) - fallen_db
    return np.minimum(DECAY_MARGIN * 10 ** (np.minimum(decay_db - levels_db, 0) / 10), 1)


def steady_noise(heard: FloatArray, kept: FloatArray) -> FloatArray:
    """The steady power in each band, `(bands, 1)`: that of the quietest frames, unless they hold a decay."""
    totals = heard.sum(axis=0)
    sounding = totals > 1e-9 * totals.mean()
    heard, kept = heard[:, sounding], kept[:, sounding]
    levels_db = uniform_filter1d(decibels(heard).mean(axis=0), QUIET_FRAMES)
    quiet = levels_db <= np.percentile(levels_db, QUIET_PERCENTILE) + QUIET_WITHIN_DB
    before, after = (powers[:, quiet].mean(axis=1, keepdims=True) + 1e-20 for powers in (heard, kept))
    left_db = decibels(after / before)
    # Without a pause, the quietest frames hold speech in some bands. Noise never dips far below its mean.
    dips, usual = np.percentile(
        uniform_filter1d(heard, DIP_FRAMES), (DIP_PERCENTILE, 50), axis=1, keepdims=True
    )
    # A held note can pass for a room's ringing, but it never dies down.
    is_noise = np.maximum(
        np.interp(left_db, (DECAY_LEFT_DB, NOISE_LEFT_DB), (0, 1)),
        np.interp(decibels(dips) - decibels(usual), HELD_DIP_DB, (0, 1)),
    )
    steady = before**is_noise * np.minimum(after, before) ** (1 - is_noise)
    return np.clip(DEEPEST_DIP * dips, 1e-20, steady).astype(np.float32)
