"""A whole training run: from dry speech to a mask model's folder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from roomprint.arrays import FloatArray
from roomprint.errors import RoomprintError
from roomprint.models.folder import ModelFolder, write_folder
from roomprint.recognition import HOP
from roomprint.recognition.masks import a_priori_mask
from roomprint.recognition.models import MASK_FILE
from roomprint.recognition.networks import network_input
from roomprint.recognition.ratemap import CHANNELS, rate_map
from roomprint.recognition.utterances import MARGIN
from roomprint.simulation.mixer import excerpt
from roomprint.training.export import load_weights
from roomprint.training.frame_network import FrameModule, starting_folder
from roomprint.training.loading import load_mono
from roomprint.training.loop import Progress, best_device, fit, quietly
from roomprint.training.reverberation import Surroundings, early_part, training_items
from roomprint.training.workspace import workspace

FRAMES = 280
SCENES = 10  # per step


@dataclass(frozen=True)
class Recipe:
    """`steps` are of 28 s of audio each."""

    speech: Sequence[Path]
    responses: Sequence[Path] = ()
    noise: Sequence[Path] = ()
    steps: int = 2000
    learning_rate: float = 3e-3
    seed: int = 0
    init: Path | None = None


@dataclass(frozen=True)
class Batches:
    speech: FloatArray
    surroundings: Surroundings
    seed: int

    def __call__(self, step: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([self.seed, step])
        features, masks = [], []
        for _ in range(SCENES):
            dry, response = excerpt(rng, self.speech, FRAMES * HOP), self.surroundings.response(rng)
            dry[: rng.integers(MARGIN * HOP)] = dry[-rng.integers(1, 3 * MARGIN * HOP) :] = 0
            heard = rate_map(self.surroundings.heard(rng, dry, response))
            features.append(network_input(heard))
            masks.append(a_priori_mask(rate_map(early_part(dry, response)), heard))
        return {"features": np.stack(features), "masks": np.stack(masks).astype(np.float32)}


def train_mask(
    recipe: Recipe,
    output: Path,
    *,
    resume: bool = False,
    overwrite: bool = False,
    jobs: int = 1,
    progress: Progress = quietly,
) -> ModelFolder:
    """Train a mask model and write it to the folder `output`."""
    torch.manual_seed(recipe.seed)
    module = FrameModule(bands=CHANNELS, planes=24, width=88, dilations=(1, 2, 4, 8), outputs=CHANNELS)
    if recipe.init:
        load_weights(module, starting_folder(recipe.init, "mask").path / MASK_FILE)

    def loss(batch: dict[str, Tensor]) -> Tensor:
        return functional.binary_cross_entropy_with_logits(module.fast(batch["features"]), batch["masks"])

    with workspace(output, asdict(recipe), resume=resume, overwrite=overwrite) as work:
        recordings = [
            x / x.std() for x in map(load_mono, training_items(recipe.speech)) if x.size and x.std()
        ]
        if not recordings:
            raise RoomprintError("there is nothing but silence to train on")
        rng = np.random.default_rng(recipe.seed)
        surroundings = Surroundings.made(
            rng, recipe.responses, recipe.noise, rooms=recipe.steps, progress=progress
        )
        batches = Batches(np.concatenate(recordings), surroundings, recipe.seed)
        fit(
            module.to(best_device()),
            batches,
            loss,
            task="Training the mask",
            steps=recipe.steps,
            learning_rate=recipe.learning_rate,
            checkpoint=work / "mask.pt",
            workers=jobs - 1,
            echo=True,
            progress=progress,
        )
        return write_folder(output, "mask", {}, {MASK_FILE: module.onnx()})
