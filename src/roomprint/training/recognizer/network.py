"""The stages in which the neural stream is trained: new outputs, frames, and then whole sequences."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from roomprint.arrays import FloatArray
from roomprint.outputs import atomic
from roomprint.recognition.hmms import Hmms
from roomprint.recognition.models import PRIOR_WEIGHT, Recognizer
from roomprint.training.frame_network import FrameModule
from roomprint.training.recognizer import acoustic
from roomprint.training.recognizer.recipe import Recipe
from roomprint.training.recognizer.scenes import StringScenes
from roomprint.training.recognizer.sequence import WordLoop
from roomprint.training.validation import validation
from roomprint.training.workspace import Run

CHECKPOINT = "acoustic.pt"
# Of the steps, and of the learning rate.
OUTPUT_STEPS, OUTPUT_RATE = 0.25, 10
SEQUENCE_STEPS, SEQUENCE_RATE = 0.18, 0.2
SEQUENCE_WEIGHT = 1.5
NEW_WORDS_RATE = 0.4  # their few examples must not undo what the network knows

Loss = Callable[[Tensor, dict[str, Tensor]], Tensor]


def trained_network(
    run: Run, recipe: Recipe, hmms: Hmms, scenes: StringScenes, held_out: StringScenes
) -> tuple[FrameModule, FloatArray]:
    """The network, and the log priors of its outputs."""
    vocabulary, columns = hmms.vocabulary, np.arange(hmms.vocabulary.other + 1)
    start = Recognizer(run.start) if run.start else None
    if run.start and start and start.has_network:
        module = acoustic.continued_module(run.start, vocabulary)
        has_new_words = not set(vocabulary.words) <= set(start.vocabulary.words)
    else:
        module, has_new_words = (
            acoustic.untrained_module(acoustic.LAYERS.times(recipe.width), vocabulary),
            False,
        )
    acoustic.with_outputs(module, len(columns) + scenes.strings.units, columns, columns).to(run.device)
    log_priors = scenes.strings.log_priors(np.random.default_rng(run.seed("priors")))
    loop, offsets = WordLoop.of(hmms), torch.tensor(PRIOR_WEIGHT * log_priors).float().to(run.device)

    def frame_loss(logits: Tensor, batch: dict[str, Tensor]) -> Tensor:
        return acoustic.frame_loss(logits, batch, len(columns))

    def sequence_loss(logits: Tensor, batch: dict[str, Tensor]) -> Tensor:
        sequences = loop.loss(logits[..., : len(columns)] - offsets, batch["columns"])
        return frame_loss(logits, batch) + SEQUENCE_WEIGHT * sequences

    if has_new_words:
        recipe = replace(recipe, learning_rate=NEW_WORDS_RATE * recipe.learning_rate)
    stages = _Stages(run, recipe, module, scenes, held_out)
    first, last = int(OUTPUT_STEPS * recipe.steps) * has_new_words, int(SEQUENCE_STEPS * recipe.steps)
    # Fresh outputs would undo what the layers below them know.
    stages.fit("the new outputs", module.head, frame_loss, first, OUTPUT_RATE, "outputs.pt")
    stages.fit("the network", module, frame_loss, recipe.steps - first - last, 1, CHECKPOINT)
    stages.fit("on sequences", module, sequence_loss, last, SEQUENCE_RATE, "sequences.pt")
    return acoustic.with_outputs(module, len(columns), columns, columns), log_priors


@dataclass(frozen=True)
class _Stages:
    run: Run
    recipe: Recipe
    module: FrameModule
    scenes: StringScenes
    held_out: StringScenes

    def fit(
        self, name: str, trained: nn.Module, loss: Loss, steps: int, rate: float, checkpoint: str
    ) -> None:
        """Only the weights of `trained` change."""
        if not steps:
            return
        run, module, columns = self.run, self.module, self.scenes.strings.vocabulary.other + 1
        module.requires_grad_(False)
        trained.requires_grad_(True)

        def batch_loss(batch: dict[str, Tensor]) -> Tensor:
            return loss(module.fast(batch["features"]), batch)

        def state_error(batch: dict[str, Tensor]) -> Tensor:
            return acoustic.state_error(module.fast(batch["features"]), batch, columns)

        valid = acoustic.Batches(self.held_out, self.recipe.batch_size, run.seed("held-out batches"))
        scores = {"valid_loss": batch_loss, "valid_state_error": state_error}
        run.fit(
            trained,
            acoustic.Batches(self.scenes, self.recipe.batch_size, run.seed(name)),
            batch_loss,
            task=f"Training {name}",
            steps=steps,
            learning_rate=rate * self.recipe.learning_rate,
            validate=validation(valid, scores, steps=steps, device=run.device),
            checkpoint=run.folder / checkpoint,
            workers=run.options.jobs - 1,
            repeats=self.recipe.repeats,
        )


def forget_outputs(run: Run) -> None:
    """A run of format 1 did not keep its HMMs, so its network's outputs stand for other states."""
    if (checkpoint := run.folder / CHECKPOINT).exists():
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        trunk = {name: weights for name, weights in state["module"].items() if not name.startswith("head.")}
        with atomic(checkpoint) as draft:
            torch.save({"step": state["step"], "module": trunk}, draft)
