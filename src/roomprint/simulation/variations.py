"""New responses from measured ones, and the mix of all kinds that training draws from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from roomprint.acoustics.denoise import without_noise_floor
from roomprint.acoustics.onset import find_onset
from roomprint.acoustics.parameters import room_parameters
from roomprint.arrays import FloatArray, amplitude
from roomprint.audio import resample
from roomprint.rows import BANDS_HZ, RATE_HZ
from roomprint.simulation.rooms import LEAD, LONGEST_S, close_up, made_room, open_place, with_modes
from roomprint.simulation.shaping import (
    DECAY,
    SHAPING_HZ,
    log_uniform,
    shape_bands,
    through_transducers,
    times_s,
    wander,
    white_noise,
)


@dataclass(frozen=True)
class Measured:
    """A measured response, ready to be varied. `t60_s` follows `SHAPING_HZ`."""

    raw: FloatArray
    denoised: FloatArray
    t60_s: FloatArray

    @classmethod
    def of(cls, response: FloatArray) -> "Measured":
        t60_s = room_parameters(response, RATE_HZ).t60_s
        known = np.isfinite(t60_s)
        filled_s = np.interp(SHAPING_HZ, np.array(BANDS_HZ)[known], t60_s[known]) if known.any() else 0.3
        denoised = without_noise_floor(response, RATE_HZ).astype(np.float32)
        return cls(from_onset(response), denoised, np.broadcast_to(filled_s, SHAPING_HZ.shape))


def from_onset(response: FloatArray) -> FloatArray:
    """The response with `LEAD` samples before its onset, no longer than `LONGEST_S`, with a peak of one."""
    cut = np.pad(response, (LEAD, 0))[find_onset(response) :][: int(LONGEST_S * RATE_HZ)]
    return (cut / np.abs(cut).max()).astype(np.float32)


def varied(rng: Generator, measured: Measured) -> FloatArray:
    """The same room at another size, with other absorption and the talker at another distance."""
    strength = rng.uniform(0.1, 1)
    if rng.random() < 0.35:
        response = measured.raw  # a slower decay would turn its noise floor into reverberation
    else:
        stretch = np.exp(strength * (rng.uniform(-0.55, 0.55) + wander(rng, 0.12)))
        slower = DECAY / measured.t60_s * (1 - 1 / stretch)
        growth = np.minimum(slower[:, None] * times_s(len(measured.denoised)), 4)
        fade_out = np.minimum(1, np.linspace(10, 0, len(measured.denoised))) ** 3
        response = shape_bands(measured.denoised, np.exp(np.maximum(growth, -30)) * fade_out)
    speed = np.exp(strength * rng.uniform(-0.15, 0.3))
    response = from_onset(resample(response, round(RATE_HZ * speed, -1), RATE_HZ))

    after_s = times_s(len(response)) - LEAD / RATE_HZ
    direct = np.clip((0.004 - after_s) / 0.002, 0, 1)
    early = np.exp(-np.maximum(after_s, 0) / log_uniform(rng, 0.008, 0.06))
    response *= amplitude(strength * (rng.uniform(-14, 6) * direct + rng.uniform(-8, 9) * early))
    return with_modes(rng, response, measured.t60_s[4]) if rng.random() < 0.12 else response


def with_noise_floor(rng: Generator, response: FloatArray) -> FloatArray:
    """The response as a measurement would leave it: with steady noise far below its reverberation."""
    response = np.pad(response, (0, int(len(response) * rng.uniform(0, 0.6))))
    level = response[4 * LEAD : 30 * LEAD].std() * amplitude(rng.uniform(-70, -42))
    gains = level * amplitude(wander(rng, 2) - rng.uniform(0, 3) * np.log2(SHAPING_HZ / 1000))
    return response + shape_bands(white_noise(rng, len(response)), gains[:, None])


def random_response(rng: Generator, measured: Sequence[Measured], shares: FloatArray) -> FloatArray:
    """One response for training: varied from `measured`, which is drawn by `shares`, or made."""
    if len(measured) and rng.random() < 0.48:
        response = varied(rng, measured[rng.choice(len(measured), p=shares)])
        return from_onset(through_transducers(rng, response) if rng.random() < 0.5 else response)
    kinds = made_room, close_up, open_place
    response = through_transducers(rng, kinds[rng.choice(3, p=[0.8, 0.14, 0.06])](rng))
    return from_onset(with_noise_floor(rng, response) if rng.random() < 0.25 else response)
