"""Array types and decibel conversions that every layer shares."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]


def decibels(power: ArrayLike) -> FloatArray:
    """A power or energy ratio in dB. Zero gives -300 dB."""
    return 10 * np.log10(np.maximum(power, 1e-30))


def amplitude(level_db: ArrayLike) -> FloatArray:
    """The amplitude ratio of a level in dB."""
    return 10 ** (np.asarray(level_db) / 20)
