"""The recordings that the enhancer learns from, each with the speech and the background that it holds."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d

from roomprint.acoustics.parameters import room_parameters
from roomprint.arrays import FloatArray, amplitude
from roomprint.enhancement.spectra import HOP_S, Spectrum, band_power, to_spectrum
from roomprint.rows import MID_BANDS, RATE_HZ
from roomprint.simulation.conditions import NO_CHAIN, Conditions, Early, Noise, NoiseKinds, SilentEnds, Speech
from roomprint.simulation.scene import NO_ROOM, Scene
from roomprint.simulation.shaping import log_uniform, pick, times_s
from roomprint.simulation.variations import moved
from roomprint.training.scenes import EARLY, SceneMaterial

# The chain is linear, so that the stems add up to what is heard.
CONDITIONS = Conditions(
    speech=Speech(
        pause_share=0.15,
        second_voice_share=0,
        silent_ends=SilentEnds(share=0.5, longest_start_s=0.65, longest_end_s=0.65),
    ),
    noise=Noise(
        share=0.8,
        snr_db=(20, 55),
        loud_share=0.7,
        loud_snr_db=(1, 20),
        kinds=NoiseKinds(recorded=0.46, steady=0.17, gusts=0.05, patter=0.04, babble=0.11, sound=0.17),
    ),
    chain=replace(NO_CHAIN, colour_db=(0, 2), high_pass_share=0.08, low_pass_share=0.08),
    early=Early(kept_s=0.02, fade_t60_s=0.15),
)
LENGTH_S = (4.2, 15.0)
# Shares of the recordings.
LESS_CLEAR_SHARE = 0.45  # get the less clear of two rooms: clear ones need little help
MOVING_SHARE, SWAY_S = 0.18, (3, 20)  # the talker goes to and fro in such a time
TURNS_SHARE, TURN_S = 0.1, (1.5, 6)
SPEECHLESS_SHARE = 0.015
SHORTEST_T60_S = 0.3
COLOUR_BANDS = 3


@dataclass(frozen=True)
class Stems:
    """What is heard, the band powers that the networks should find in it, and the room's T60."""

    heard: Spectrum
    speech: FloatArray
    background: FloatArray
    t60_s: float


def drawn_stems(rng: Generator, material: SceneMaterial) -> Stems:
    """One talker in a room, or two who take turns from two rooms."""
    count = int(rng.uniform(*LENGTH_S) * RATE_HZ)
    rooms = [pick(rng, material.responses) for _ in range(1 + (rng.random() < LESS_CLEAR_SHARE))]
    first = _talker(
        rng, material, count, min(rooms, key=lambda one: np.sum(one[:EARLY] ** 2) / np.sum(one**2))
    )
    if rng.random() >= TURNS_SHARE:
        return first
    second = _talker(rng, material, count, NO_ROOM if rng.random() < 0.6 else pick(rng, material.responses))
    turn = (HOP_S * np.arange(first.heard.shape[1]) / rng.uniform(*TURN_S) + 2 * rng.random()) % 2 < 1
    gain = np.float32(amplitude(rng.normal(0, 3)))
    return Stems(
        np.where(turn, first.heard, gain * second.heard),
        np.where(turn, first.speech, gain**2 * second.speech),
        np.where(turn, first.background, gain**2 * second.background),
        first.t60_s,
    )


def direct_powers(scene: Scene) -> FloatArray:
    """The band powers of the dry speech, at the level and in the colour of the early sound.

    The early sound itself would be an easier target, but it is still plainly in a room.
    """
    dry, early = (band_power(to_spectrum(stem)) for stem in (scene.dry, scene.early))
    before, after = (uniform_filter1d(powers.sum(axis=1), COLOUR_BANDS) for powers in (dry, early))
    return dry * (np.maximum(after, 0) / (np.maximum(before, 0) + 1e-12 * before.max() + 1e-30))[:, None]


def _talker(rng: Generator, material: SceneMaterial, count: int, response: FloatArray) -> Stems:
    dry, seed = material.dry(rng, count), rng.integers(2**63)
    scene = material.mixer.scene(np.random.default_rng(seed), dry, response)
    spoken, speech = scene.reverberant, direct_powers(scene)
    if rng.random() < SPEECHLESS_SHARE:
        spoken, speech = 0 * spoken, 0 * speech
    elif rng.random() < MOVING_SHARE:
        elsewhere = material.mixer.scene(np.random.default_rng(seed), dry, moved(rng, response)).reverberant
        way = np.sin(np.pi * (times_s(count) / log_uniform(rng, *SWAY_S) + rng.random())) ** 2
        spoken = spoken + way * (elsewhere - spoken)
    t60_s = np.nanmax([SHORTEST_T60_S, *room_parameters(response, RATE_HZ).t60_s[MID_BANDS]])
    heard = to_spectrum((spoken + scene.noise).astype(np.float32))
    return Stems(heard, speech, band_power(to_spectrum(scene.noise)), float(t60_s))
