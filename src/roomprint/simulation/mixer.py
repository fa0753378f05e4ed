"""The one mixer: speech, a room, noise and a recording chain make a scene. Every model trains on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import maximum_filter1d

from roomprint.arrays import BoolArray, FloatArray, amplitude, decibels
from roomprint.audio.stft import hann, power_of
from roomprint.rows import RATE_HZ
from roomprint.simulation import degradations
from roomprint.simulation.backgrounds import Backgrounds
from roomprint.simulation.conditions import Conditions, SilentEnds
from roomprint.simulation.rooms import LEAD
from roomprint.simulation.scene import Path, Scene, transfer_function
from roomprint.simulation.shaping import (
    Spectrum,
    at_speed,
    coarse_frequencies_hz,
    excerpt,
    per_bin,
    pick,
    random_colour,
)
from roomprint.simulation.suppressors import suppressed

SCENE = 2**17  # samples of a scene whose speech the mixer draws: 8.192 s
FRAMES = 128  # of its `speaking`
FRAME = SCENE // FRAMES
# Samples of dry speech per frame: speeds of 0.79 to 1.22 whose transforms are fast.
FRAME_LENGTHS = (810, 864, 900, 960, 1024, 1024, 1024, 1024, 1080, 1152, 1250)
SPEAKING_DB = -30  # a frame holds speech down to this level below the loud ones
LOWEST_VOICE_HZ = 100
PAUSE_DB = -30
FLOOR_FRAMES = 5  # the quietest ones, which show a recording's own noise
# Where a band has to get through the recording chain to count as present.
BAND_PROBES_HZ = np.array([140, 270, 500, 1000, 2200, 4500, 6400])


@dataclass(frozen=True)
class Mixer:
    """The material to mix, at 16 kHz: a recording per talker, noises, and sounds that are not speech.

    A response has its direct sound after `rooms.LEAD` samples, as `variations.from_onset` leaves it.
    """

    talkers: Sequence[FloatArray] = ()
    noises: Sequence[FloatArray] = ()
    sounds: Sequence[FloatArray] = ()
    conditions: Conditions = field(default_factory=Conditions)

    def dry(self, rng: Generator, talker: int, count: int) -> FloatArray:
        """`count` samples of a talker for `scene`, from a random place and at a random speed."""
        frames = self._speech(rng, rng, talker, math.ceil(count / FRAME))
        samples = fft.irfft(at_speed(frames.ravel(), len(frames) * FRAME))[:count]
        return _with_silent_ends(rng, samples, self.conditions.speech.silent_ends)

    def scene(self, rng: Generator, dry: FloatArray, response: FloatArray) -> Scene:
        """`dry` in a room that is silent at first. The scene is as long as `dry`."""
        response = response[: LEAD + len(dry)]
        size = 2 * fft.next_fast_len((len(dry) + len(response) + 1) // 2, real=True)
        room = transfer_function(response, size)
        return self._recorded(rng, rng, fft.rfft(dry, size), response, room, len(dry))

    def scenes(self, rng: Generator, response: FloatArray, talker: int | None, count: int = 1) -> list[Scene]:
        """Stretches of one recording: they share the room, the talker, the kind of noise and the chain.

        With no talker, something else sounds in the room. Convolution is circular: a scene's end rings
        into its start, so that no run-in is computed only to be thrown away.
        """
        room = transfer_function(response, SCENE)
        seed = rng.integers(2**63)
        return [self._stretch(np.random.default_rng(seed), rng, response, room, talker) for _ in range(count)]

    def _stretch(
        self, setting: Generator, rng: Generator, response: FloatArray, room: Spectrum, talker: int | None
    ) -> Scene:
        """`setting` draws what lasts through a recording, and `rng` what changes within it."""
        if talker is None:
            scene = self._recorded(setting, rng, self._backgrounds().sound(rng, SCENE), response, room, SCENE)
            return replace(scene, speaking=np.zeros(FRAMES, bool))
        frames = self._speech(setting, rng, talker)
        scene = self._recorded(setting, rng, at_speed(frames.ravel(), SCENE), response, room, SCENE)
        return replace(
            scene, speaking=_speaking(frames), own_floor=_own_floor(frames, room, scene.path.gains)
        )

    def _speech(self, setting: Generator, rng: Generator, talker: int, count: int = FRAMES) -> FloatArray:
        """A dry excerpt for a random speed, `(count, samples)`, perhaps with a pause or a second voice."""
        conditions, length = self.conditions.speech, setting.choice(FRAME_LENGTHS)
        frames = excerpt(rng, self.talkers[talker], count * length).reshape(count, length)
        if rng.random() < conditions.pause_share:
            quiet = np.flatnonzero(_levels_db(frames) < PAUSE_DB)
            start, stop = np.sort(rng.choice(quiet, 2)) if len(quiet) else (0, 0)
            if stop - start < count - 16:
                frames[start:stop] = 0
        if setting.random() < conditions.second_voice_share:
            other = excerpt(rng, pick(rng, self.talkers), frames.size).reshape(frames.shape)
            frames += other * np.float32(rng.uniform(0.2, 1) * frames.std() / (other.std() + 1e-9))
        return frames

    def _recorded(
        self,
        setting: Generator,
        rng: Generator,
        source: Spectrum,
        response: FloatArray,
        room: Spectrum,
        count: int,
    ) -> Scene:
        """The source in the room, at about unit power, with noise and through the chain."""
        chain, size = self.conditions.chain, 2 * (len(room) - 1)
        frequencies_hz = coarse_frequencies_hz(size)
        telephone = setting.random() < chain.telephone_share
        limits = degradations.band_limits(setting, frequencies_hz, chain, telephone=telephone)
        colour = random_colour(setting, frequencies_hz, setting.uniform(*chain.colour_db))

        gains = per_bin(colour * limits, size)
        reverberant = fft.irfft(source * room * gains)[:count]
        scale = np.float32(1 / np.sqrt(np.mean(reverberant**2) + 1e-30))
        reverberant *= scale
        noise = self._noise(setting, rng, room, limits, count)
        path = Path(source, response, gains * scale, self.conditions.early)
        present = np.interp(BAND_PROBES_HZ, frequencies_hz, limits) > 0.1
        scene = Scene(reverberant + noise, reverberant, noise, path, present)
        return self._processed(setting, scene, telephone=telephone) if source.any() else scene

    def _noise(
        self, setting: Generator, rng: Generator, room: Spectrum, limits: FloatArray, count: int
    ) -> FloatArray:
        """The background for speech of unit power, with the converter's hiss."""
        conditions = self.conditions.noise
        hiss = np.float32(12**0.5 * amplitude(-setting.uniform(*conditions.hiss_snr_db)))
        noise = hiss * (rng.random(count, dtype=np.float32) - np.float32(0.5))
        if setting.random() < conditions.share:
            loud = setting.random() < conditions.loud_share
            level = np.float32(
                amplitude(-setting.uniform(*conditions.loud_snr_db if loud else conditions.snr_db))
            )
            spectrum = self._backgrounds().noise(setting, rng, room)
            noise += level * fft.irfft(spectrum * per_bin(limits, 2 * (len(room) - 1)))[:count]
        return noise

    def _processed(self, setting: Generator, scene: Scene, *, telephone: bool) -> Scene:
        chain, heard = self.conditions.chain, scene.heard
        if chain.suppressors:
            names, chances = zip(*chain.suppressors, strict=True)
            heard = suppressed(setting, setting.choice(names, p=np.divide(chances, sum(chances))), scene)
        steps = [
            degrade
            for degrade, share in (
                (degradations.compressed, chain.compressed_share),
                (degradations.clipped, chain.clipped_share),
                (degradations.gated, chain.gated_share),
                (degradations.coded, chain.coded_share),
                (degradations.telephoned, telephone),
            )
            if setting.random() < share
        ]
        for degrade in steps:
            heard = degrade(setting, heard) if heard.any() else heard
        heard = _with_silent_ends(setting, heard, chain.silent_ends)
        was_suppressed = bool(chain.suppressors) or degradations.gated in steps
        return replace(scene, heard=heard, processed=heard is not scene.heard, suppressed=was_suppressed)

    def _backgrounds(self) -> Backgrounds:
        return Backgrounds(self.talkers, self.noises, self.sounds, self.conditions.noise)


