"""What a network sees: log levels that depend neither on the recording's gain nor, mostly, on its colour."""

import numpy as np

from roomprint.arrays import Array, FloatArray, namespace

FLOOR = 1e-5  # under a band's mean power
EMPTY = 1e-7  # under the mean power of all bands


def band_scale(heard: FloatArray) -> FloatArray:
    """The power `(..., bands, 1)` that a band's levels are relative to."""
    means = heard.mean(axis=-1, keepdims=True)
    return means + EMPTY * means.mean(axis=-2, keepdims=True) + 1e-30


def network_input(views: FloatArray) -> FloatArray:
    """Planes `(..., views + 1, bands, frames)` from the band powers of several views of one recording.

    The first view is the recording as it was heard. The others are given as their difference from it, and the
    added plane holds the long-term spectrum, which tells a band with speech from an empty one.
    """
    scale = band_scale(views[..., :1, :, :])
    levels = np.log(views / scale + FLOOR)
    heard = levels[..., :1, :, :]
    colour = np.broadcast_to(np.log(scale / scale.mean(axis=-2, keepdims=True)), heard.shape)
    return np.concatenate([heard / 3 + 1, colour / 5 + 0.5, (levels[..., 1:, :, :] - heard) / 1.5], axis=-3)


def heard_and_colour(planes: Array) -> tuple[Array, Array]:
    """Back from `network_input`: the heard power over its band's mean, and that mean over all bands'."""
    xp = namespace(planes)
    return xp.exp(3 * (planes[..., 0, :, :] - 1)), xp.exp(5 * (planes[..., 1, :, :] - 0.5))
