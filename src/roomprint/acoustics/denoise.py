"""A measured response without its noise floor, fit to be convolved or altered."""

import numpy as np

from roomprint.acoustics.bands import OCTAVES, octave_parts
from roomprint.acoustics.decay import (
    BLOCK_S,
    BROADBAND_INTERVAL,
    block_energies,
    energy_to_come,
    first_intervals,
    prepared,
)
from roomprint.acoustics.lundeby import HEADROOM_DB, find_noise_floor
from roomprint.arrays import FloatArray, amplitude, decibels

SMOOTHING_DB = 3
"""The level is averaged over this much decay either way, so that the tail keeps its fine structure."""


def without_noise_floor(response: FloatArray, rate_hz: float) -> FloatArray:
    """The response from 2 ms before its onset, with each band's decay continued through its noise."""
    samples, zero = prepared(response, rate_hz)
    signals, lead = octave_parts(samples, rate_hz)
    energies = np.array([block_energies(signal, lead + zero, rate_hz) for signal in signals])
    broadband = _fade(energies.sum(axis=0), BROADBAND_INTERVAL, np.ones(energies.shape[1]))
    blocks = (np.arange(len(samples)) - zero) / (BLOCK_S * rate_hz)
    cleaned = np.zeros(len(samples))
    for signal, band, interval in zip(signals[:, lead:], energies, first_intervals(OCTAVES), strict=True):
        cleaned += signal * np.interp(blocks, np.arange(len(band)), _fade(band, interval, broadband))
    return (cleaned * np.abs(response).max()).astype(np.float32)


def _fade(energies: FloatArray, interval: int, otherwise: FloatArray) -> FloatArray:
    """The gain per block that holds a band down to its late decay; `otherwise` where it shows none."""
    remaining = energy_to_come(energies)
    floor = find_noise_floor(remaining, interval)
    if floor is None:
        return otherwise
    blocks = np.arange(len(energies))
    reach = max(round(SMOOTHING_DB / -floor.decay.slope_db), 1)
    starts, ends = np.maximum(blocks - reach, 0), np.minimum(blocks + reach, len(energies))
    level_db = decibels((remaining[starts] - remaining[ends]) / (ends - starts))
    decay_db = floor.decay.start_db + floor.decay.slope_db * blocks
    near_noise = decay_db < floor.level_db + HEADROOM_DB
    return amplitude(np.clip(decay_db - level_db, -200, 0) * near_noise)
