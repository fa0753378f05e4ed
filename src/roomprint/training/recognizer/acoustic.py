"""The neural acoustic stream: it learns the HMM state of each frame from speech in rooms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from roomprint.arrays import FloatArray, IntArray
from roomprint.models.folder import ModelFolder
from roomprint.recognition.cepstra import BANDS, mel_power
from roomprint.recognition.grammar import Vocabulary
from roomprint.recognition.models import ACOUSTIC_FILE, Recognizer
from roomprint.recognition.networks import network_input, slid
from roomprint.training.export import load_weights
from roomprint.training.frame_network import FrameLayers, FrameModule
from roomprint.training.recognizer.corpus import NO_UNIT, at_tempo
from roomprint.training.recognizer.reestimation import shared_columns
from roomprint.training.recognizer.scenes import LENGTHS, LONE_FRAMES, StringScenes

# These are also the layers of a model whose folder names none.
LAYERS = FrameLayers(planes=32, width=192, dilations=(1, 2, 4, 1, 3, 9, 2, 1))
USUAL_FRAMES = 240  # of the strings that a batch's size counts
TEMPOS = (0.87, 1.15)
UNIT_WEIGHT = 1.0


def untrained_module(layers: FrameLayers, vocabulary: Vocabulary) -> FrameModule:
    return FrameModule(layers, bands=BANDS, outputs=vocabulary.other + 1)


def load_acoustic(folder: ModelFolder) -> FrameModule:
    """A recogniser's neural stream in torch."""
    layers = FrameLayers(**folder.layers["acoustic"]) if folder.layers else LAYERS
    module = untrained_module(layers, Recognizer(folder).vocabulary)
    load_weights(module, folder.path / ACOUSTIC_FILE)
    return module


def continued_module(folder: ModelFolder, vocabulary: Vocabulary) -> FrameModule:
    """That recogniser's network for `vocabulary`, with fresh outputs for the words that are new."""
    shared = shared_columns(Recognizer(folder).vocabulary, vocabulary)
    return with_outputs(load_acoustic(folder), vocabulary.other + 1, *shared)


@torch.no_grad()
def with_outputs(module: FrameModule, count: int, before: IntArray, after: IntArray) -> FrameModule:
    """Give `module` so many outputs. Those at `before` move to `after`, and the others are fresh."""
    head = nn.Linear(module.head.in_features, 2 * count, device=module.head.weight.device)
    for source, target in zip(module.head.parameters(), head.parameters(), strict=True):
        target.unflatten(0, (2, -1))[:, after] = source.unflatten(0, (2, -1))[:, before]
    module.head, module.outputs = head, count
    return module


@dataclass(frozen=True)
class Batches:
    scenes: StringScenes
    size: int
    seed: Sequence[int]

    def __call__(self, step: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([*self.seed, step])
        frames = LENGTHS[step % len(LENGTHS)]
        features, labels = [], []
        for _ in range(max(1, self.size * USUAL_FRAMES // frames)):
            tempo = rng.uniform(*TEMPOS)
            scene, own = self.scenes.draw(rng, 2 * int(frames * tempo / 2) + 4, lone=frames == LONE_FRAMES)
            levels = at_tempo(mel_power(scene.heard) ** (1 / 6), tempo)[:frames]
            features.append(_with_gaps(rng, network_input(_warped(rng, levels))))
            labels.append(own[np.rint(np.arange(frames) * tempo).astype(int)])
        columns, units = np.moveaxis(np.stack(labels), 2, 0)
        return {"features": np.stack(features), "columns": columns, "units": units}


def frame_loss(logits: Tensor, batch: dict[str, Tensor], columns: int) -> Tensor:
    """The cross-entropy of the HMM states, which the first `columns` outputs stand for, and of the units.

    Units make the network learn all the sounds of speech. It then tells other words from its own, and
    needs few examples of a new one.
    """
    states, units = logits.flatten(0, 1).tensor_split([columns], dim=1)
    loss = functional.cross_entropy(states, batch["columns"].flatten(), label_smoothing=0.03)
    if units.numel():
        summed = functional.cross_entropy(
            units, batch["units"].flatten(), ignore_index=NO_UNIT, reduction="sum"
        )
        loss = loss + UNIT_WEIGHT * summed / len(units)
    return loss


def state_error(logits: Tensor, batch: dict[str, Tensor], columns: int) -> Tensor:
    """The share of frames whose likeliest state is not the aligned one."""
    return (logits[..., :columns].argmax(2) != batch["columns"]).float().mean()


def _warped(rng: Generator, levels: FloatArray) -> FloatArray:
    """Another vocal tract: the bands slide by up to about one, differently along the spectrum."""
    return slid(levels, np.interp(np.arange(BANDS), np.linspace(0, BANDS, 4), rng.normal(0, 0.5, 4)))


def _with_gaps(rng: Generator, features: FloatArray) -> FloatArray:
    """A few bands and a few frames blanked, so that no decision rests on one cue."""
    if rng.random() < 0.6:
        band = rng.integers(BANDS)
        features[:, :, band : band + rng.integers(1, 6)] = 0
        for frame in rng.integers(features.shape[1], size=features.shape[1] // 100):
            features[:, frame : frame + rng.integers(1, 6)] = 0
    return features
