"""A whole training run: from dry speech to a mask model's folder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from torch import Tensor
from torch.nn import functional

from roomprint.errors import UsageError
from roomprint.models.folder import ModelFolder
from roomprint.recognition import HOP
from roomprint.recognition.masks import a_priori_mask
from roomprint.recognition.models import MASK_FILE
from roomprint.recognition.networks import network_input
from roomprint.recognition.ratemap import CHANNELS, rate_map
from roomprint.simulation.conditions import NO_CHAIN, ONE_TALKER, Conditions, Noise, SilentEnds
from roomprint.simulation.shaping import pick
from roomprint.training.export import load_weights
from roomprint.training.frame_network import FrameLayers, FrameModule
from roomprint.training.material import Sources
from roomprint.training.scenes import BACKGROUND_NOISE, SceneMaterial, Splits
from roomprint.training.validation import Trained, validation
from roomprint.training.workspace import Options, training_run

LAYERS = FrameLayers(planes=24, width=88, dilations=(1, 2, 4, 8))  # also of a folder that names none
FRAMES = 280

# The ends are as `recognition.utterances.cut` leaves them. Nothing changes the level of what is heard,
# so that it can be compared with the early stem.
CONDITIONS = Conditions(
    speech=replace(ONE_TALKER, silent_ends=SilentEnds(share=1, longest_end_s=0.75)),
    noise=Noise(share=0.55, snr_db=(8, 45), loud_share=0, kinds=BACKGROUND_NOISE),
    chain=replace(NO_CHAIN, silent_ends=SilentEnds(share=0.4)),
)


@dataclass(frozen=True)
class Recipe:
    """All that decides a learned mask, apart from its material."""

    steps: int = 2000
    batch_size: int = 10
    """Scenes of 2.8 s."""
    width: float = 1.0
    """Multiplies the widths of the layers."""
    learning_rate: float = 3e-3
    seed: int = 0
    init: Path | None = None

    def __post_init__(self) -> None:
        if self.init and self.width != 1:
            raise UsageError("--init keeps its model's width")


@dataclass(frozen=True)
class Batches:
    material: SceneMaterial
    size: int
    seed: Sequence[int]

    def __call__(self, step: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([*self.seed, step])
        features, masks = [], []
        for _ in range(self.size):
            dry, response = self.material.dry(rng, FRAMES * HOP), pick(rng, self.material.responses)
            scene = self.material.mixer.scene(rng, dry, response)
            heard = rate_map(scene.heard)
            features.append(network_input(heard))
            masks.append(a_priori_mask(rate_map(scene.early), heard))
        return {"features": np.stack(features), "masks": np.stack(masks).astype(np.float32)}


def load_mask(folder: ModelFolder) -> FrameModule:
    """A mask model in torch."""
    module = _module(FrameLayers(**folder.layers["mask"]) if folder.layers else LAYERS)
    load_weights(module, folder.path / MASK_FILE)
    return module


def train_mask(sources: Sources, recipe: Recipe, output: Path, options: Options) -> Trained:
    """Train a mask model and write it to the folder `output`."""
    if not sources.speech:
        raise UsageError("a mask needs speech")
    with training_run("mask", sources, recipe, output, options) as run:
        module = (load_mask(run.start) if run.start else _module(LAYERS.times(recipe.width))).to(run.device)
        splits = Splits.of(run, sources, CONDITIONS, rooms=recipe.steps)
        held_out = Batches(splits.valid, recipe.batch_size, run.seed("held-out batches"))
        scores = {"valid_loss": partial(_loss, module), "valid_cell_error": partial(_cell_error, module)}
        run.fit(
            module,
            Batches(splits.train, recipe.batch_size, run.seed("batches")),
            partial(_loss, module),
            task="Training the mask",
            steps=recipe.steps,
            learning_rate=recipe.learning_rate,
            validate=validation(held_out, scores, steps=recipe.steps, device=run.device),
            checkpoint=run.folder / "mask.pt",
            workers=options.jobs - 1,
            repeats=2,
        )
        model = run.write_model({}, {MASK_FILE: module.onnx()}, {"mask": asdict(module.layers)})
        return Trained(model, splits.held_out_responses, splits.held_out_talkers)


def _module(layers: FrameLayers) -> FrameModule:
    return FrameModule(layers, bands=CHANNELS, outputs=CHANNELS)


def _loss(module: FrameModule, batch: dict[str, Tensor]) -> Tensor:
    return functional.binary_cross_entropy_with_logits(module.fast(batch["features"]), batch["masks"])


def _cell_error(module: FrameModule, batch: dict[str, Tensor]) -> Tensor:
    """The share of cells in which the mask differs from the a priori one."""
    return ((module.fast(batch["features"]) > 0) != batch["masks"].bool()).float().mean()
