"""Rumble: the noise below any voice, and below all that the encoder hears. The SNR must count it too."""

import numpy as np

from roomprint.arrays import Array, FloatArray, namespace
from roomprint.audio.stft import hann, stft

FRAME = 2048
BINS = slice(2, 7)  # 12 to 50 Hz; what lies lower is a drifting offset
MOST = 0.97


def rumble_share(samples: FloatArray) -> float:
    """Of a 16 kHz window without an offset. It is taken where all else is quietest: a voice puffs as low."""
    cut = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    whole = np.einsum("ft,ft->f", cut, cut)
    steps = np.diff(cut[:, ::4])  # in which rumble is next to nothing
    quietest = np.argsort(np.einsum("ft,ft->f", steps, steps))[: len(cut) // 4 + 1]
    lowest = np.abs(stft(cut[quietest], hann(FRAME), FRAME)[:, 0, BINS]) ** 2
    return min(float(2 * lowest.sum(axis=1).mean() / (whole.mean() + 1e-30)), MOST)


def with_rumble(snr_db: Array, share: Array) -> Array:
    """The SNR of a whole recording, from that of the rest and the rumble's share of the whole."""
    noise = 10 ** (-snr_db / 10)
    return -10 * namespace(snr_db).log10(noise + (1 + noise) * share / (1 - share))