def _with_silent_ends(rng: Generator, samples: FloatArray, ends: SilentEnds) -> FloatArray:
    if not ends.share or rng.random() >= ends.share:
        return samples
    first, last = (rng.integers(round(s * RATE_HZ) + 1) for s in (ends.longest_start_s, ends.longest_end_s))
    kept = samples.copy()
    kept[:first] = kept[max(len(kept) - last, 0) :] = 0
    return kept


def _levels_db(frames: FloatArray) -> FloatArray:
    """Each frame's level, relative to the loud ones."""
    level_db = decibels(np.einsum("ij,ij->i", frames, frames))
    return level_db - np.sort(level_db)[len(level_db) * 9 // 10]


def _speaking(frames: FloatArray) -> BoolArray:
    voice = np.abs(
        fft.rfft(frames * hann(frames.shape[1]) ** 0.25)[:, LOWEST_VOICE_HZ * FRAME // RATE_HZ + 1 :]
    )
    return maximum_filter1d((_levels_db(voice) > SPEAKING_DB) & frames.any(axis=1), 2, mode="wrap")


def _own_floor(frames: FloatArray, room: Spectrum, gains: FloatArray) -> float:
    """The share of the dry recording's own noise in what the room and the filters make of it."""
    level_db = _levels_db(frames)
    recorded = np.flatnonzero(level_db > -80)  # the others are digital silence
    quietest = recorded[np.argsort(level_db[recorded])[:FLOOR_FRAMES]]
    quietest = quietest[level_db[quietest] < level_db[quietest[0]] + 6]
    floor = power_of(fft.rfft(frames[quietest] * hann(frames.shape[1]))).mean(axis=0)
    whole = power_of(fft.rfft(frames[::4] * hann(frames.shape[1]))).mean(axis=0)
    # A frame has been played as 1,024 samples, so each of its bins is 128 of the scene's.
    bins = min(len(floor), FRAME // 2)
    passed = power_of(room[:-1] * gains[:-1]).reshape(-1, FRAMES).mean(axis=1)[:bins]
    share = floor[:bins] @ passed / (whole[:bins] @ passed + 1e-30) * len(recorded) / FRAMES
    return min(float(share), 0.1)
