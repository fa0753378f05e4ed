"""The cepstral stream's second set of mixtures, which knows what masks leave of words in rooms and noise."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.linalg import eigh

from roomprint.arrays import FloatArray, IntArray, decibels
from roomprint.models.folder import read_folder, shipped
from roomprint.recognition.cepstra import attenuated, cepstra
from roomprint.recognition.context import ContextMixtures, in_context
from roomprint.recognition.models import MaskModel
from roomprint.recognition.rules import FIXED, NOISY_SNR_DB
from roomprint.recognition.scoring import Features, estimate_mask
from roomprint.training.progress import Progress
from roomprint.training.recognizer.gaussians import fit_mixtures
from roomprint.training.recognizer.reestimation import no_narrower, with_classes
from roomprint.training.recognizer.scenes import LENGTHS, LONE_FRAMES, StringScenes

COMPONENTS, DISCRIMINANTS = 10, 40
SILENCE_WEIGHT = 10  # in states
STRINGS_PER_PIECE, FEWEST_STRINGS, MOST_STRINGS = 2, 150, 4000
MODULATION_SHARE = 0.65  # the other strings get the learned mask


def masked_mixtures(
    rng: Generator, scenes: StringScenes, start: ContextMixtures | None, breadth: float, progress: Progress
) -> ContextMixtures:
    """From strings whose frames keep the states that the dry speech was aligned to.

    A few sayings of each word cannot tell which discriminants suit other voices. So those of `start` are
    kept, and no word's Gaussian is narrower than `breadth` of what is typical of a state.
    """
    frames, columns = _masked_strings(rng, scenes, progress)
    vocabulary = scenes.strings.vocabulary
    projection = start.projection if start else _discriminants(frames, columns, vocabulary.silence)
    projected = np.concatenate([in_context(own) @ projection for own in frames])
    states = with_classes(rng, vocabulary, np.concatenate(columns), projected)
    mixtures = fit_mixtures(rng, projected, states, components=COMPONENTS)
    return ContextMixtures(projection, no_narrower(mixtures, vocabulary, breadth))


def _discriminants(frames: list[FloatArray], columns: list[IntArray], silence: int) -> FloatArray:
    """Fisher's, of the words' states and of silence. Each has a variance of 1 within a word's state."""
    features, states = np.concatenate(list(map(in_context, frames))), np.concatenate(columns)
    means = np.stack([features[states == state].mean(axis=0) for state in range(silence + 1)])
    spoken = states < silence
    within = np.cov(features[spoken] - means[states[spoken]], rowvar=False, dtype=np.float32)
    between = np.cov(means, rowvar=False, fweights=[*[1] * silence, SILENCE_WEIGHT])
    _, directions = eigh(between, within + 1e-4 * np.eye(len(within)))
    return directions[:, -DISCRIMINANTS:].astype(np.float32)


def _masked_strings(
    rng: Generator, scenes: StringScenes, progress: Progress
) -> tuple[list[FloatArray], list[IntArray]]:
    """Each string's masked cepstra, and its frames' columns."""
    vocabulary, mask_model = scenes.strings.vocabulary, MaskModel(read_folder(shipped("mask")))
    count = int(
        np.clip(STRINGS_PER_PIECE * sum(map(len, scenes.strings.speakers)), FEWEST_STRINGS, MOST_STRINGS)
    )
    frames: list[FloatArray] = []
    columns = []
    seen = np.zeros(vocabulary.other + 1, bool)
    while len(frames) < count or not seen.all():
        length = LENGTHS[len(frames) % len(LENGTHS)]
        scene, labels = scenes.draw(rng, length, lone=length == LONE_FRAMES)
        snr_db = decibels(scene.reverberant.var()) - decibels(scene.noise.var())
        rule = FIXED["modulation" if rng.random() < MODULATION_SHARE else "learned"]
        features = Features(scene.heard)
        mask = estimate_mask(features, replace(rule, in_noise=bool(snr_db < NOISY_SNR_DB)), mask_model)
        assert mask is not None
        frames.append(cepstra(attenuated(features.power, mask)))
        columns.append(labels[:, 0])
        seen[labels[:, 0]] = True
        progress("Masking the speech in rooms", min(len(frames), count), count)
    return frames, columns
