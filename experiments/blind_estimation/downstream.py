"""Stage III: eight small models on a frozen embedding."""

import copy
import math

import numpy as np
import torch
from torch import Tensor

from experiments.blind_estimation.losses import as_parameters, parameter_loss
from experiments.blind_estimation.partition import FOLDS
from roomprint.arrays import BoolArray, FloatArray, IntArray
from roomprint.training.loop import fit
from roomprint.training.room.heads import Regressor

LEARNING_RATE, CARRY_ON_RATE = 2e-3, 5e-5  # chosen on the valid split
BATCH_SIZE = 256
CHECKS = 20  # how often a model is tried on its held-out fold


def cross_validated(
    embeddings: Tensor,
    truth: Tensor,
    folds: IntArray,
    scored: Tensor,
    *,
    steps: int,
    seed: int,
    start: Regressor | None = None,
) -> FloatArray:
    """Each fold's estimates for the embeddings `scored`, `(folds, clips, parameters)`.

    `folds` names the model that each row is kept from, if any. With `start`, the models carry on from it.
    """
    if start is None:
        centre = embeddings.mean(0)
        scale = (embeddings - centre).std()  # one for all, or the dimensions that carry nothing would grow
        embeddings, scored = (embeddings - centre) / scale, (scored - centre) / scale
    estimates = []
    for fold in range(FOLDS):
        torch.manual_seed(seed * FOLDS + fold)
        model = copy.deepcopy(start) if start else Regressor(embeddings.shape[1])
        rate = CARRY_ON_RATE if start else LEARNING_RATE
        best = _fitted(model, embeddings, truth, folds == fold, steps, rate)
        estimates.append(as_parameters(best(scored)).detach().numpy())
    return np.stack(estimates)


def _fitted(
    model: Regressor, embeddings: Tensor, truth: Tensor, held_out: BoolArray, steps: int, rate: float
) -> Regressor:
    """The model as it was at the step where the held-out rooms found it best."""
    training, best, least = np.flatnonzero(~held_out), model, math.inf

    def batch(step: int) -> dict[str, IntArray]:
        return {"rows": np.random.default_rng(step).choice(training, BATCH_SIZE)}

    def loss(rows: Tensor | BoolArray) -> Tensor:
        return parameter_loss(as_parameters(model(embeddings[rows])), truth[rows])

    @torch.no_grad()
    def keep_the_best(task: str, done: int, total: int) -> None:
        nonlocal best, least
        if (total - done) % math.ceil(total / CHECKS) == 0 and (error := float(loss(held_out))) < least:
            best, least = copy.deepcopy(model), error

    options = {"steps": steps, "learning_rate": rate, "progress": keep_the_best}
    fit(model, batch, lambda arrays: loss(**arrays), task="Stage III", **options)
    return best
