"""Mix speech, a room, noise and a recording chain into a scene.

Convolution is circular: the reverberation of a scene's end runs into its start, so that the room is
already ringing at the first sample and no run-in is computed only to be thrown away.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft
from scipy.ndimage import maximum_filter1d

from roomprint.arrays import BoolArray, FloatArray, amplitude, decibels
from roomprint.rows import RATE_HZ
from roomprint.simulation import degradations, sounds
from roomprint.simulation.shaping import random_colour, white_noise

Spectrum = NDArray[np.complexfloating[Any, Any]]

SCENE = 2**17  # samples: 8.192 s
FRAMES = 128  # steps of the speech activity label
FREQUENCIES_HZ = fft.rfftfreq(SCENE, 1 / RATE_HZ).astype(np.float32)
COARSE = 16  # bins that share one filter gain
# Samples of dry speech per frame: speeds of 0.79 to 1.22 whose transforms are fast.
SPEEDS = (810, 864, 900, 960, 1024, 1024, 1024, 1024, 1080, 1152, 1250)
# Where a band has to get through the recording chain to count as present.
BAND_PROBES_HZ = np.array([140, 270, 500, 1000, 2200, 4500, 6400])


@dataclass(frozen=True)
class Scene:
    samples: FloatArray
    speaking: BoolArray  # per frame
    bands_present: BoolArray
    snr_db: float  # infinite without noise


@dataclass(frozen=True)
class Mixer:
    """The material to mix: a recording per talker, background noises, and sounds that are not speech."""

    talkers: Sequence[FloatArray]
    noises: Sequence[FloatArray] = ()
    sounds: Sequence[FloatArray] = ()

    def scenes(self, rng: Generator, response: FloatArray, talker: int | None, count: int = 1) -> list[Scene]:
        """Stretches of one recording: they share the room, the talker, the kind of noise and the chain.

        With no talker, something else sounds in the room.
        """
        room = fft.rfft(response, SCENE)
        setting = rng.integers(2**63)
        return [self._scene(np.random.default_rng(setting), rng, room, talker) for _ in range(count)]

    def _scene(self, setting: Generator, rng: Generator, room: Spectrum, talker: int | None) -> Scene:
        """`setting` draws what lasts through a recording, `rng` what changes within it."""
        if talker is None:
            source, speaking = fft.rfft(self._sound(rng)), np.zeros(FRAMES, bool)
        else:
            source, speaking = self._speech(setting, rng, talker)
        heard = _unit(source * room * _colour(setting, setting.uniform(0, 3)))

        telephone = setting.random() < 0.1
        limits = degradations.band_limits(setting, FREQUENCIES_HZ[::COARSE], telephone=telephone)
        passed = np.interp(BAND_PROBES_HZ, FREQUENCIES_HZ[::COARSE], limits) > 0.1
        present = passed & ((4000 if telephone else 8000) > BAND_PROBES_HZ)

        snr_db = np.inf
        if setting.random() < 0.65:
            snr_db = setting.uniform(0, 12) if setting.random() < 0.1 else setting.uniform(9, 48)
            heard += _unit(self._noise(setting, rng, room)) * np.float32(amplitude(-snr_db))
        samples = fft.irfft(heard * _per_bin(limits))
        hiss = np.float32(samples.std() * amplitude(setting.uniform(-90, -58)) * 12**0.5)
        samples += hiss * (rng.random(SCENE, dtype=np.float32) - np.float32(0.5))

        for degrade, share in (
            (degradations.compressed, 0.07),
            (degradations.clipped, 0.04),
            (degradations.gated, 0.04),
            (degradations.coded, 0.08),
            (degradations.telephoned, telephone),
        ):
            if setting.random() < share:
                samples = degrade(setting, samples)
        return Scene(samples, speaking, present, snr_db)

    def _speech(self, setting: Generator, rng: Generator, talker: int) -> tuple[Spectrum, BoolArray]:
        """A dry excerpt at a random speed, sometimes with a long pause or a second voice."""
        frame = setting.choice(SPEEDS)
        dry = excerpt(rng, self.talkers[talker], FRAMES * frame).reshape(FRAMES, frame)
        power = np.mean(dry**2, axis=1)
        loud = np.percentile(power, 90)
        if rng.random() < 0.15 and len(quiet := np.flatnonzero(power < loud * 1e-3)) > 1:
            start, stop = np.sort(rng.choice(quiet, 2, replace=False))
            if stop - start < FRAMES - 16:
                dry[start:stop] = 0
        if setting.random() < 0.05:
            other = excerpt(rng, _pick(rng, self.talkers), dry.size).reshape(dry.shape)
            dry += other * (rng.uniform(0.2, 1) * np.sqrt(loud) / (2 * other.std() + 1e-9))
        speaking = maximum_filter1d(decibels(np.mean(dry**2, axis=1)) > decibels(loud) - 25, 2, mode="wrap")
        spectrum = fft.rfft(dry.ravel())[: len(FREQUENCIES_HZ)]
        return np.pad(spectrum, (0, len(FREQUENCIES_HZ) - len(spectrum))), speaking

    def _noise(self, setting: Generator, rng: Generator, room: Spectrum) -> Spectrum:
        kind = setting.random()
        if kind < 0.1:  # babble from elsewhere in the room
            voices = (
                excerpt(rng, self.talkers[i], SCENE) for i in setting.integers(len(self.talkers), size=6)
            )
            return fft.rfft(np.sum([voice / (voice.std() + 1e-9) for voice in voices], axis=0)) * room
        if kind < 0.22:
            noise = self._sound(np.random.default_rng(setting.integers(2**63)))
        elif kind < 0.72 and self.noises:
            noise = excerpt(rng, _pick(setting, self.noises), SCENE)
        else:
            return fft.rfft(white_noise(rng, SCENE)) * _colour(setting, 3) * _slope(setting)
        spectrum = fft.rfft(noise) * _colour(setting, 4)
        return spectrum * room if setting.random() < 0.3 else spectrum

    def _sound(self, rng: Generator) -> FloatArray:
        kind = rng.random()
        recordings = self.sounds if kind < 0.62 else self.noises if kind < 0.72 else ()
        if recordings:
            return fft.irfft(
                fft.rfft(excerpt(rng, _pick(rng, recordings), FRAMES * rng.choice(SPEEDS))), SCENE
            )
        makers = sounds.hum, sounds.notes, sounds.bursts, white_noise
        return makers[rng.integers(len(makers))](rng, SCENE)


def excerpt(rng: Generator, recording: FloatArray, count: int) -> FloatArray:
    """A copy of `count` samples from a random place; a short recording repeats."""
    if len(recording) <= count:
        return np.resize(np.roll(recording, rng.integers(len(recording))), count)
    start = rng.integers(len(recording) - count)
    return recording[start : start + count].copy()


def _pick(rng: Generator, recordings: Sequence[FloatArray]) -> FloatArray:
    return recordings[int(rng.integers(len(recordings)))]


def _unit(spectrum: Spectrum) -> Spectrum:
    return spectrum / np.float32(np.linalg.norm(spectrum) + 1e-20)


def _per_bin(coarse_gains: FloatArray) -> FloatArray:
    """Gains for every bin. They are interpolated: steps in a filter would spread a faint echo."""
    steps = np.diff(coarse_gains, append=coarse_gains[-1])[:, None] * (
        np.arange(COARSE, dtype=np.float32) / COARSE
    )
    return (coarse_gains[:, None] + steps).ravel()[: len(FREQUENCIES_HZ)]


def _colour(rng: Generator, spread_db: float) -> FloatArray:
    return _per_bin(random_colour(rng, FREQUENCIES_HZ[::COARSE], spread_db))


def _slope(rng: Generator) -> FloatArray:
    """Anything from white to brown."""
    return (FREQUENCIES_HZ + np.float32(rng.uniform(30, 200))) ** np.float32(-rng.uniform(0, 1.2))
