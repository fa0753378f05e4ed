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
from roomprint.simulation.rooms import LEAD, LONGEST_S, booth, made_room, open_place, with_modes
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

# Shares of the training rooms.
BOOTH_SHARE = 0.035
MEASURED_SHARE = 0.58
OPEN_SHARE = 0.06  # of the made ones
CLOSE_SHARE = 0.18
CLOSE_C50_DB = (17, 48)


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


@dataclass(frozen=True)
class Placement:
    """A response. For a microphone at the mouth, `from_afar` is the same room at an ordinary distance."""

    response: FloatArray
    from_afar: FloatArray | None = None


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


def at_the_mouth(
    rng: Generator, response: FloatArray, c50_db: tuple[float, float] = CLOSE_C50_DB
) -> FloatArray:
    """The same room, with the direct sound raised as for a headset or a studio microphone."""
    response = from_onset(response)
    early, late = (np.sum(part**2) for part in np.split(response, [LEAD + RATE_HZ // 20]))
    missing = late * 10 ** (rng.uniform(*c50_db) / 10) - early
    response[LEAD] = np.copysign(np.sqrt(response[LEAD] ** 2 + max(missing, 0)), response[LEAD])
    if rng.random() < 0.3:  # from a desk or a script
        response[LEAD + rng.integers(8, 60)] += response[LEAD] * rng.uniform(0.03, 0.3)
    return response


def moved(rng: Generator, response: FloatArray) -> FloatArray:
    """The response once the talker has moved by a hand's breadth or a step: every detour changes a little."""
    stretch = rng.choice([-1, 1]) * log_uniform(rng, 0.0005, 0.01)
    return resample(response, RATE_HZ, round(RATE_HZ * (1 + stretch)))


def random_placement(rng: Generator, measured: Sequence[FloatArray], shares: FloatArray) -> Placement:
    """One room for training: made, or varied from one of the `measured` responses, drawn by `shares`."""
    made = not len(measured) or rng.random() >= MEASURED_SHARE
    if rng.random() < BOOTH_SHARE:
        room = booth(rng)
    elif made:
        room = open_place(rng) if rng.random() < OPEN_SHARE else made_room(rng)
        room = with_noise_floor(rng, room) if rng.random() < 0.25 else room
    else:
        room = varied(rng, Measured.of(measured[rng.choice(len(measured), p=shares)]))
    close = rng.random() < CLOSE_SHARE
    response = at_the_mouth(rng, room) if close else room
    if rng.random() < (0.9 if made else 0.5):
        response = through_transducers(rng, response)
    return Placement(from_onset(response), room if close else None)
