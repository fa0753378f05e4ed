"""The speech transmission index of a room without noise, by the indirect method of IEC 60268-16."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from roomprint.acoustics.decay import BLOCK_S, DecayCurve
from roomprint.arrays import FloatArray, decibels

MODULATIONS_HZ = np.array([0.63, 0.8, 1, 1.25, 1.6, 2, 2.5, 3.15, 4, 5, 6.3, 8, 10, 12.5])
BAND_WEIGHTS = np.array([0.085, 0.127, 0.230, 0.233, 0.309, 0.224, 0.173])
REDUNDANCY_WEIGHTS = np.array([0.085, 0.078, 0.065, 0.011, 0.047, 0.095])
"""Both sets of weights are the standard's for a male voice."""


@lru_cache(maxsize=8)
def _modulators(blocks: int) -> FloatArray:
    phases = 2 * np.pi * BLOCK_S * np.outer(np.arange(blocks), MODULATIONS_HZ)
    return np.hstack([np.cos(phases), np.sin(phases)])


def modulation_transfer(curve: DecayCurve) -> FloatArray:
    """How much of each modulation frequency survives the room, from 0 to 1 (Schroeder's relation)."""
    energies = curve.energies
    parts = energies @ _modulators(1 << len(energies).bit_length())[: len(energies)]
    return np.hypot(*parts.reshape(2, -1))


def speech_transmission_index(octaves: Sequence[DecayCurve | None]) -> float:
    """STI from 0 to 1, from the seven octaves' curves.

    The outer two bands weigh little, and take their neighbour's curve where they have none. Without one of
    the inner five, the index is NaN.
    """
    curves = [octaves[0] or octaves[1], *octaves[1:-1], octaves[-1] or octaves[-2]]
    transfer = np.array([modulation_transfer(curve) for curve in curves if curve])
    if len(transfer) < len(curves):
        return math.nan
    apparent_snr_db = np.clip(decibels(transfer) - decibels(1 - transfer), -15, 15)
    index = (apparent_snr_db.mean(axis=1) + 15) / 30
    return min(float(BAND_WEIGHTS @ index - REDUNDANCY_WEIGHTS @ np.sqrt(index[:-1] * index[1:])), 1.0)
