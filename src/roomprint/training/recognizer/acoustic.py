"""The neural acoustic stream: it learns the HMM state of each frame from speech in rooms."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from roomprint.arrays import FloatArray
from roomprint.recognition.cepstra import BANDS, mel_power
from roomprint.recognition.grammar import Vocabulary
from roomprint.recognition.networks import network_input
from roomprint.training.export import load_weights
from roomprint.training.frame_network import FrameModule
from roomprint.training.recognizer.corpus import at_tempo
from roomprint.training.recognizer.reestimation import shared_columns
from roomprint.training.recognizer.strings import Strings
from roomprint.training.reverberation import Surroundings, through_a_line

BATCH_FRAMES = 5760
LENGTHS = (120, 240, 240, 320, 320, 480)  # frames: normalisation makes a lone word look unlike one of many


def acoustic_module(vocabulary: Vocabulary) -> FrameModule:
    return FrameModule(
        bands=BANDS, planes=32, width=192, dilations=(1, 2, 4, 1, 3, 9, 2, 1), outputs=vocabulary.other + 1
    )


def continued_module(vocabulary: Vocabulary, path: Path, old: Vocabulary) -> FrameModule:
    """The network in the file `path`, which knows `old`, with fresh outputs for the words that are new."""
    known, module = acoustic_module(old), acoustic_module(vocabulary)
    load_weights(known, path)
    before, after = shared_columns(old, vocabulary)
    with torch.no_grad():
        for source, target in zip(known.head.parameters(), module.head.parameters(), strict=True):
            target.unflatten(0, (2, -1))[:, after] = source.unflatten(0, (2, -1))[:, before]
    known.head, known.outputs = module.head, module.outputs
    return known


@dataclass(frozen=True)
class Batches:
    strings: Strings
    surroundings: Surroundings
    seed: int

    def __call__(self, step: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([self.seed, step])
        frames = LENGTHS[step % len(LENGTHS)]
        features, columns = [], []
        for _ in range(BATCH_FRAMES // frames):
            tempo = rng.uniform(0.87, 1.15)
            string = self.strings.draw(rng, 2 * int(frames * tempo / 2) + 4)
            heard = self.surroundings.heard(rng, string.samples, self.surroundings.response(rng))
            levels = at_tempo(mel_power(through_a_line(rng, heard)) ** (1 / 6), tempo)[:frames]
            features.append(_with_gaps(rng, network_input(_warped(rng, levels))))
            columns.append(string.columns[np.rint(np.arange(frames) * tempo).astype(int)])
        return {"features": np.stack(features), "columns": np.stack(columns)}


def state_loss(module: FrameModule, batch: dict[str, Tensor]) -> Tensor:
    logits = module.fast(batch["features"])
    return functional.cross_entropy(logits.flatten(0, 1), batch["columns"].flatten(), label_smoothing=0.03)


def _warped(rng: Generator, levels: FloatArray) -> FloatArray:
    """Another vocal tract: the bands slide by up to about one, differently along the spectrum."""
    bands = np.arange(BANDS)
    places = np.clip(bands + np.interp(bands, np.linspace(0, BANDS, 4), rng.normal(0, 0.5, 4)), 0, BANDS - 1)
    return levels @ np.maximum(0, 1 - np.abs(bands[:, None] - places)).astype(np.float32)


def _with_gaps(rng: Generator, features: FloatArray) -> FloatArray:
    """A few bands and a few frames blanked, so that no decision rests on one cue."""
    if rng.random() < 0.6:
        band = rng.integers(BANDS)
        features[:, :, band : band + rng.integers(1, 6)] = 0
        for frame in rng.integers(features.shape[1], size=features.shape[1] // 100):
            features[:, frame : frame + rng.integers(1, 6)] = 0
    return features
