"""What a scene holds besides its talker: noise, babble and other sounds, as spectra of `size` samples."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft

from roomprint.arrays import FloatArray, amplitude
from roomprint.simulation import sounds
from roomprint.simulation.conditions import Noise
from roomprint.simulation.shaping import (
    Spectrum,
    at_speed,
    coarse_frequencies_hz,
    excerpt,
    per_bin,
    pick,
    random_colour,
    unit_power,
    white_noise,
)

SPEEDS = (0.625, 0.75, 0.9375, 1, 1, 1, 1.125, 1.25, 1.5)  # make more of a few recordings
COLOUR_DB = 4
BABBLE_VOICES = (4, 11)
# Of sounds without speech: the user's sounds, the user's noise, and made ones.
SOUND_SHARES = (0.6, 0.08, 0.32)
MADE_SOUNDS = sounds.hum, sounds.notes, sounds.sweeps, sounds.bursts, white_noise, sounds.gusts, sounds.patter


@dataclass(frozen=True)
class Backgrounds:
    """`setting` draws what lasts through a recording, and `rng` what changes within it."""

    talkers: Sequence[FloatArray]
    noises: Sequence[FloatArray]
    sounds: Sequence[FloatArray]
    conditions: Noise

    def noise(self, setting: Generator, rng: Generator, room: Spectrum) -> Spectrum:
        """One or two kinds of noise, of unit power."""
        noise = unit_power(self._one_kind(setting, rng, room))
        if setting.random() < self.conditions.mixed_share:
            level = np.float32(amplitude(setting.uniform(-15, 0)))
            return unit_power(noise + level * unit_power(self._one_kind(setting, rng, room)))
        return noise

    def sound(self, rng: Generator, size: int) -> Spectrum:
        """Something that is not speech."""
        if recordings := (self.sounds, self.noises, ())[rng.choice(3, p=SOUND_SHARES)]:
            return _played(rng, pick(rng, recordings), rng.choice(SPEEDS[2:-1]), size)
        return fft.rfft(MADE_SOUNDS[rng.integers(len(MADE_SOUNDS))](rng, size))

    def _one_kind(self, setting: Generator, rng: Generator, room: Spectrum) -> Spectrum:
        size, chances = 2 * (len(room) - 1), asdict(self.conditions.kinds)
        kind = setting.choice(list(chances), p=np.divide(list(chances.values()), sum(chances.values())))
        own = np.random.default_rng(setting.integers(2**63))  # so that every scene draws alike after this
        frequencies_hz = coarse_frequencies_hz(size)
        gains = random_colour(setting, frequencies_hz, COLOUR_DB)
        reverberant = setting.random() < self.conditions.reverberant_share

        if kind == "babble" and self.talkers:
            voices = [
                excerpt(rng, pick(own, self.talkers), size) for _ in range(own.integers(*BABBLE_VOICES))
            ]
            spectrum, reverberant = fft.rfft(np.sum(voices, axis=0)), True
        elif kind == "sound":
            spectrum = self.sound(own, size)
        elif kind == "recorded" and self.noises:
            spectrum = _played(rng, pick(own, self.noises), own.choice(SPEEDS), size)
        else:
            make = {"gusts": sounds.gusts, "patter": sounds.patter}.get(kind, white_noise)
            spectrum = fft.rfft(make(rng, size))
            gains *= _slope(own, frequencies_hz, steepest=0.6 if kind == "patter" else 1.4)
        spectrum *= per_bin(gains, size)
        return spectrum * room if reverberant else spectrum


def _played(rng: Generator, recording: FloatArray, speed: float, size: int) -> Spectrum:
    return at_speed(excerpt(rng, recording, fft.next_fast_len(round(size * speed), real=True)), size)


def _slope(rng: Generator, frequencies_hz: FloatArray, *, steepest: float) -> FloatArray:
    """Gains that fall above a knee: as its power of 0 for white noise, 0.5 for pink and 1 for brown."""
    knee_hz = np.float32(rng.uniform(15, 300))
    return (frequencies_hz + knee_hz) ** np.float32(-rng.uniform(0, steepest))
